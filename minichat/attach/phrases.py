"""Phrases that several readers use for what they changed or left out."""

from collections.abc import Sequence

from minichat.core.language import phrase, plural
from minichat.core.text import clock

NO_ROOM = phrase("no room")
UNREADABLE = phrase("can't be read")
LOCATION_REMOVED = phrase("location removed")
METADATA_REMOVED = phrase("metadata removed")


def runs(numbers: Sequence[int]) -> str:
    """Such as "3" or "1–4, 9". The numbers are in order."""
    found: list[list[int]] = []
    for number in numbers:
        if found and found[-1][1] == number - 1:
            found[-1][1] = number
        else:
            found.append([number, number])
    return ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in found)


def page_numbers(numbers: Sequence[int]) -> str:
    return plural("page {numbers}", "pages {numbers}", len(numbers), numbers=runs(numbers))


def with_reason(what: str, reason: str) -> str:
    return phrase("{what} ({reason})", what=what, reason=reason)


def only_between(start: float, end: float) -> str:
    return phrase("{start}–{end} only", start=clock(start), end=clock(end))


def scaled_from(width: int, height: int) -> str:
    return phrase("scaled from {width}×{height}", width=width, height=height)
