"""Markdown that CommonMark would misread, on screen, in a copy and in both exports."""

import re
from html import unescape

import pytest
from markdown_it import MarkdownIt

from benchmarks.fuzz_markdown import check_streaming, copy_of, rows_of, whole
from minichat.transfer.export.html_markup import Markup
from minichat.transfer.export.portable_markdown import portable_stretches


def copied(text, width=200):
    check_streaming(text, range(len(text)), width)
    return copy_of(rows_of(whole(text), width)).removesuffix("\n")


def exported(text):
    """The HTML export, and the Markdown export as a stock viewer shows it."""
    markdown = "".join(stretch.source for stretch in portable_stretches(text))
    return Markup().answer(text), MarkdownIt("js-default").render(markdown)


def inside(tag, html):
    found = re.findall(rf"<{tag}\b[^>]*>(.*?)</{tag}>", html, re.DOTALL)
    return [unescape(re.sub("<[^>]*>", "", each)) for each in found]


@pytest.mark.parametrize(
    "path",
    [
        r"C:\Users\sam\.config\_cache\out.txt",
        r"C:\Users\Sam Lee\_work\__init__.py",
        r"C:\Program Files (x86)\_tools",
        r"C:\Users\<name>\.ssh",
        r"D:\logs\*.txt",
        r"D:\src\**\*.py",
        r"C:\$Recycle.Bin\[old]\#1",
        "C:\\temp\\",
        r"\\server\share\_in",
        r"%APPDATA%\.minichat",
        r"$env:USERPROFILE\.config",
        r".\.venv\Scripts\activate",
        r"..\..\_build",
        r"~\.ssh",
        r"src\pkg\__init__.py",
        r"HKLM\Software\{1234}",
        r"D:\项目\_缓存",
    ],
)
@pytest.mark.parametrize("around", ["Saved in {}.", "**{}** it is", "({})", "在{}，好", "{}\nnext"])
def test_a_windows_path_shows_as_written(path, around):
    text, expected = around.format(path), around.replace("**", "").format(path)
    assert copied(text) == expected
    for html in exported(text):
        assert inside("p", html) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"C:\\Users\\sam\\.config", r"C:\Users\sam\.config"),
        (r"snake\_case, 2\*3 and 1\. too", "snake_case, 2*3 and 1. too"),
        (r"`C:\a\.b` and C:\a or \*this\*", r"C:\a\.b and C:\a or *this*"),
    ],
)
def test_real_escapes_and_code_are_left_alone(text, expected):
    assert copied(text) == expected
    for html in exported(text):
        assert inside("p", html) == [expected]


@pytest.mark.parametrize(
    "cell", ["$P(A|B)$", "$|x| + |y|$", "$$a | b$$", "`a || b`", "`ls | wc`", "P(A|B)"]
)
@pytest.mark.parametrize("margin", ["", "> "])
def test_a_pipe_inside_a_formula_or_code_stays_in_its_cell(cell, margin):
    text = f"{margin}| {cell} | b |\n{margin}|---|---|\n{margin}| {cell} | d |"
    shown = cell.strip("`")
    assert copied(text) == f"{shown}\tb\n{shown}\td"
    for html in exported(text):
        first, *others = inside("th", html) + inside("td", html)
        assert others == ["b", first, "d"]
        assert first == shown or (cell.startswith("$") and "|" in first)  # typeset as MathML


@pytest.mark.parametrize(
    ("row", "cells"), [("|$|$|", ["$", "$"]), ("| ` | ` |", ["`", "`"]), ("c|d|e", ["c", "d|e"])]
)
def test_other_pipes_are_borders_and_no_cell_is_dropped(row, cells):
    text = f"a|b\n-|-\n{row}"
    assert copied(text) == "a\tb\n" + "\t".join(cells)
    for html in exported(text):
        assert inside("td", html) == cells


@pytest.mark.parametrize(
    "body",
    [
        "# Title\n```sh\nmake\n```\nMore",
        "```sh\na\n```\n\n```python\nb\n```",
        "1. Build\n   ```sh\n   make\n   ```",
        "- ```sh\n  make\n  ```",
        "Run this:\n\n```\nmake\n```\nMore",
        "```md\n```sh\na\n```\n```",
        "````sh\na\n````",
        "Name:",
        "```sh\n" + "make\n" * 40 + "```",
    ],
)
@pytest.mark.parametrize(("first", "margin"), [("", ""), ("> ", "> "), ("1. ", "   ")])
def test_a_markdown_fence_holds_other_fences(body, first, margin):
    fenced = f"```markdown\n{body}\n```".replace("\n", f"\n{margin}")
    text = f"{first}{fenced}\n\nAfter *it*.\n\n```sh\nlast\n```"
    assert whole(text).code_blocks == [body, "last"]
    assert "After it." in copied(text)
    for html in exported(text):
        assert inside("pre", html) == [body + "\n", "last\n"]
        assert inside("p", html) == ["After it."]


@pytest.mark.parametrize("text", ["````markdown\n```sh\n````\nafter", "```py\n```sh\n```\nafter"])
def test_other_fences_close_as_commonmark_says(text):
    assert whole(text).code_blocks == ["```sh"]
    for html in exported(text):
        assert inside("p", html) == ["after"]


URL = "https://example.com/a/long/way/down/to/the/page.html"


@pytest.mark.parametrize(
    ("link", "label"),
    [
        (f"[the docs]({URL})", "the docs"),
        ("[the docs][d]", "the docs"),
        (URL, "example.com/…"),
        (f"<{URL}>", "example.com/…"),
        (f"[{URL}]({URL})", "example.com/…"),
    ],
)
def test_an_address_too_long_for_its_cell_goes_under_the_table(link, label):
    text = f"[d]: {URL}\n\nName | Where\n-|-\none | {link}\ntwo | {link}"
    rows = rows_of(whole(text), 56)[-5:]
    assert [row.text.rstrip() for row in rows] == [
        f"one  │ {label}¹",
        f"two  │ {label}²",
        "",
        f"¹ {URL}",
        f"² {URL}",
    ]
    assert any(f"url:{URL}" in span.style.split() for span in rows[0].spans)
    assert copied(text, 30).endswith(f"¹ {URL}\n² {URL}")
    assert "¹" not in copied(text, 200)
