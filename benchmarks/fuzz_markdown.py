"""Check the renderer's promises on random Markdown. The tests run the same checks briefly.

python benchmarks/fuzz_markdown.py --seconds 600 --seed 1
"""

import argparse
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from random import Random

from markdown_it import MarkdownIt
from rich.cells import cell_len

from minichat.core.text import printable
from minichat.render.markdown.code import Code
from minichat.render.markdown.containers import QUOTE
from minichat.render.markdown.document import Document
from minichat.render.markdown.prose import HEADINGS, Paragraph, Rule
from minichat.render.rows import Row
from minichat.render.wrap import copied

WORD = "@"  # stands for a word that occurs once in the text
FRAGMENTS = (
    *[WORD] * 14, *[" "] * 8, *["\n"] * 10, "\n\n", "\r\n", "\r", "\t", "    ", "  ", "\u3000",
    "*", "**", "_", "~~", "`", "``", "\n```", "\n```python\n", "\n```js\n", "~~~", "\\", "# ", "#",
    "- ", "\n- ", "\n1. ", "\n  - ", "7) ", "- [ ] ", "> ", "\n> ", "---", "===", "|", " | ", "\\|",
    "\n| @ | @ |\n|---|:-:|\n", "\n@|@|@\n-|-|-:\n", "[", "]", "](", ")", "(", "![", '"', "'",
    '[@](https://@.org "@")', "![@](@)", "\n\n[x]: http://@\n", "[x]", "[@][x]", "https://",
    "\n```markdown\n", ":\n\n", "C:\\@\\.@\\_", "\\\\@\\@", "$@|@$", "https://@.org/@",
    "<", ">", "<https://@>", "<br>", "<!--", "/*", "*/", '"""',
    "&amp;", "&nbsp;", "&#27;", "&#10;", "&#x202e;",
    "$", "$$", "\n$$\n", "\\(", "\\)", "\\[", "\\]", "\\frac", "\\sqrt[", "\\text{", "{", "}", "^",
    "\\\\", "\\begin{cases}", "\\end{cases}", "\\hat", "\\mathbb", "缓存", "。", "：", "（", "한글",
    "👩‍👩‍👧", "❤️", "🇯🇵", "e\u0301", "\u200d", "\ufe0f", "\x1b[2J", "\x9b", "\x00", "\ud83d",
)  # fmt: skip

# Lines for the comparison with markdown-it.
MARKS = ("", "", "", "> ", ">", "- ", "* ", "1. ", "2) ", " ", "  ", "   ", "    ", "\t", "-\t")
BODIES = (
    "@", "@", "@ @", "", "", "# @", "## @ ##", "```", "```@", "````", "~~~", "***", "---", "===",
    "@\t@", "#@", "- - -",
)  # fmt: skip
# markdown-it departs from the specification on a mark that is indented four columns or more: it
# lets ">" continue a quote, and lets the others end a lazy paragraph.
UNLIKE_COMMONMARK = re.compile(r"    >|[@=#].*\n[> ]*    [-*#`~12]")


def with_words(template: str) -> str:
    first, *rest = template.split(WORD)
    return first + "".join(f"w{number}q{part}" for number, part in enumerate(rest))


def rows_of(document: Document, width: int) -> list[Row]:
    return [row for block in document.blocks for row in block.rows(width)]


def whole(text: str, plain: bool = False) -> Document:
    document = Document(plain)
    document.append(text)
    return document


def copy_of(rows: Iterable[Row]) -> str:
    return "".join(copied(row.spans) + row.end for row in rows)


def check_streaming(text: str, cuts: Sequence[int], width: int, plain: bool = False) -> None:
    streamed = Document(plain)
    edges = [0, *sorted(cuts), len(text)]
    for start, stop in pairwise(edges):
        before = list(streamed.blocks)
        streamed.append(text[start:stop])
        assert streamed.blocks[: len(before[:-3])] == before[:-3], "an early block changed"
        for block in streamed.blocks[-1:]:
            block.rows(width)
    at_once = whole(text, plain)
    assert rows_of(streamed, width) == rows_of(at_once, width), "streamed rows differ"
    assert streamed.code_blocks == at_once.code_blocks, "streamed code differs"


def check_rows(text: str, width: int, plain: bool = False) -> None:
    rows = rows_of(whole(text, plain), width)
    for row in rows:
        # Spans are painted one by one, so an emoji selector widens nothing in the one before.
        assert "\ufe0f" in row.text or cell_len(row.text) <= width, f"too wide: {row}"
        assert sum(cell_len(span.text) for span in row.spans) <= width, f"too wide: {row}"
        assert printable(row.text) == row.text, f"a control character: {row}"
        assert "\t" not in row.text and "\n" not in row.text, f"a tab or newline: {row}"
    assert not rows or (rows[0].spans and rows[-1].spans), "a blank row at an edge"


def check_words(text: str, width: int, plain: bool = False) -> None:
    """Every word is on screen, or in a formula's source."""
    columns: defaultdict[int, str] = defaultdict(str)  # a wrapped cell reads down its column
    for row in rows_of(whole(text, plain), width):
        column = 0
        for span in row.spans:
            column += span.style == "border"
            columns[column] += (span.source or span.text).strip(" \t↳│")
    shown = " ".join(columns.values())
    missing = set(re.findall(r"w\d+q", text)) - set(re.findall(r"w\d+q", shown))
    assert not missing, f"missing: {missing}"


def check_structure(text: str) -> None:
    """Each line is of the kind, and in the containers, that markdown-it finds."""
    text = text.rstrip()  # a document holds back the blank space at its end
    expected, fences, path = [], [], ""
    tokens = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).parse(text + "\n")
    for index, token in enumerate(tokens):
        if token.type in ("blockquote_open", "list_item_open"):
            path += token.markup
        elif token.type in ("blockquote_close", "list_item_close"):
            path = path[:-1]
        elif token.type in ("inline", "fence", "code_block", "hr"):
            kind = tokens[index - 1].tag if token.type == "inline" else token.type
            expected += [(path, kind, word) for word in (token.content or token.tag).split()]
            if token.type == "fence":
                fences.append(token.content.removesuffix("\n"))

    document, found = whole(text), []
    for block in document.blocks:
        path = "".join(">" if each is QUOTE else each.marker for each in block.containers)
        match block.content:
            case Code(source=source, fence=fence, empty=empty):
                kind, source = "fence" if fence else "code_block", "code" if empty else source
            case Paragraph(source=source, style=style):
                kind = f"h{HEADINGS.index(style) + 1}" if style else "p"
            case Rule():
                kind, source = "hr", "hr"
        found += [(path, kind, word) for word in source.split()]
    assert found == expected, f"{found} != {expected}"
    if "\t" not in text:  # markdown-it counts tab stops from other columns inside quotes
        assert document.code_blocks == fences, f"{document.code_blocks} != {fences}"


def random_text(rng: Random) -> str:
    parts = rng.choices(FRAGMENTS, k=rng.choice([3, 10, 30, 100]))
    if rng.random() < 0.05:  # enough of one thing to be cut into several blocks
        run = "".join(rng.choices(FRAGMENTS, k=rng.randint(1, 4)))
        parts.insert(rng.randrange(len(parts)), run * rng.choice([30, 300, 1500]))
    return with_words("".join(parts))


def random_lines(rng: Random) -> str:
    while True:
        lines = [
            "".join(rng.choices(MARKS, k=rng.randint(0, 3))) + rng.choice(BODIES)
            for _ in range(rng.randint(1, 8))
        ]
        text = "\n".join([*lines, WORD])
        if not UNLIKE_COMMONMARK.search(text.expandtabs(4)):
            return with_words(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = Random(options.seed)
    deadline = time.monotonic() + options.seconds
    cases = failures = 0
    while time.monotonic() < deadline and failures < 20:
        text, plain = random_text(rng), rng.random() < 0.1
        width = rng.choice([1, 2, 7, 12, 20, 40, 80, 200])
        cuts = [rng.randint(0, len(text)) for _ in range(rng.randint(1, 12))]
        cases += 1
        for check, *arguments in (
            (check_streaming, text, cuts, width, plain),
            (check_rows, text, width, plain),
            (check_words, text, width, plain),
            (check_structure, random_lines(rng)),
        ):
            try:
                check(*arguments)
            except Exception as error:
                failures += 1
                print(f"case {cases}: {check.__name__}{arguments!r:.600}\n  {error!r:.400}")
    print(f"{cases} cases, {failures} failures")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
