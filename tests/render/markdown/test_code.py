import pytest
from rich.cells import cell_len

from benchmarks.fuzz_markdown import copy_of, rows_of, whole
from minichat.render.markdown.document import Document


def styled(text, role):
    spans = [span for row in rows_of(whole(text), 60) for span in row.spans]
    return "".join(span.text for span in spans if span.style == f"surface {role}")


def test_blocks_are_labelled_and_numbered_wherever_they_are():
    document = Document(numbered_from=4)
    document.append("```py title=a\nb\n```\n\n    indented\n\n- > ~~~\n  > c\n  > ~~~\n```\n```")
    labels = [row.text.strip(" │•") for row in rows_of(document, 40) if "[" in row.text]
    assert labels == ["[4] py title=a", "[5]", "[6]"]
    assert document.code_blocks == ["b", "c", ""]


@pytest.mark.parametrize("width", [3, 12, 80])
def test_code_fills_the_width_and_copies_exactly(width):
    source = "if a:\n\tb = '缓存'  \n\n    " + "long(line) " * 20 + "\n```"
    document = whole(f"````python\n{source}\n````")
    rows = rows_of(document, width)
    assert {cell_len(row.text) for row in rows} == {width}
    assert copy_of(rows) == source + "\n"
    assert document.code_blocks == [source]


def test_a_fence_in_a_list_keeps_its_own_tabs():
    assert whole("- a\n\n  ```make\n  b:\n  \tc\n  ```").code_blocks == ["b:\n\tc"]


def test_indented_code_keeps_its_blank_lines():
    assert copy_of(rows_of(whole("    a\n\n\n    b"), 20)) == "a\n\n\nb\n"


@pytest.mark.parametrize("closer", ["", "\n```"])
@pytest.mark.parametrize("info", ["python", "Python", "{.python}", "python:a.py"])
def test_a_named_language_is_highlighted(info, closer):
    assert styled(f"```{info}\nreturn 1{closer}", "keyword") == "return"


@pytest.mark.parametrize("info", ["", "no-such-language"])
def test_no_language_is_guessed(info):
    assert styled(f"```{info}\n#!/usr/bin/python\nreturn 1\n```", "keyword") == ""


@pytest.mark.parametrize("closer", ["", "\n```"])
@pytest.mark.parametrize(
    ("language", "start", "stop", "role"),
    [("python", 'a = """', '"""', "string"), ("js", "/*", "*/", "comment")],
)
def test_strings_and_comments_carry_across_blocks(language, start, stop, role, closer):
    text = f"```{language}\n{start}\n" + "if x\n" * 100 + f"{stop}\nreturn{closer}"
    assert styled(text, role).count("if x") == 100
    assert styled(text, "keyword") == "return"


def test_a_closed_fence_is_lexed_as_a_whole():
    assert "color" in styled("```css\na {\n  color: red;\n}\n```", "keyword")
