import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.fuzz_markdown import copy_of
from minichat.render.rows import Row, Span
from minichat.render.wrap import cells, expand_tabs, fit, wrap

PIECES = ["a", "word", " ", "  ", "缓", "。", "（", "👩‍👩‍👧", "❤️", "🇯🇵", "e\u0301", "\u200d"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)
SPANS = st.lists(st.builds(Span, TEXTS, st.just("bold"), st.sampled_from([None, None, "$x y$"])))


@pytest.mark.parametrize(
    ("text", "width", "expected"),
    [
        ("", 5, [("", "\n")]),
        ("one two three", 7, [("one two", " "), ("three", "\n")]),
        ("abcdefgh", 3, [("abc", ""), ("def", ""), ("gh", "\n")]),
        ("  abcdef", 5, [("  abc", ""), ("def", "\n")]),
        ("abc ", 3, [("abc", "\n")]),
        ("a 缓存命中", 7, [("a 缓存", ""), ("命中", "\n")]),
        ("先测量，再", 6, [("先测", ""), ("量，再", "\n")]),
        ("先测（量）", 6, [("先测", ""), ("（量）", "\n")]),
        ("缓存cache", 6, [("缓存", ""), ("cache", "\n")]),
        ("👩‍👩‍👧👩‍👩‍👧", 3, [("👩‍👩‍👧", ""), ("👩‍👩‍👧", "\n")]),
        ("❤️❤️", 3, [("❤️", ""), ("❤️", "\n")]),
        ("🇯🇵🇫🇷", 3, [("🇯🇵", ""), ("🇫🇷", "\n")]),
        ("ae\u0301b", 2, [("ae\u0301", ""), ("b", "\n")]),
        ("\u200d\u200dabc", 2, [("\u200d\u200dab", ""), ("c", "\n")]),
        ("缓", 1, [("…", "\n")]),
        ("\u200d🇯🇵", 1, [("…", "\n")]),
    ],
)
def test_breaks(text, width, expected):
    assert [(row.text, row.end) for row in wrap([Span(text)], width)] == expected


def test_styles_follow_their_text():
    assert wrap([Span("a "), Span("b c", "bold")], 3) == [
        Row((Span("a "), Span("b", "bold")), " "),
        Row((Span("c", "bold"),)),
    ]


@given(SPANS, st.integers(1, 12))
def test_rows_fit_and_copy_back_to_the_text(spans, width):
    rows = wrap(spans, width)
    assert all(cells(row.spans) <= width for row in rows)
    assert copy_of(rows) == copy_of([Row(tuple(spans))])


@given(SPANS, st.integers(0, 12))
def test_a_fitted_row_fits(spans, width):
    assert cells(fit(spans, width).spans) <= width


@pytest.mark.parametrize(
    ("width", "expected"), [(7, "ab 缓存"), (6, "ab 缓…"), (5, "ab …"), (1, "…"), (0, "")]
)
def test_fit_cuts_with_an_ellipsis(width, expected):
    assert fit([Span("ab "), Span("缓存", "bold")], width).text == expected


def test_tabs_reach_the_next_stop():
    assert expand_tabs([Span("缓\tb")]) == [Span("缓"), Span("  ", "", "\t"), Span("b")]
