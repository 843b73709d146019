"""What `--help` shows, for every command."""

import pytest
from rich.cells import cell_len

from minichat.cli.options import build_parser
from minichat.core.language import use_language


@pytest.fixture(params=["en", "zh"])
def parsers(request):
    use_language(request.param)
    parser = build_parser()
    (commands,) = (action for action in parser._actions if action.dest == "command")
    yield [parser, *commands.choices.values()]
    use_language("en")


def test_help_describes_everything_within_80_columns(parsers, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for parser in parsers:
        shown = parser.format_help()
        assert [line for line in shown.splitlines() if cell_len(line) > 80] == []
        assert "\x1b" not in shown
        assert [each.dest for each in parser._actions if not each.help] in ([], ["command"])
