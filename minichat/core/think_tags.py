"""Reasoning that came inside the text of an answer, split off for display.

It comes between tags at the very start, or, from a server whose template holds the opening tag,
as plain text that a lone closing tag ends. Any spelling of the tag closes any other.
"""

import re
from typing import Literal, NamedTuple

from minichat.core.markdown import FenceScanner

# Prompts ask for <thinking>…</thinking> as a form of answer, so only its closer alone is a leak.
_OPENERS = ("<think>", "<mm:think>")
_CLOSERS = ("</think>", "</mm:think>", "</thinking>")
_CLOSER = re.compile("|".join(_CLOSERS))
_TICKS_OR_OPENER = re.compile(r"(?P<ticks>`+)|<(mm:)?think(ing)?>")
_SENTENCE_END = re.compile(r"(?<!\.)[.!?。！？]\Z")
_LINE_START = re.compile(r"[^\s:：]\s*\n\Z")  # after a colon comes an example


class Split(NamedTuple):
    reasoning: str = ""
    answer: str = ""
    retracts: bool = False  # the answer given so far was reasoning, and is now in `reasoning`


class LeakSplitter:
    """Takes a text in any pieces, and gives its reasoning and its answer as they come.

    Set `untagged` to False once it is known that the text can't begin with untagged reasoning.
    """

    def __init__(self, untagged: bool = True) -> None:
        self.untagged = untagged
        self._state: Literal["start", "thinking", "unsure", "closed", "answering"] = "start"
        self._held = ""  # it may be the start of a tag
        self._given: list[str] = []  # as the answer, while unsure
        self._thought: list[str] = []  # since the opening tag
        self._mentions = _Mentions()

    @property
    def unsure(self) -> bool:
        """Whether the answer so far may still be retracted."""
        return self.untagged and self._state == "unsure"

    def feed(self, text: str, *, last: bool = False) -> Split:
        text = self._held + text
        self._held = ""
        if self._state == "start":
            text = self._begin(text, last=last)
        if self._state == "thinking":
            return self._think(text, last=last)
        if self.unsure:
            return self._seek_lone_closer(text, last=last)
        return Split(answer=self._answer(text))

    def _begin(self, text: str, *, last: bool) -> str:
        start = text.lstrip()
        for tag in _OPENERS + _CLOSERS:
            if start.startswith(tag):
                self._state = "thinking" if tag in _OPENERS else "closed"
                return start.removeprefix(tag)
            if tag.startswith(start) and not last:
                self._held = text
                return ""
        self._state = "unsure"
        return text

    def _think(self, text: str, *, last: bool) -> Split:
        for closer in _CLOSER.finditer(text):
            before = text[: closer.start()]
            if closer[0] == "</thinking>" and "<thinking>" in "".join([*self._thought, before]):
                continue  # it closes a tag inside the reasoning
            self._state = "closed"
            return Split(before, self._answer(text[closer.end() :]))
        if not last:
            text = self._hold_tag(text)
        self._thought.append(text)
        return Split(text)

    def _seek_lone_closer(self, text: str, *, last: bool) -> Split:
        if not last:
            text = self._hold_tag(text)
        read = 0
        for closer in _CLOSER.finditer(text):
            self._mentions.add(text[read : closer.start()])
            read = closer.end()
            following = text[read : read + 1] or self._held[:1]
            if not self._mentions.only_mentions_closer(following):
                self._state = "closed"
                reasoning = "".join([*self._given, text[: closer.start()]]).strip()
                rest = text[read:] + self._held
                self._held = ""
                return Split(reasoning, self._answer(rest), retracts=any(self._given))
        self._mentions.add(text[read:])
        self._given.append(text)
        return Split(answer=text)

    def _hold_tag(self, text: str) -> str:
        """Keep back a closing tag at the end, or its start: what follows decides what it is."""
        cut = text.rfind("<")
        if cut >= 0 and any(closer.startswith(text[cut:]) for closer in _CLOSERS):
            self._held = text[cut:]
            return text[:cut]
        return text

    def _answer(self, text: str) -> str:
        if self._state == "closed":
            text = text.lstrip()
            if text:
                self._state = "answering"
        return text


class _Mentions:
    """Tells a closing tag that a text talks about, or has in code, from one that ends thinking."""

    def __init__(self) -> None:
        self._unread = ["\n"]  # most texts hold no tag, so they are only read when one comes
        self._fences = FenceScanner()
        self._ticks = ""  # those that began the inline code that is open
        self._opened = False  # the text has an opening tag that no closing tag has matched

    def add(self, text: str) -> None:
        self._unread.append(text)

    def only_mentions_closer(self, following: str) -> bool:
        """For a tag right after the text so far. `following` is the next character, if any."""
        before = "".join(self._unread)
        self._unread = [">"]  # stands for this tag, so that the next isn't taken to start a line
        rest_of_line, *lines = before.split("\n")
        if not self._fences.opening:
            self._read_prose(rest_of_line)
        for line in lines:
            self._ticks = ""
            if not self._fences.take(line):
                self._read_prose(line)
        if self._fences.opening or self._ticks:
            return True
        if self._opened:
            self._opened = False
            return True
        before = before[-80:]
        if _SENTENCE_END.search(before):
            return following == " "
        return not (_LINE_START.search(before) and following in ("", "\r", "\n"))

    def _read_prose(self, text: str) -> None:
        for mark in _TICKS_OR_OPENER.finditer(text):
            if self._ticks:
                if mark["ticks"] == self._ticks:
                    self._ticks = ""
            elif mark["ticks"]:
                self._ticks = mark["ticks"]
            else:
                self._opened = True


def split_leak(text: str, untagged: bool = True) -> tuple[str, str]:
    """The reasoning and the answer in a whole text."""
    if "think>" not in text and "</thinking>" not in text:
        return "", text
    split = LeakSplitter(untagged=untagged).feed(text, last=True)
    return split.reasoning, split.answer
