"""How `--help` is laid out. argparse counts characters, but a Chinese one fills two cells."""

import argparse
import re
import shutil

from minichat.cli.styles import styled

_WIDEST = 100
_HELP_COLUMN = 26
_CHINESE = "\u3000-\u9fff\uff00-\uffef"
# A line may break after a space or a Chinese character, but not before closing punctuation.
_WORD = rf"[（“]?(?:[{_CHINESE}]|[^\s{_CHINESE}]+)[，。；：、）”]*\s*"


class HelpLayout(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        width = min(shutil.get_terminal_size().columns - 1, _WIDEST)
        super().__init__(prog, max_help_position=_HELP_COLUMN, width=width)

    def start_section(self, heading: str | None) -> None:
        super().start_section(heading and styled(heading, "bold"))

    def _format_action(self, action: argparse.Action) -> str:
        if action.nargs == argparse.PARSER:  # the commands, without a row for the word COMMAND
            return "".join(map(self._format_action, action._get_subactions()))  # type: ignore[attr-defined]
        return super()._format_action(action)

    def _format_action_invocation(self, action: argparse.Action) -> str:
        """`-m, --model ID`, with the value named once."""
        if not action.option_strings or action.nargs == 0:
            return super()._format_action_invocation(action)
        return f"{', '.join(action.option_strings)} {action.metavar}"

    def _split_lines(self, text: str, width: int) -> list[str]:
        return wrapped(text, width)


def wrapped(text: str, width: int) -> list[str]:
    """A word that is longer than a line, such as a path, stays whole."""
    from rich.cells import cell_len

    lines = [""]
    for word in re.findall(_WORD, text):
        if lines[-1] and cell_len(lines[-1] + word.rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines]
