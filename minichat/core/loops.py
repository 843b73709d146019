"""Noticing that a model only repeats itself. Lists, tables, code and logs may well repeat."""

import re
from collections import deque

from msgspec.structs import replace

from minichat.core.markdown import FenceScanner
from minichat.core.parts import Reasoning, Text
from minichat.core.turns import Turn

# MiniMax's own client stops a reply whose last 256 sentences hold at most 16 different ones.
_REPEATS = 256
_MOST_DIFFERENT = 16
# A run is one word or emoji over and over, with no end of sentence needed.
_LONGEST_UNIT = 32
_SHORTEST_RUN = 2000
# Short lines may be labels that were asked for, one for each input, so they get far longer.
# With blank lines between them they must be shorter still, or they are paragraphs.
_LONGEST_ITEM = 80
_LONGEST_SPACED_ITEM = 20
_REPEATS_IN_A_LIST = 2000
_BATCH = 512  # characters gathered between looks, so that most frames cost one comparison
_STOPS = ".!?…。！？"
_SENTENCE = re.compile(r".*?(?:[.!?](?=\s)|[…。！？\n])|.+")
_WORD = re.compile(r"[A-Za-z']+|[^\W\d_]")
_NOT_PROSE = re.compile(
    r"""^(\ {4}|\s*([\[{<|]|\d+[-/:]\d|[A-Z][a-z]{2}\ +\d+\ \d\d:))  # code, data, a time stamp
    | ^\W*(TRACE|DEBUG|INFO|WARN(ING)?|ERROR|FATAL)\b
    | ^(?!.*([.!?](\s|$)|。)).*([|\t]|\w,\w|\w=\S)  # cells or fields, and no sentence
    | [;{})]\s*$""",
    re.VERBOSE,
)
_STOPPED = "\n\n[This went on repeating itself, and was stopped.]"


class LoopWatch:
    """Follows one text as it grows: a reply's reasoning, or its answer."""

    def __init__(self) -> None:
        self._unread = ""
        self._fences = FenceScanner()
        self._prose: bool | None = None  # of the present line; None at its start
        self._sentences: deque[str] = deque(maxlen=_REPEATS)
        self._unfinished = ""  # the start of the next sentence
        self._tail = ""  # of the prose
        self._items = 0  # the short lines that the text ends in
        self._varied_items = 0  # those of them that came before it began to repeat
        self._line_length = 0

    def looping(self, more: str) -> bool:
        """Take more of the text, and tell whether it now ends in a loop."""
        self._unread += more
        if len(self._unread) < _BATCH:
            return False
        *lines, self._unread = self._unread.split("\n")
        for line in lines:
            self._take(line + "\n")
            self._prose = None
        if len(self._unread) >= _BATCH // 2:  # enough of a line to tell its kind
            self._take(self._unread)
            self._unread = ""
        if not (self._few_sentences() or _repeated_unit(self._tail)):
            self._varied_items = self._items
            return False
        return not self._in_list or self._items - self._varied_items > _REPEATS_IN_A_LIST

    @property
    def _in_list(self) -> bool:
        return self._items >= _REPEATS // 2

    def _count_items(self, line: str) -> None:
        before = self._line_length
        self._line_length = len(line.strip())
        if self._line_length:
            ends_list = self._line_length > _LONGEST_ITEM
            self._items += 1
        else:
            ends_list = before > _LONGEST_SPACED_ITEM
        if ends_list:
            if self._in_list:
                self._forget()
            self._items = self._varied_items = 0

    def _forget(self) -> None:
        self._sentences.clear()
        self._unfinished = self._tail = ""

    def _take(self, text: str) -> None:
        self._count_items(text)
        if self._prose is None:
            self._prose = self._starts_prose(text[:_BATCH])
        if not self._prose:
            self._forget()
            return
        self._tail = (self._tail + text)[-_REPEATS * _LONGEST_UNIT :]
        sentences = _SENTENCE.findall(self._unfinished + text)
        self._unfinished = "" if text.endswith("\n") else sentences.pop()[-_BATCH:]
        self._sentences.extend(filter(None, map(str.strip, sentences)))

    def _starts_prose(self, line: str) -> bool:
        return not (self._fences.take(line) or _NOT_PROSE.search(line))

    def _few_sentences(self) -> bool:
        different = set(self._sentences)
        if len(self._sentences) < _REPEATS or len(different) > _MOST_DIFFERENT:
            return False
        # Labels and list items have no full stop, and "Yes." has no second word.
        real = {one for one in different if one[-1] in _STOPS and len(_WORD.findall(one)) > 1}
        return sum(one in real for one in self._sentences) >= _REPEATS // 2


def without_loop(turn: Turn) -> Turn:
    """A turn as a model should get it back: shown its own loop, it would go on with it."""
    if not (turn.problem and turn.problem.cause == "loop"):
        return turn
    parts = list(turn.parts)
    for n, part in enumerate(parts):
        if isinstance(part, Text | Reasoning):
            kept = _up_to_loop(part.text)
            if kept != part.text:
                parts[n] = type(part)(kept + _STOPPED)
    return replace(turn, parts=tuple(parts))


def _up_to_loop(text: str) -> str:
    """The text before its loop, with the first time round."""
    unit = _repeated_unit(text)
    if unit:
        end = len(text)
        while text.endswith(unit, 0, end):
            end -= len(unit)
        return text[: end + len(unit)]
    sentences = _SENTENCE.findall(text)[:-1]  # the last one may be cut off
    cycle = {one.strip() for one in sentences[-_REPEATS:]}
    if len(sentences) < _REPEATS // 2 or len(cycle - {""}) > _MOST_DIFFERENT:
        return text
    start = len(sentences)
    while start and sentences[start - 1].strip() in cycle:
        start -= 1
    return "".join(sentences[: start + len(cycle)])


def _repeated_unit(text: str) -> str:
    """The word or emoji in a long run of which the text ends, if any."""
    last = text[-2 * _LONGEST_UNIT :]
    earlier = text.rfind(last, -3 * _LONGEST_UNIT, -1)
    if earlier < 0 or len(text) < _SHORTEST_RUN:
        return ""
    unit = text[earlier + len(last) :]
    run = unit * max(_REPEATS, _SHORTEST_RUN // len(unit))
    # Unbroken letters are base64 or DNA, and signs alone are a rule or a row of numbers.
    data = unit.isascii() and unit.isalnum()
    speaks = any(c.isalpha() or "\u2600" <= c <= "\u27bf" or c >= "\U0001f000" for c in unit)
    return unit if speaks and not data and text.endswith(run) else ""
