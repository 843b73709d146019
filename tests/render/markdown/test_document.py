import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from benchmarks import fuzz_markdown as fuzz
from benchmarks.fuzz_markdown import copy_of, rows_of, whole
from minichat.render.markdown.document import Document
from minichat.render.markdown.lines import LIMIT

TEXTS = st.lists(st.sampled_from(fuzz.FRAGMENTS), min_size=5, max_size=60).map(
    lambda parts: fuzz.with_words("".join(parts))
)
WIDTHS = st.sampled_from([1, 2, 9, 20, 80])
SENTENCE = "A cache keeps reads small. "
HUGE = {
    "fence": "```\n" + "x = 1\n" * 10_000,
    "list": "1. item\n" * 2_000,
    "table": "a|b\n-|-\n" + "c|d\n" * 2_000,
    "quote": "> line\n" * 5_000,
    "line": SENTENCE * 8_000,
    "word": "x" * 200_000,
    "paragraph": f"{SENTENCE}\n" * 70_000,
    "formula": "$$\n" + "x\n" * 5_000,
    "blank lines": "```\n" + "\n" * 5_000 + "x",
}


@given(TEXTS, st.lists(st.integers(0, 200), max_size=20), WIDTHS, st.booleans())
@example("a\r\nb", [2, 2], 9, False)
@example(SENTENCE * 200, [1999, 2000, 2001, 4000], 80, False)
def test_streamed_in_any_pieces_equals_whole(text, cuts, width, plain):
    fuzz.check_streaming(text, cuts, width, plain)


@given(TEXTS, WIDTHS, st.booleans())
@example(fuzz.with_words("a|b\n-|-\n" + "c|d\n" * 60 + "@@@@@@@|@@@@@@@"), 80, False)
def test_no_word_is_missing(text, width, plain):
    fuzz.check_words(text, width, plain)


@given(TEXTS, WIDTHS, st.booleans())
@example("```\n~~~~ \ufe0fabcde", 9, False)
@example("7) ", 2, False)
@example(">", 1, False)
@example("a &#x202e;", 1, False)
def test_rows_are_printable_and_no_wider_than_the_pane(text, width, plain):
    fuzz.check_rows(text, width, plain)


@given(st.randoms(use_true_random=True))
def test_structure_agrees_with_a_parse_of_the_whole(rng):
    for _ in range(5):
        fuzz.check_structure(fuzz.random_lines(rng))


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("name", HUGE)
def test_blocks_stay_small(name, plain):
    sources = [block.source for block in whole(HUGE[name], plain).blocks]
    assert max(map(len, sources)) < 1.2 * LIMIT
    assert max(source.count("\n") for source in sources) <= 250


@pytest.mark.parametrize("unit", [SENTENCE, "x", "先测量，再优化。", "👩‍👩‍👧"])
def test_a_line_cut_into_blocks_copies_whole(unit):
    line = (unit * (5_000 // len(unit))).strip()
    for document in whole(line), whole(line, plain=True), whole(f"```\n{line}\n```"):
        assert len(document.blocks) > 2
        assert copy_of(rows_of(document, 80)) == line + "\n"
    assert document.code_blocks == [line]


def test_long_lists_and_fences_join_without_seams():
    assert rows_of(whole(HUGE["list"]), 40)[-1].text == "2000. item"
    assert len(rows_of(whole(HUGE["fence"]), 40)) == 10_001


def test_only_a_changed_block_is_a_new_object():
    document = whole("a\n\nb")
    first, second = document.blocks
    document.append("\n\nc")
    third = document.blocks[2]
    document.append("d")
    assert document.blocks[0] is first and document.blocks[1] is second
    assert len({third, document.blocks[2]}) == 2
    assert third.rows(9)[-1].text == "c"


def test_blank_text_has_no_blocks():
    document = Document()
    document.append(" \n\x00\n")
    assert (document.blocks, document.code_blocks) == ([], [])


def test_plain_text_is_verbatim():
    text = "  # a  **b**\n\n\n\t`c` &amp; \n```"
    assert copy_of(rows_of(whole(text, plain=True), 7)) == text + "\n"


def test_libraries_load_only_when_they_are_needed():
    script = """
import sys
from minichat.render.markdown.document import Document, warm_up
def report(): print(*sorted({"markdown_it", "pygments", "pylatexenc"} & set(sys.modules)))
plain, markdown = Document(plain=True), Document()
for document in plain, markdown:
    document.append("*a* $b$\\n```python\\nc\\n```")
plain.blocks[0].rows(9), markdown.blocks, markdown.code_blocks
report()
warm_up()
report()
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.splitlines() == ["", "markdown_it pygments"]
