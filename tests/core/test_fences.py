"""The one fence builder and the one scanner."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minichat.core.markdown import fenced, fenced_blocks


def codes(text):
    return [text[block.code_start : block.code_end] for block in fenced_blocks(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\r\n```py\r\nb\r\n```\r\nc", ["b\r\n"]),
        ("> ```\n> a\n> ```\nb", ["> a\n"]),
        ("10. ~~~\n    a\n    ~~~\nb", ["    a\n"]),
        ("```\n> ```\n    ```\n```sh\n~~~\n````\nb", ["> ```\n    ```\n```sh\n~~~\n"]),
        ("```inline``` code", []),
        ("```\nnever closed", ["never closed"]),
        ("```", [""]),
    ],
)
def test_where_code_is(text, expected):
    assert codes(text) == expected


@given(st.text("`~ a>\n"), st.sampled_from(["", "py", "markdown"]))
def test_no_code_closes_its_own_fence(code, language):
    assert codes(fenced(code, language) + "\nafter") == [code.rstrip("\n") + "\n"]
