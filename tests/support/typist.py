"""The chat as a real process on a terminal of its own, typed at and read as plain text."""

import os
import re
import threading
from contextlib import contextmanager, suppress

from tests.support.running import PIPES, started, wait_for
from tests.support.systems import open_terminal

_ESCAPES = re.compile(r"\x1b\[[0-9;?<>=]*[ -/]*[@-~]")
# The approval dialog ignores keys until typing has paused. Tests don't wait for that.
_NO_PAUSE = "import minichat.ui.dialogs.approval as a; a.SHOWN_FOR = a.TYPING_PAUSE = 0"


class Typist:
    def __init__(self, terminal):
        self._terminal, self._shown = terminal, bytearray()

    def read(self):
        with suppress(OSError):
            while data := os.read(self._terminal, 65536):
                self._shown += data

    def type(self, keys, then_sees=""):
        """Wait for words that are painted after the keys."""
        start = len(self._shown)
        os.write(self._terminal, keys.encode())
        self.sees(then_sees, start)

    def enter(self, line, then_sees):
        self.type(line, line)
        self.type("\r", then_sees)

    def sees(self, words, start=0):
        wait_for(lambda: words in _ESCAPES.sub("", self._shown[start:].decode(errors="replace")))


@contextmanager
def typing_at(*arguments, cwd):
    """Yields once the chat is up, and quits it as a user would."""
    ours, theirs = open_terminal(100, 30)
    options = dict.fromkeys(PIPES, theirs) | {"env": os.environ | {"TERM": "xterm-256color"}}
    with started(*arguments, before=_NO_PAUSE, cwd=cwd, **options) as process:
        os.close(theirs)
        typist = Typist(ours)
        reader = threading.Thread(target=typist.read, daemon=True)
        reader.start()
        typist.sees("Flash")
        yield typist
        typist.enter("/quit", "")
        assert process.wait(30) == 0
    reader.join()
    os.close(ours)
