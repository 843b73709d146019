"""Telling code blocks from prose at the speed of one regular expression."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from minichat.core.markdown import NestedFences, holds_markdown

# A fence may stand inside a list item or a quote.
_OPENING = re.compile(
    r"^(?P<lead>[ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})(?P<info>.*)",
    re.MULTILINE,
)


class Segment(NamedTuple):
    source: str  # as written, but closed, and with a fence longer than any inside it
    code: str | None = None  # None for prose
    language: str = ""


def stretches(text: str) -> Iterator[Segment]:
    at = 0
    while opening := _OPENING.search(text, at):
        yield Segment(text[at : opening.start()])
        lead, fence = re.sub(r"[^>\t]", " ", opening["lead"]), opening["fence"]
        nests = holds_markdown(opening["info"])
        closing = (_nested_closing if nests else _closing)(text, opening.end(), lead, fence)
        stop, at = closing or (len(text), len(text))
        code = text[opening.end() + 1 : stop]
        last_line = text[stop:at] if closing else lead + fence
        longer = fence
        if nests:
            longer = max([fence, *(run + fence[0] for run in re.findall(f"{fence}+", code))])
        first_line = opening["lead"] + longer + opening["info"]
        body = code if closing or not code else code.removesuffix("\n") + "\n"
        source = f"{first_line}\n{body}{last_line.replace(fence, longer, 1)}"
        yield Segment(source, code, next(iter(opening["info"].split()), ""))
    yield Segment(text[at:])


def _closing(text: str, start: int, lead: str, fence: str) -> tuple[int, int] | None:
    """Where the line that closes a fence starts and stops."""
    pattern = re.compile(rf"^{_margin(lead, 3)}{fence}+[ \t]*$", re.MULTILINE)
    closing = pattern.search(text, start)
    return closing.span() if closing else None


def _nested_closing(text: str, start: int, lead: str, fence: str) -> tuple[int, int] | None:
    fences = NestedFences(fence)
    for line in re.compile(rf"^{_margin(lead, 0)}(.*)", re.MULTILINE).finditer(text, start + 1):
        following = fences.after(line[1])
        if following is None:
            return line.span()
        fences = following
    return None


def _margin(lead: str, extra: int) -> str:
    """A pattern for what may stand left of a line in a fence that opened after `lead`."""
    return rf"[ \t{'>' * ('>' in lead)}]{{0,{len(lead) + extra}}}"
