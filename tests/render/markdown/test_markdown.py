import pytest

from benchmarks.fuzz_markdown import copy_of, rows_of, whole
from minichat.render.markdown.document import Document
from minichat.render.markdown.splitter import NESTING_LIMIT


def shown(text, width=60):
    return "\n".join(row.text.rstrip() for row in rows_of(whole(text), width))


def styled(text, role):
    spans = [span for row in rows_of(whole(text), 60) for span in row.spans]
    return "".join(span.text for span in spans if role in span.style.split())


@pytest.mark.parametrize(
    "text",
    [
        "a stray [/x] and a[i][j]",
        "List<String> and <b>bold</b><br>",
        "<answer>\n42\n</answer>",
        "<!-- a comment -->",
        "$5 and $10",
        "$5-$10",
        "5$ or 6$",
        "$HOME/$USER and ${A}${B}",
        "snake_case_name and 2 * 3 * 4",
        "one line\nand another",
        "https://a.org/__init__.py",
        "[^1]: note\n\nsee [^1]",
        "&nbsp;",
        "#",
    ],
)
def test_text_that_only_looks_like_markup_is_kept(text):
    assert shown(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n\n a\n\n\n\nb\n\n", "a\n\nb"),
        ("a\r\nb\rc", "a\nb\nc"),
        ("a\x1b[2Jb\x9bc\u202ed&#x202e;&#10;e", "a[2Jbcd e"),
        ("\\*a\\* &amp; \\[1\\] \\[see below\\]", "*a* & [1] [see below]"),
        ("a\n## b ##\nc", "a\n\nb\nc"),
        ("a\n***\nb", "a\n\n" + "─" * 60 + "\n\nb"),
        ("- a\n    - b\n\n- c", "• a\n  ◦ b\n\n• c"),
        ("1. a\n1. b\n1. c", "1. a\n2. b\n3. c"),
        ("1990. a\n2024. b", "1990. a\n2024. b"),
        ("- [ ] a\n- [x] b\n\n1. [X] c", "☐ a\n✓ b\n\n1. ✓ c"),
        ("> a\nb\n>\n> > c", "│ a\n│ b\n│\n│ │ c"),
        ("a\n- ", "a\n•"),
        ("-\n\n  a", "•\n\na"),
        ("[a](https://b.org 'c')", "a (https://b.org) “c”"),
        ("[https://b.org](https://b.org)", "https://b.org"),
        ("[a <https://b.org>](https://c.org)", "a https://b.org (https://c.org)"),
        ("![a *cat*](cat.png)", "[image: a cat] (cat.png)"),
        ("[r]: https://b.org\n\n[a][R]", "[r]: https://b.org\n\na (https://b.org)"),
        ("[a][r]\n\n[r]: https://b.org 'c'", "[a][r]\n\n[r]: https://b.org 'c'"),
    ],
)
def test_layout(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize(
    ("text", "role", "expected"),
    [
        ("**注意：**这是", "bold", "注意："),
        ("这是**“重点”**的", "bold", "“重点”"),
        ("~~删除。~~保留", "strike", "删除。"),
        ("a ***b*** *c*", "italic", "bc"),
        ("a `*b*`", "code", "*b*"),
        ("$a*b$ and $c*d$", "italic", ""),
        ("a\n===\nb\n---\nc", "heading", "ab"),
        ("(see https://a.org/b_(c)).", "url:https://a.org/b_(c)", "https://a.org/b_(c)"),
        ("见https://a.org。好", "url:https://a.org", "https://a.org"),
        ("[a](<https://b.org/c é>)", "url:https://b.org/c%20%C3%A9", "ahttps://b.org/c é"),
    ],
)
def test_styles(text, role, expected):
    assert styled(text, role) == expected


@pytest.mark.parametrize("address", ["javascript:alert(1)", "file:///notes.txt", "mailto:a@b.org"])
def test_other_addresses_show_but_are_not_links(address):
    text = f"[a]({address}) <{address}>"
    assert shown(text) == f"a ({address}) {address}"
    assert not any("url:" in span.style for row in rows_of(whole(text), 60) for span in row.spans)


def test_markers_beyond_the_nesting_limit_show_as_written():
    assert shown("> " * (NESTING_LIMIT + 2) + "a") == "│ " * NESTING_LIMIT + "> > a"


def test_a_narrow_pane_gives_up_indentation_but_not_numbers():
    assert shown("7. abc def\n8.", 6) == "7.\nabc\ndef\n8."


def test_a_copy_has_list_markers_but_no_bars_or_soft_breaks():
    text = "- one two three four five\n  - [x] six\n\n> seven eight nine ten"
    assert copy_of(rows_of(whole(text), 16)) == text.replace("> ", "") + "\n"


def test_the_base_style_lies_under_every_span():
    document = Document(style="reasoning")
    document.append("- a **b**")
    styles = [span.style for span in rows_of(document, 20)[0].spans]
    assert styles == ["reasoning muted", "reasoning", "reasoning bold"]
