import pytest

from benchmarks.fuzz_markdown import copy_of, rows_of, whole
from minichat.render.markdown.latex import to_unicode
from minichat.render.rows import Span


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\alpha \le \infty", "α ≤ ∞"),
        (r"x^2 + a_{n+1}", "x² + aₙ₊₁"),
        (r"e^{i\pi} x_b", "e^(iπ) x_b"),
        (r"\frac{a+b}{2c} + \frac12", "(a+b)/(2c) + 1/2"),
        (r"\frac{1}{2}x", "(1/2)x"),
        (r"\frac{a}{b}^2", "(a/b)²"),
        (r"\sqrt{x+1} \sqrt[3]{8}", "√(x+1) ³√8"),
        (r"\mathbb{R}^n \mathbf{v} \hat{y}", "ℝⁿ v ŷ"),
        (r"\left(\sin x\right) \cos(y)", "(sin x) cos(y)"),
        (r"a\log n + 2\sin\theta", "a log n + 2 sin θ"),
        (r"\text{max_len} = 50\% + 5%", "max_len = 50% + 5%"),
        (r"\begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}", "[1 2; 3 4]"),
        (r"\unknown{a}{b} c", r"\unknown{a}{b} c"),
        (r"\frac{a", "a/()"),
    ],
)
def test_formulas(latex, expected):
    assert to_unicode(latex) == (expected,)


@pytest.mark.parametrize("source", ["$x^2$", "$ x^2 $", "$$x^2$$", r"\(x^2\)", r"\[x^2\]"])
def test_each_delimiter_shows_unicode_and_holds_its_source(source):
    (row,) = rows_of(whole(f"so {source}."), 40)
    assert row.spans == (Span("so "), Span("x²", "math", source), Span("."))


@pytest.mark.parametrize(("start", "stop"), [("$$", "$$"), (r"\[", r"\]")])
def test_a_displayed_formula_is_not_read_as_markdown(start, stop):
    source = f"{start}\na\n=\nb\n- c \\\\\n+ d\n{stop}"
    document = whole(f"So\n{source}\nholds.")
    assert [row.text for row in rows_of(document, 40)] == ["So", "  a = b - c", "  + d", "holds."]
    assert copy_of(rows_of(document, 6)) == f"So\n{source}\nholds.\n"


def test_an_unclosed_formula_ends_with_its_paragraph():
    assert [row.text for row in rows_of(whole("$$\na\n\n- b"), 40)] == ["$$", "a", "", "• b"]


def test_a_formula_nested_too_deeply_shows_as_written():
    source = "$" + "{" * 200 + "x$"
    assert "".join(row.text for row in rows_of(whole(source), 300)) == source
