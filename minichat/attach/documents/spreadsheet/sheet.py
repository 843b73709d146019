"""What is read from a workbook, whatever its format. It still holds what the author hid."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from minichat.attach.documents.charts import LookUp
from minichat.attach.documents.numbers_and_dates import hides, written
from minichat.attach.documents.rich_text.cropping import WHOLE, Crop
from minichat.attach.documents.spreadsheet.addresses import Area
from minichat.attach.reading import Reading

MOST_CELLS = 250_000
# As the binary formats number them.
ERRORS = {
    0: "#NULL!",
    7: "#DIV/0!",
    15: "#VALUE!",
    23: "#REF!",
    29: "#NAME?",
    36: "#NUM!",
    42: "#N/A",
}
# In a header, these set the font or stand for the page number, the date and the like.
_HEADER_CODE = re.compile(r'&(?:"[^"]*"|K[\w+-]{6}|\d+|[A-Z])')
_FORMAT_COLOUR = re.compile(r"\[[a-z]{3}", re.IGNORECASE)  # as in [Red] and [Color 9]
Place = tuple[int, int]  # a row and a column
DrawingKind = Literal["chart", "picture", "text box", "object"]


class Font(NamedTuple):
    """Only what changes the meaning of text."""

    is_struck: bool = False
    is_raised: bool = False
    is_lowered: bool = False

    def applied(self, text: str) -> str:
        if not text.strip():
            return text
        if self.is_raised:
            text = f"<sup>{text}</sup>"
        elif self.is_lowered:
            text = f"<sub>{text}</sub>"
        return f"~~{text}~~" if self.is_struck else text


class CellStyle(NamedTuple):
    code: str = ""  # the number format
    font: Font = Font()
    blends: bool = False  # its text has the colour of its fill


class SheetDrawing(NamedTuple):
    """Something that lies over the cells."""

    kind: DrawingKind
    area: Area | None = None  # the cells under it, where the file says
    text: str = ""  # of a text box
    member: str = ""  # the file of a picture
    crop: Crop = WHOLE
    chart: Callable[[LookUp], str] | None = None
    is_hidden: bool = False


@dataclass
class Sheet:
    name: str
    is_hidden: bool = False
    from_1904: bool = False
    rows: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    cell_count: int = 0
    unread_rows: int = 0  # at the end of a sheet that is too long to send
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    hidden_cells: set[Place] = field(default_factory=set)
    blending: dict[Place, str] = field(default_factory=dict)  # in the colour of their fill
    is_recoloured: bool = False  # by a rule, a table's style or a picture behind the cells
    formulas: set[Place] = field(default_factory=set)  # that stand in for a missing result
    merged: list[Area] = field(default_factory=list)
    links: dict[Place, str] = field(default_factory=dict)  # one within the workbook starts with #
    comments: dict[Place, str] = field(default_factory=dict)
    drawings: list[SheetDrawing] = field(default_factory=list)
    margins: list[str] = field(default_factory=list)  # the printed header and footer

    def put(self, row: int, column: int, value: float | str, style: CellStyle) -> None:
        if isinstance(value, str):
            text = value.replace("\r\n", "\n").replace("\r", "\n").strip()
        else:
            text = written(value, style.code, from_1904=self.from_1904)
        if not text:
            return
        if hides(style.code, is_text=isinstance(value, str)):
            self.hidden_cells.add((row, column))
        self.rows[row][column] = style.font.applied(text)
        if style.blends and not _FORMAT_COLOUR.search(style.code):
            self.blending[row, column] = text
        self.cell_count += 1

    def add_margin(self, place: str, coded: str) -> None:
        """A printed "header" or "footer", in Excel's codes."""
        pieces = (_HEADER_CODE.sub(" ", piece) for piece in coded.split("&&"))
        text = " ".join("&".join(pieces).split())
        # Most say only "Page &P of &N".
        if re.sub(r"\W", "", text).lower() not in ("", "page", "pageof"):
            self.margins.append(f"[Page {place}: {text}]")

    def put_formula(self, row: int, column: int, formula: str, style: CellStyle) -> None:
        self.put(row, column, f"={formula}", style)
        self.formulas.add((row, column))

    def add_comment(self, place: Place, author: str, text: str) -> None:
        text = " ".join(text.split())
        if author and author.strip():
            # Excel starts a note with its author's name.
            text = text.removeprefix(f"{author}:").strip()
            line = f"[Comment by {author}: {text}]"
        else:
            line = f"[Comment: {text}]"
        if text:
            self.comments[place] = f"{self.comments.get(place, '')} {line}".strip()


@dataclass
class Workbook:
    sheets: list[Sheet] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)  # defined names, with their references
    unread: Counter[DrawingKind] = field(default_factory=Counter)

    def allowance(self, reading: Reading, sheet_count: int) -> int:
        """How many cells of the next sheet are worth reading. No more than these can be sent."""
        reading.report(len(self.sheets) / sheet_count)
        most = max(min(MOST_CELLS, reading.room.tokens), 1)
        # Several long sheets must share the room anyway, so the later ones stop at their share.
        left = 4 * most - sum(sheet.cell_count for sheet in self.sheets)
        return min(most, max(left, most // sheet_count, 1))


def with_fonts(text: str, runs: Iterable[tuple[int, Font]]) -> str:
    """Each run gives the place in the text at which its font starts."""
    pieces, start, font = [], 0, Font()
    for end, following in runs:
        pieces.append(font.applied(text[start:end]))
        start, font = end, following
    return "".join([*pieces, font.applied(text[start:])])
