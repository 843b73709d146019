import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events

from minichat.ui.patches.pastes import PasteParser


def read(*chunks, wait=False):
    parser = PasteParser()
    found = [event for chunk in chunks for event in parser.feed(chunk)]
    if wait:
        time.sleep(0.06)
    found += parser.tick()
    return [[event.text] if isinstance(event, events.Paste) else event.key for event in found]


@given(st.text("a\r\x1b[20~中", max_size=20), st.lists(st.integers(3, 40), max_size=4))
def test_a_bracketed_paste_is_one_event_however_it_is_split(text, cuts):
    data = f"x\x1b[200~{text}\x1b[201~y"
    edges = sorted({0, *(cut for cut in cuts if cut < len(data)), len(data)})
    assert read(*(data[a:b] for a, b in pairwise(edges))) == ["x", [text], "y"]


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        (["a\rb\r"], [["a\rb\r"]]),
        (["a\r\nb", "c\r", "d"], [["a\r\nbc\rd"]]),
        (["'/tmp/a b.png' "], [["'/tmp/a b.png' "]]),
        (["hi\r"], ["h", "i", "enter"]),
        (["a\nb"], ["a", "ctrl+j", "b"]),
        (["\x1b[A\x1b[13;2u"], ["up", "shift+enter"]),
    ],
)
def test_lines_that_come_at_once_are_a_paste_and_keys_are_keys(chunks, expected):
    assert read(*chunks, wait=True) == expected
