import pytest
from hypothesis import given
from hypothesis import strategies as st

from minichat.render.finder import Finder
from minichat.render.sections import Prose
from minichat.render.selection import Point
from minichat.render.viewport import START, Viewport

TEXTS = st.lists(st.text("ab 中\n#-`", max_size=80), max_size=5)


def viewport_of(texts, width=12, height=4):
    viewport = Viewport()
    viewport.width, viewport.height = width, height
    viewport.show([Prose(text) for text in texts])
    return viewport


@given(TEXTS, st.lists(st.integers(-6, 6), max_size=8))
def test_scrolling_is_a_window_on_all_the_rows(texts, steps):
    viewport = viewport_of(texts)
    rows = [row for each in viewport.sections for block in each.blocks for row in block.rows(12)]
    top = last = max(len(rows) - 4, 0)
    for step in steps:
        viewport.scroll(step)
        top = min(max(top + step, 0), last)
        assert [row for _, row in viewport.visible()] == rows[top : top + 4]
        assert viewport.following == (top == last)


def test_only_what_is_in_view_is_read():
    viewport = viewport_of(["one\n\ntwo\n\nthree"] * 500)
    viewport.visible()
    viewport.go(START)
    viewport.visible()
    assert sum(section._document is not None for section in viewport.sections) == 2


def test_find_crosses_markup_and_soft_breaks_and_goes_round():
    viewport = viewport_of(["a **long Phrase** here", "none", "> long phrase here"])
    finder = Finder(viewport, "long phrase here")
    found = []
    for step in (1, 1, 1, -1):
        assert finder.move(step, Point(START, -1))
        found.append(finder.current.start.place.section)
    assert found == [0, 2, 0, 2]


@pytest.mark.parametrize(
    ("query", "count"), [("c++", 2), ("big cat", 3), ("CAT", 4), ("a.b", 1), ("缓存", 2)]
)
def test_the_count_is_the_number_of_matches_that_can_be_visited(query, count):
    viewport = Viewport()
    texts = "C++ and c, a b, `a.b`\n\nbig **cat**, big\ncat", "big, cat 缓存缓存\n\n- *big cat* c++"
    viewport.show([Prose(text) for text in texts])
    finder, tallies = Finder(viewport, query), []
    for _ in range(count + 1):
        finder.move(1, Point(START, -1))
        list(finder.count(viewport.sections))
        tallies.append(finder.tally)
    assert tallies == [(n % count + 1, count) for n in range(count + 1)]
