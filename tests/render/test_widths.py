"""Rows keep their columns on terminals that measure text in different ways."""

import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich import cells as rich_cells
from rich.cells import cell_len

from minichat.render.pictures import kitty
from minichat.render.rows import Span
from minichat.render.widths import measure_spacing_marks, pinned
from minichat.render.wrap import cells, wrap

SIGNS = "👨‍👩‍👧‍👦 ⚠️ ❤️ 👍🏽 1️⃣ 🏳️‍🌈 🇨🇳 🫠 ⌚︎ ☰ किताबें क्‍ष தமிழ்"
DISPUTED = [*SIGNS.split(), "\u1112\u1161\u11ab", "\xad"]


def each_character(character):
    """As xterm and VTE."""
    is_mark = unicodedata.category(character) in ("Mn", "Me", "Cf") and character != "\xad"
    if is_mark or "\u1160" <= character <= "\u11ff":
        return 0
    return 2 if unicodedata.east_asian_width(character) == "W" else 1


def wide_symbols(character):
    """As kitty."""
    if unicodedata.category(character) == "Mc":
        return 0
    return 1 if character == "\ufe0f" else each_character(character)


def before_emoji(character):
    return 1 if character > "\uffff" else each_character(character)


def written(output, measure):
    """What is in each cell, and where the cursor ends."""
    line, x, saved = {}, 0, 0
    for token in re.findall(r"\x1b[78]|\x1b\[\d+C|.", output):
        if token == "\x1b7":
            saved = x
        elif token == "\x1b8":
            x = saved
        elif token[0] == "\x1b":
            x += max(int(token[2:-1]), 1)
        else:
            line |= dict.fromkeys(range(x, x + measure(token)), token)
            x += measure(token)
    return line, x


@pytest.mark.parametrize("measure", [each_character, wide_symbols, before_emoji])
@given(st.lists(st.lists(st.sampled_from([*DISPUTED, "|", " ", "中"])).map("".join), max_size=4))
def test_a_row_fills_exactly_its_cells_and_plain_text_keeps_its_column(measure, texts):
    width = sum(map(cell_len, texts))
    line, cursor = written("".join(pinned(texts, width)), measure)
    assert cursor == width
    assert sorted(line) == list(range(width))
    start = 0
    for text in texts:
        for bar in re.finditer(r"\|", text):
            assert line[start + cell_len(text[: bar.start()])] == "|"
        start += cell_len(text)


@pytest.mark.parametrize("cluster", DISPUTED)
def test_a_cluster_is_sent_whole_where_there_is_room(cluster):
    assert cluster in pinned([f"a {cluster} b"], 20)[0]


@pytest.mark.parametrize("name", ["TMUX", "STY"])
def test_a_multiplexer_gets_only_what_the_terminal_behind_it_measures_alike(monkeypatch, name):
    monkeypatch.setenv(name, "1")
    output = pinned(["👨‍👩‍👧‍👦|⚠️|👍🏽|🇨🇳|क्‍ष"], 40)[0]
    assert re.sub(r"\x1b[78]|\x1b\[\d+C| ", "", output) == "👨|⚠|👍|🇨🇳|क्ष"


def test_plain_rows_and_pictures_are_left_alone():
    texts = ["plain", "中文 │ café “ok” ✓", kitty.rows(1, len(kitty.MARKS), 1)[0].text]
    assert pinned(texts, 400) == texts


def test_hindi_is_laid_out_wide_enough_to_be_read():
    sentence = "भारत की राजधानी दिल्ली है और यहाँ किताबें मिलती हैं।"
    for row in wrap([Span(sentence)], 20):
        assert cells(row.spans) <= 20
        as_it_is = written(row.text, each_character)
        assert written(pinned([row.text], 20)[0], each_character) == as_it_is


@pytest.mark.parametrize("name", ["load_cell_table", "cached_cell_len"])
def test_the_patch_is_skipped_where_rich_lacks_a_name(monkeypatch, name):
    monkeypatch.delattr(rich_cells, name)
    before = dict(vars(rich_cells))
    measure_spacing_marks()
    assert vars(rich_cells) == before


def test_a_table_of_another_shape_is_left_as_it_is(monkeypatch):
    monkeypatch.setattr(rich_cells, "load_cell_table", lambda version: {"stock": version})
    measure_spacing_marks()
    assert rich_cells.load_cell_table("auto") == {"stock": "auto"}
