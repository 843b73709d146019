"""Counts the frames in which a reply visibly advanced."""

import re

from benchmarks.rig.playback import Playback
from benchmarks.rig.terminal import Terminal

# Typed keys are Cyrillic and Greek, and clocks and spinners are digits and symbols.
NOT_REPLY = re.compile("[^A-Za-z\u3040-\u9fff]+")


def advances(term: Terminal, start: float, end: float) -> int:
    playback, before, count = Playback(term), "", 0
    for at in playback.changes():
        letters = NOT_REPLY.sub("", playback.text)
        count += start < at <= end and letters != before
        before = letters
    return count
