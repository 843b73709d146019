"""A message's files: pictures side by side above their captions, and a line for each other file."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import groupby

from minichat.attach.describe import describe
from minichat.core.language import translated
from minichat.core.parts import Attachment
from minichat.core.text import one_line
from minichat.render.layout import BLANK, beside, padded
from minichat.render.pictures.placement import Pictures
from minichat.render.rows import Row, Span
from minichat.render.sections import Drawn
from minichat.render.time_links import role_value
from minichat.render.wrap import cells, wrap

_TOGETHER = 6  # pictures that are laid out at once. It fills whole bands of two or three.
_MOST_ABREAST, _NARROWEST, _GAP = 3, 22, 2

Noted = tuple[Attachment, Span]  # a file, and what follows its facts


class Gallery(Drawn):
    """Some files. The cells of each have the role `file:N`, so that a click can find it."""

    def __init__(self, files: Sequence[Noted], pictures: Pictures) -> None:
        self.files = [file for file, _ in files]
        names = " ".join(file.name for file in self.files)
        super().__init__(lambda width: _rows(files, pictures, width), names)

    @property
    def size(self) -> int:
        return 200 * len(self.files)


def galleries(files: Sequence[Noted], pictures: Pictures) -> Iterator[Gallery]:
    for is_still, run in groupby(files, lambda f: f[0].kind == "image" and pictures.shows(f[0])):
        noted, count = list(run), _TOGETHER if is_still else 1
        for at in range(0, len(noted), count):
            yield Gallery(noted[at : at + count], pictures)


def chip_rows(
    file: Attachment, note: Span, picture: Sequence[Row], width: int, role: str = ""
) -> list[Row]:
    """A file's facts beside its picture, or beside a mark if it has none."""
    picture = picture or [Row((Span("▤" if file.kind == "text" else "▣", "accent", ""),))]
    words = wrap(_caption(file, note, role), width - cells(picture[0].spans) - 1)
    return beside(picture, words, gap=1)


def file_at(row: Row, column: int) -> int | None:
    """The N of the role `file:N` at a cell of a row."""
    for span in row.spans if column >= 0 else ():
        column -= cells([span])
        if column < 0:
            number = role_value(span, "file")
            return int(number) if number else None
    return None


def band(tiles: Sequence[Sequence[Row]]) -> list[Row]:
    """Some blocks of rows, side by side."""
    return reduce(lambda left, right: beside(left, right, _GAP), tiles, [])


def _rows(files: Sequence[Noted], pictures: Pictures, width: int) -> list[Row]:
    if len(files) == 1:
        return _alone(*files[0], pictures, width)
    abreast = min(max((width + _GAP) // (_NARROWEST + _GAP), 1), _MOST_ABREAST, len(files))
    abreast = 2 if (len(files), abreast) == (4, 3) else abreast
    room = (width + _GAP) // abreast - _GAP
    rows: list[Row] = []
    for at in range(0, len(files), abreast):
        row = list(enumerate(files))[at : at + abreast]
        tiles = [pictures.rows(f, room, pictures.lines * 2 // 3, f"file:{n}") for n, (f, _) in row]
        captions = [wrap(_caption(*noted, f"file:{n}"), room) for n, noted in row]
        for blocks in (tiles, captions):
            rows += band([[padded(each, room) for each in block or [BLANK]] for block in blocks])
        rows.append(BLANK)
    return rows


def _alone(file: Attachment, note: Span, pictures: Pictures, width: int) -> list[Row]:
    if pictures.way == "kitty" and pictures.shows(file):
        lines = pictures.lines // 2 if file.kind == "video" else pictures.lines
        picture = pictures.rows(file, width, lines, "file:0")
        return [*picture, *wrap(_caption(file, note, "file:0"), width), BLANK]
    picture = pictures.rows(file, width // 2, pictures.lines, "file:0")
    return [*chip_rows(file, note, picture, width, "file:0"), *([BLANK] if picture else [])]


def _caption(file: Attachment, note: Span, role: str) -> list[Span]:
    name, facts = one_line(file.name, 255), one_line(translated(describe(file)), 400)
    return [Span(name, role), Span(facts.removeprefix(name), "muted"), note]
