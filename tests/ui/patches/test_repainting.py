"""What a terminal shows after many partial updates is what a full repaint would show.

Only keys, the window's size and signals drive the program, so this holds for any widgets.
"""

import pytest

from minichat.demo.script import Answer, Say, Think
from tests.support.driving import sent
from tests.support.terminal import terminals

PART = """## Part {n}

Some **bold** words, 中文 and `code`, in a line that is long enough to wrap in a narrow window.

| Name | Note |
|---|---|
| one | a cell that widens its column |

```python
print({n})
```

"""
REPLY = "".join(PART.format(n=n) for n in range(5)) + "The end."
THOUGHT = "\n\n".join(f"Thought {n}" + " goes on" * (n % 5) for n in range(12))
PAGE_UP, WHEEL_DOWN, CTRL_END, ESC = "\x1b[5~", "\x1b[<65;20;6M", "\x1b[1;5F", "\x1b[27u"

# Loses each later write to the fifth row, as a widget that forgot to report a change would.
LOSING_A_ROW = r"""
import re, minichat.cli.main as main
from minichat.ui.patches.unix_driver import UnixDriver
write = UnixDriver.write
row = re.compile(r"\x1b\[5;\d+H.*?(?=\x1b\[\d+;\d+H)")
UnixDriver.write = lambda self, text: write(self, row.sub("", text))
raise SystemExit(main.main())
"""

# Every write is cut short, and every other one is refused, as by a full, non-blocking terminal.
WRITING_IN_BITS = """
import itertools, os, minichat.cli.main as main
write, refuses = os.write, itertools.cycle([True, False])
def in_bits(fd, data):
    if fd == 1 and next(refuses):
        raise BlockingIOError
    return write(fd, data[:500] if fd == 1 else data)
os.write = in_bits
raise SystemExit(main.main())
"""


@pytest.fixture
def answered(gateway):
    """Starts a chat, and streams one reply into it."""

    def start(**more):
        gateway.script(Answer(Think(THOUGHT), Say(REPLY), rate=150, piece=9))
        terminal = launch("--provider", "minimax", "--base-url", gateway.url, **more)
        terminal.send("hi\r")
        terminal.sees("The end.", "copy retry")
        return terminal

    with terminals() as launch:
        yield start


def test_no_row_is_stale_after_streaming_scrolling_resizing_or_pop_ups(answered, gateway):
    terminal = answered(size=(120, 32))

    def check(keys, appears=""):
        before = terminal.screen.display
        terminal.send(keys)
        terminal.until(lambda: terminal.screen.display != before and appears in terminal.text)
        assert terminal.stale_rows() == [], f"after {keys!r}"

    assert terminal.stale_rows() == []
    check(PAGE_UP + PAGE_UP + WHEEL_DOWN)
    terminal.resize(84, 24)
    check(CTRL_END, "The end.")
    check("/co", "/compare")  # the list of suggestions
    check("\x7f\x7f\x7f\x1bOP", "Writing")  # help, over the chat
    terminal.resize(125, 36)
    check(ESC, "The end.")

    gateway.script(Answer(Think(THOUGHT), Say(REPLY + " Again."), rate=150, piece=9))
    terminal.send("more\r")
    terminal.until(lambda: len(sent(gateway)) == 2)
    terminal.send("\x10")  # the command list opens and closes while the reply streams
    terminal.sees("/history")
    check(ESC + "a\nb", "Again.")


def test_a_row_that_was_not_repainted_is_noticed(answered):
    terminal = answered(program=("-c", LOSING_A_ROW))
    terminal.send(PAGE_UP)
    terminal.until(lambda: "The end." not in terminal.text)
    assert [number for number, _, _ in terminal.stale_rows()] == [4]


def test_a_terminal_that_takes_a_little_at_a_time_gets_whole_frames(answered):
    assert answered(program=("-c", WRITING_IN_BITS)).stale_rows() == []
