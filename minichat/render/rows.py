"""What everything on screen is made of. Rows name roles, not colours, so a theme can change."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, Protocol

# Link labels and their destinations, as defined above the text that may use them.
Definitions = tuple[tuple[str, str], ...]

MEASURE = 100  # columns. In longer lines of prose, the eye loses its way back


class Span(NamedTuple):
    text: str  # printable, with no tab or newline
    style: str = ""  # space-separated roles, later ones on top: see styles.py
    source: str | None = None  # what a copy gives in place of the text; "" for decoration


class Row(NamedTuple):
    spans: tuple[Span, ...] = ()
    end: str = "\n"  # what a copy puts after it: " " or "" at a soft break

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


class Block(Hashable, Protocol):
    """A run of rows that is quick to lay out, however large the text around it."""

    @property
    def source(self) -> str:
        """The text that it shows, for finding words and guessing heights without a layout."""

    def rows(self, width: int) -> Sequence[Row]: ...


def ended(rows: list[Row], end: str) -> list[Row]:
    """Set the `end` of the last row, such as to " " where a block stops in mid-line."""
    if end != rows[-1].end:
        rows[-1] = Row(rows[-1].spans, end)
    return rows
