import time
from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from textual import events

from minichat.ui.patches.pastes import BunchedKey, PasteParser


def read(*chunks, wait=False):
    parser = PasteParser()
    found = [event for chunk in chunks for event in parser.feed(chunk)]
    if wait:
        time.sleep(0.11)
    found += parser.tick()
    typed = (event for event in found if isinstance(event, events.Paste | events.Key))
    return [[event.text] if isinstance(event, events.Paste) else event.key for event in typed]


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


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("\x1b[1097::111;5u", ["ctrl+o"]),  # a Russian layout
        ("\x1b[97::113;5u", ["ctrl+a"]),  # a French one, where Ctrl+A must not quit
        ("\x1b[97:65;2u", ["A"]),
        ("\x1b[49:33;2u", ["exclamation_mark"]),
        ("\x1b[97:65;6u", ["ctrl+shift+a"]),
        ("\x1b[97;1:1u\x1b[97;1:2u\x1b[97;1:3u", ["a", "a"]),  # press, repeat, release
        ("\x1b[97;65u\x1b[111;197u", ["A", "ctrl+o"]),  # with Caps Lock and Num Lock
        ("\x1b[1;5:1A\x1b[5;1:3~\x1b[6;5~", ["ctrl+up", "ctrl+pagedown"]),
        ("\x1b[0;;20320:22909:19990:30028:20877:35265u", list("你好世界再见")),
        ("\x1b[57400u\x1b[57413u\x1b[57414u", ["1", "plus", "enter"]),  # the keypad
        ("\x1b[57441;2u\x1b[57358u", []),  # Shift and Caps Lock alone
        ("\x1b[27u\x1b[9;2u\x1b[32;2u\x1b[Z", ["escape", "shift+tab", "space", "shift+tab"]),
        ("\x1b[27;2;13~\x1b[27;5;106~", ["shift+enter", "ctrl+j"]),
        ("\x1b\r\x1bOM", ["alt+enter", "shift+enter"]),
        ("\x1b1\x1b[49;3u\x1bn\x1bN", ["alt+1", "alt+1", "alt+n", "alt+shift+n"]),
        ("\x1bOP\x1b[[A\x1b[15~\x1bb", ["f1", "f1", "f5", "ctrl+left"]),
        ("\x1b\x1b[A", ["escape", "up"]),
        ("\x1b[9999999u\x1b[55296u\x1b[?1;2c\x1b]11;rgb:0/0/0\x07\x1b[M !!a", ["a"]),
    ],
)
def test_keys_in_every_encoding_however_they_are_split(data, expected):
    assert read(data) == expected
    if "\x1b]" not in data:
        assert read(*data) == expected


def test_esc_is_a_key_once_nothing_follows():
    assert read("\x1b") == []
    assert read("\x1b", wait=True) == ["escape"]


FIELDS = st.lists(st.sampled_from([*"0129;;::<?-", "48", "27", "1114112", "9" * 5000]), max_size=9)


@given(st.lists(st.tuples(FIELDS, st.sampled_from([*"u~AMmRt\x1b", "$y"])), max_size=9), st.text())
@example([("48;9;9;0;0", "t"), ("<0;1;1", "M")], "")
def test_no_input_stops_the_keys_after_it(sequences, text):
    data = "".join(f"\x1b[{''.join(fields)}{final}" for fields, final in sequences)
    parser = PasteParser()
    *_, last = (*parser.feed(text + data), *parser.feed("\x1b[B"))
    assert last.key == "down"


@pytest.mark.parametrize("newline", ["\x1b[106;5u", "\x1b[27;5;106~"])
def test_line_ends_that_tmux_encoded_in_a_paste_are_line_ends(newline):
    assert read(*f"\x1b[200~ a{newline}b\x1b[201~".split(" ")) == [["a\nb"]]


LINE = "CI says: cannot open @.env"


@pytest.mark.parametrize("data", ["!w\r", "!ls\n", "\r!ls\r", "\x1b[I！ls\r", "/pipe sh\r"])
def test_keys_that_come_in_one_read_are_known_for_it(monkeypatch, data):
    monkeypatch.setenv("TMUX", "1")
    keys = [event for event in PasteParser().feed(data) if isinstance(event, events.Key)]
    assert {type(key) for key in keys} == {BunchedKey}
    assert [type(key) for key in PasteParser().feed("\x1b[I!")][-1] is events.Key


def test_a_line_that_comes_at_once_is_a_paste():
    assert read(LINE) == [[LINE]]
    assert read(LINE, " @a", "\r") == [[LINE], [" @a"], "enter"]


@pytest.mark.parametrize(
    "chunks", [list(LINE), ["j" * 30], ["\x1b[?2004;1$y", LINE], ["\x1b[200~a\x1b[201~", LINE]]
)
def test_typing_is_not_a_paste_nor_is_a_line_where_pastes_are_marked(chunks):
    assert read(*chunks)[-2:] == list("".join(chunks)[-2:])


@pytest.mark.parametrize("pixels", ["828;1080", "0;0", "0;1080"])
def test_a_size_report_resizes_and_the_mouse_works_after_it(pixels):
    resize, click = PasteParser().feed(f"\x1b[48;46;120;{pixels}t\x1b[<0;1;1M")
    assert resize.size == (120, 46)
    assert (click.x, click.y) == (0, 0)
