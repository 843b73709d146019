"""Reasoning that came inside the text of an answer, split off for display.

It comes between tags at the very start, or, from a server whose template holds the opening tag,
as plain text that a lone closing tag ends. Any spelling of the tag closes any other.
"""

import re
from typing import Literal, NamedTuple

# Prompts ask for <thinking>…</thinking> as a form of answer, so only its closer alone is a leak.
_OPENERS, _CLOSERS = ("<think>", "<mm:think>"), ("</think>", "</mm:think>", "</thinking>")
_CLOSER = re.compile("|".join(_CLOSERS))
_MARKS = re.compile(
    r"\n[ \t>]*(?P<fence>`{3,}(?!.*`)|~{3,})|(?P<ticks>`+)|\n|(?P<opener><(mm:)?think(ing)?>)"
)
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

    def feed(self, text: str, last: bool = False) -> Split:
        text, self._held = self._held + text, ""
        if self._state == "start":
            text = self._begin(text, last)
        if self._state == "thinking":
            return self._think(text, last)
        if self.unsure:
            return self._seek_lone_closer(text, last)
        return Split(answer=self._answer(text))

    def _begin(self, text: str, last: bool) -> str:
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

    def _think(self, text: str, last: bool) -> Split:
        for closer in _CLOSER.finditer(text):
            before = text[: closer.start()]
            if closer[0] != "</thinking>" or "<thinking>" not in "".join([*self._thought, before]):
                self._state = "closed"
                return Split(before, self._answer(text[closer.end() :]))
        if not last:
            text = self._hold_tag(text)
        self._thought.append(text)
        return Split(text)

    def _seek_lone_closer(self, text: str, last: bool) -> Split:
        text = text if last else self._hold_tag(text)
        read = 0
        for closer in _CLOSER.finditer(text):
            self._mentions.add(text[read : closer.start()])
            read = closer.end()
            following = text[read : read + 1] or self._held[:1]
            if not self._mentions.only_mentions_closer(following):
                self._state = "closed"
                reasoning = "".join([*self._given, text[: closer.start()]]).strip()
                rest, self._held = text[read:] + self._held, ""
                return Split(reasoning, self._answer(rest), retracts=any(self._given))
        self._mentions.add(text[read:])
        self._given.append(text)
        return Split(answer=text)

    def _hold_tag(self, text: str) -> str:
        """Keep back a closing tag at the end, or its start: what follows decides what it is."""
        cut = text.rfind("<")
        if cut >= 0 and any(closer.startswith(text[cut:]) for closer in _CLOSERS):
            text, self._held = text[:cut], text[cut:]
        return text

    def _answer(self, text: str) -> str:
        if self._state == "closed":
            text = text.lstrip()
            self._state = "answering" if text else "closed"
        return text


class _Mentions:
    """Tells a closing tag that a text talks about, or has in code, from one that ends thinking."""

    def __init__(self) -> None:
        self._unread = ["\n"]  # most texts hold no tag, so they are only read when one comes
        self._fence = self._ticks = ""
        self._opened = False

    def add(self, text: str) -> None:
        self._unread.append(text)

    def only_mentions_closer(self, following: str) -> bool:
        """For a tag right after the text so far. `following` is the next character, if any."""
        before, self._unread = "".join(self._unread), [">"]
        for mark in _MARKS.finditer(before):
            self._take(mark)
        if self._fence or self._ticks:
            return True
        if self._opened:
            self._opened = False
            return True
        before = before[-80:]
        if _SENTENCE_END.search(before):
            return following == " "
        return not (_LINE_START.search(before) and following in ("", "\r", "\n"))

    def _take(self, mark: re.Match[str]) -> None:
        fence, ticks = mark["fence"], mark["ticks"]
        if self._fence:
            if fence and fence.startswith(self._fence):
                self._fence = ""
        elif ticks:
            self._ticks = "" if ticks == self._ticks else self._ticks or ticks
        elif mark["opener"]:
            self._opened = self._opened or not self._ticks
        else:  # a new line, which ends inline code
            self._fence, self._ticks = fence or "", ""


def split_leak(text: str, untagged: bool = True) -> tuple[str, str]:
    """The reasoning and the answer in a whole text."""
    if "think>" not in text and "</thinking>" not in text:
        return "", text
    return LeakSplitter(untagged).feed(text, last=True)[:2]
