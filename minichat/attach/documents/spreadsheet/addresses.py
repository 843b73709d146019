"""Addresses such as C5 and Sales!C5:D8. Rows and columns count from 1."""

import re
from functools import lru_cache
from typing import NamedTuple

LAST_ROW = 1_048_576
LAST_COLUMN = 16_384
_CORNER = re.compile(r"\$?([A-Z]{0,3})\$?(\d*)", re.IGNORECASE)


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    @property
    def rows(self) -> range:
        return range(self.top, self.bottom + 1)

    @property
    def columns(self) -> range:
        return range(self.left, self.right + 1)


@lru_cache(maxsize=LAST_COLUMN)
def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def column_letters(number: int) -> str:
    letters = ""
    while number > 0:
        number, place = divmod(number - 1, 26)
        letters = chr(ord("A") + place) + letters
    return letters


def address(row: int, column: int) -> str:
    return f"{column_letters(column)}{row}"


def parse_area(text: str) -> Area | None:
    """Of C5, C5:D8, or whole columns or rows, as in C:D."""
    start, _, end = text.partition(":")
    first, last = _CORNER.fullmatch(start), _CORNER.fullmatch(end or start)
    if not (first and last and start):
        return None
    return Area(
        top=int(first[2] or 1),
        left=column_number(first[1] or "A"),
        bottom=min(int(last[2] or LAST_ROW), LAST_ROW),
        right=min(column_number(last[1]) or LAST_COLUMN, LAST_COLUMN),
    )


def parse_reference(text: str) -> list[tuple[str, Area]]:
    """The sheets and areas of 'My sheet'!B2:B9 or (A!B2,A!B4). Empty if it is anything else."""
    pattern = r"(?:'((?:[^']|'')+)'|([^'!,()]+))!([$\w:]+)"
    if re.sub(pattern, "", text).strip("(), "):
        return []
    found = []
    for quoted, plain, cells in re.findall(pattern, text):
        area = parse_area(cells)
        if not area:
            return []
        found.append((quoted.replace("''", "'") or plain, area))
    return found
