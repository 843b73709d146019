"""A message's files: pictures side by side above their captions, and a line for each other file."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import groupby

from minichat.attach.describe import brief
from minichat.core.language import translated
from minichat.core.parts import Attachment
from minichat.core.text import one_line
from minichat.render.buttons import role_at
from minichat.render.layout import BLANK, beside, dotted_rows, padded
from minichat.render.pictures.placement import Pictures
from minichat.render.rows import Row, Span
from minichat.render.sections import Drawn
from minichat.render.transcript.prompts import on_band
from minichat.render.wrap import cells

_TOGETHER = 6  # pictures that are laid out at once. It fills whole bands of two or three.
_MOST_ABREAST = 3
_NARROWEST = 22  # cells for one picture
_GAP = 2
_SMALL_LINES = 6  # of a picture that has its caption beside it

Noted = tuple[Attachment, Span]  # a file, and what follows its facts


class Gallery(Drawn):
    """Some files. The cells of each have the role `file:N`, so that a click can find it."""

    def __init__(self, files: Sequence[Noted], pictures: Pictures, *, in_prompt: bool) -> None:
        self.files = [file for file, _ in files]
        draw = partial(_rows, files, pictures)
        names = " ".join(file.name for file in self.files)
        super().__init__(partial(on_band, draw) if in_prompt else draw, names)

    @property
    def size(self) -> int:
        return 200 * len(self.files)


def galleries(
    files: Sequence[Noted], pictures: Pictures, *, in_prompt: bool = False
) -> Iterator[Gallery]:
    """Pictures that follow each other share a gallery. Any other file has its own."""

    def is_picture(noted: Noted) -> bool:
        file, _ = noted
        return file.kind == "image" and pictures.shows(file)

    for are_pictures, run in groupby(files, is_picture):
        noted = list(run)
        count = _TOGETHER if are_pictures else 1
        for at in range(0, len(noted), count):
            yield Gallery(noted[at : at + count], pictures, in_prompt=in_prompt)


def chip_rows(
    file: Attachment,
    note: Span,
    picture: Sequence[Row],
    width: int,
    role: str = "",
    tokens: str = "",
) -> list[Row]:
    """A file's facts beside its picture, or beside a mark if it has none."""
    if not picture:
        mark = "▣" if file.kind == "image" or file.is_video else "▤"
        picture = [Row((Span(mark, "muted", ""),))]
    words = dotted_rows(_caption(file, note, role, tokens), width - cells(picture[0].spans) - 1)
    return beside(picture, words, gap=1)


def file_at(row: Row, column: int) -> int | None:
    """The N of the role `file:N` at a cell of a row."""
    number = role_at(row, column, "file")
    return int(number) if number else None


def band(tiles: Sequence[Sequence[Row]]) -> list[Row]:
    """Some blocks of rows, side by side."""
    return reduce(lambda left, right: beside(left, right, _GAP), tiles, [])


def _rows(files: Sequence[Noted], pictures: Pictures, width: int) -> list[Row]:
    if len(files) == 1:
        return _alone(*files[0], pictures, width)
    abreast = min(max((width + _GAP) // (_NARROWEST + _GAP), 1), _MOST_ABREAST, len(files))
    if len(files) == 4 and abreast == 3:
        abreast = 2  # two and two, not three and one
    room = (width + _GAP) // abreast - _GAP
    lines = pictures.lines * 2 // 3
    rows: list[Row] = []
    for first in range(0, len(files), abreast):
        tiles = []
        captions = []
        for n, (file, note) in enumerate(files[first : first + abreast], first):
            role = f"file:{n}"
            tile = pictures.rows(file, room, lines, role) or [BLANK]
            tiles.append([padded(row, room) for row in tile])
            caption = dotted_rows(_caption(file, note, role), room)
            captions.append([padded(row, room) for row in caption])
        rows += [*band(tiles), *band(captions), BLANK]
    return rows


def _alone(file: Attachment, note: Span, pictures: Pictures, width: int) -> list[Row]:
    if _is_large(file, pictures):
        lines = pictures.lines // 2 if file.is_video else pictures.lines
        picture = pictures.rows(file, width, lines, "file:0")
        return [*picture, *dotted_rows(_caption(file, note, "file:0"), width), BLANK]
    picture = pictures.rows(file, width // 2, min(pictures.lines, _SMALL_LINES), "file:0")
    rows = chip_rows(file, note, picture, width, "file:0")
    if picture:
        rows.append(BLANK)
    return rows


def _is_large(file: Attachment, pictures: Pictures) -> bool:
    is_picture = file.is_video or file.kind == "image"
    return is_picture and pictures.draws_pixels(file) and pictures.shows(file)


def _caption(file: Attachment, note: Span, role: str, tokens: str = "") -> list[list[Span]]:
    facts, warnings = brief(file)
    spans = [Span(one_line(file.name, 255), role)]
    for style, phrases in (("muted", [*facts, tokens]), ("warning", warnings)):
        spans += [Span(one_line(translated(each), 400), style) for each in phrases if each]
    return [[span] for span in [*spans, note] if span.text]
