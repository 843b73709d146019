import argparse
import re
from pathlib import Path

import pytest

from minichat.cli.options import build_parser
from minichat.config.providers_and_models import Prices
from minichat.config.schema import Preferences, ProviderEntry, Transcription
from minichat.config.servers import McpServer
from minichat.core.params import Params

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/*.md"))
FOR_CONTRIBUTORS = sorted(ROOT.glob("docs/contributing/*.md"))
READMES = sorted(ROOT.glob("README*.md"))
PAGES = [*READMES, *MANUAL, *FOR_CONTRIBUTORS, ROOT / "CHANGELOG.md", ROOT / "benchmarks/README.md"]


def links(page):
    """Each link within the project, as its file and its anchor."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code_words(pages):
    """The names in backticks and in code blocks. An ordinary word in a sentence doesn't count."""
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    code = re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL)
    return set(re.findall(r"[\w-]+", " ".join(code)))


def options_and_commands(parser):
    for action in parser._actions:
        # Every program has -h.
        yield from (name for name in action.option_strings if name != "-h")
        if isinstance(action, argparse._SubParsersAction):
            for name, command in action.choices.items():
                yield name
                yield from options_and_commands(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


@pytest.mark.parametrize("readme", READMES, ids=lambda page: page.name)
def test_a_readme_links_every_page_of_the_manual(readme):
    pages = {page.resolve() for page in MANUAL + FOR_CONTRIBUTORS}
    assert pages <= {file for file, _ in links(readme)}


def test_the_manual_names_every_option_and_command():
    names = set(options_and_commands(build_parser()))
    assert {"ask", "--each", "--provider"} <= names
    assert names - code_words(MANUAL) == set()


@pytest.mark.parametrize(
    ("table", "page"),
    [
        (Params, "providers.md"),
        (Preferences, "providers.md"),
        (ProviderEntry, "providers.md"),
        (Prices, "providers.md"),
        (Transcription, "recordings.md"),
        (McpServer, "tools.md"),
    ],
)
def test_the_manual_names_every_setting(table, page):
    assert set(table.__struct_fields__) - code_words([ROOT / "docs" / page]) == set()
