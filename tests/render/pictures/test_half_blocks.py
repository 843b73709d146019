import pytest
from hypothesis import given
from hypothesis import strategies as st

from minichat.core.parts import Preview
from minichat.render.pictures.half_blocks import thumbnail
from minichat.render.rows import Row, Span


def plain(width, height):
    return Preview(width, height, bytes(3 * width * height))


def test_a_cell_shows_the_upper_pixel_in_front_and_the_lower_behind():
    preview = Preview(3, 2, bytes.fromhex("ff0000 ff0000 00ff00 0000ff 0000ff ffffff"))
    spans = (Span("▀▀", "fg:#ff0000 bg:#0000ff", ""), Span("▀", "fg:#00ff00 bg:#ffffff", ""))
    assert thumbnail(preview, 80, 8) == [Row(spans, "")]


def test_scaling_down_averages():
    stripes = Preview(2, 4, bytes.fromhex("000000 c86400" * 4))
    assert thumbnail(stripes, 1, 1)[0].spans[0].style == "fg:#643200 bg:#643200"


@pytest.mark.parametrize(("room", "size"), [((80, 4), (16, 4)), ((8, 8), (8, 2))])
def test_the_aspect_is_kept(room, size):
    rows = thumbnail(plain(32, 16), *room)
    assert (len(rows[0].text), len(rows)) == size


@pytest.mark.parametrize("preview", [Preview(4, 4, b"short"), plain(0, 0), plain(-1, -1)])
def test_a_damaged_preview_shows_nothing(preview):
    assert thumbnail(preview, 10, 10) == []


@given(st.integers(1, 96), st.integers(1, 16), st.integers(1, 100), st.integers(1, 10))
def test_rows_are_even_and_fit(width, height, columns, lines):
    rows = thumbnail(plain(width, height), columns, lines)
    (length,) = {len(row.text) for row in rows}
    assert 1 <= length <= columns and len(rows) <= lines
