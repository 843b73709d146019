"""All that can be looked at in a chat, and drawing one place in it for the viewer."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec.structs import replace

from minichat.attach.on_disk import disk_file
from minichat.attach.reconvert import original_of
from minichat.config.vision import Vision
from minichat.core.errors import AttachmentError
from minichat.core.moments import has_frames
from minichat.core.pages import chip_of
from minichat.core.parts import Attachment
from minichat.core.work import Work
from minichat.files.regular import real_inside
from minichat.store.blobs import Blobs

if TYPE_CHECKING:
    from PIL.Image import Image

    from minichat.attach.viewing.opened_files import OpenFile

Size = tuple[int, int]
_MOST_ENLARGED = 4  # before any zoom, so that an icon doesn't fill the screen


class Viewable(NamedTuple):
    kind: Literal["image", "pdf", "video"]
    file: Attachment
    chip: Attachment  # that the file is part of


class Spot(NamedTuple):
    """What the viewer shows, and how."""

    item: int
    at: float = 0  # a time in a video, or a page in a PDF
    frames: int = 0  # single frames on from there
    as_model: bool = False
    zoom: int = 1
    centre: tuple[float, float] = (0.5, 0.5)  # as fractions of the picture


class Drawing(NamedTuple):
    spot: Spot  # within the file's range, and with `frames` counted into `at`
    picture: "Image | None"  # None where the model gets no picture of it
    size: Size  # of the whole, at its source or as the model gets it
    first: float
    last: float
    is_original: bool
    sent: Attachment | None = None  # the part that it was drawn from, as the model gets it
    window: tuple[float, float] = (1, 1)  # how much of the width and the height is in view


def viewables_of(chips: Sequence[Attachment]) -> list[Viewable]:
    """Reads no media. A PDF whose file is gone has only the pages that were sent as images."""
    items = []
    for chip in chips:
        path = original_of(chip) if chip.kind == "text" else None
        if has_frames(chip):
            items.append(Viewable("video", chip, chip))
        elif path and path.suffix.lower() == ".pdf":
            items.append(Viewable("pdf", chip, chip))
        else:
            # The original of several parts is none of them alone.
            is_whole = not chip.more and not (chip.original and chip.original.clip)
            parts = [chip] if is_whole else [replace(p, more=(), original=None) for p in chip.parts]
            items += [Viewable("image", p, chip) for p in parts if p.kind == "image" and p.sha256]
    return items


def cited_pdf(chip: Attachment, cwd: Path) -> Attachment:
    """With its file. A chip without an `original` names one that a tool read in `cwd`."""
    if not chip.original:
        root = Path(os.path.realpath(cwd))
        # A name from an imported chat may be anything, and a network path must not be looked up.
        is_plain = chip.name.isprintable() and not PureWindowsPath(chip.name).anchor
        path = real_inside(root, root / chip.name) if is_plain else None
        file = disk_file(chip.name, path) if path and path.is_file() else None
        if file:
            chip = chip_of(file)
    if not original_of(chip):
        raise AttachmentError("{name} was moved or changed. Attach it again.", name=chip.name)
    return chip


class Drawer:
    """Owns the one file that is open. Call `draw` and `close` from one thread at a time."""

    def __init__(
        self,
        items: Sequence[Viewable],
        blobs: Blobs,
        vision: Vision | None,
        stand_ins: Mapping[str, Attachment],
    ) -> None:
        self.items, self.vision, self.work = items, vision, Work()
        self._blobs, self._stand_ins = blobs, stand_ins
        self._open: tuple[int, OpenFile] | None = None

    def draw(self, spot: Spot, room: Size) -> Drawing:
        """The picture fills the room, in pixels, in at least one direction."""
        try:
            return self._draw(self._sheet(spot.item), spot, room)
        except Exception:
            self.close()  # a decoder that has failed can't go on
            raise

    def close(self) -> None:
        opened, self._open = self._open, None
        if opened:
            opened[1].close()

    def _sheet(self, number: int) -> "OpenFile":
        from minichat.attach.viewing.opened_files import OpenImage, OpenPdf, OpenVideo

        if not self._open or self._open[0] != number:
            self.close()
            kind, file, _ = self.items[number]
            sheet = {"image": OpenImage, "pdf": OpenPdf, "video": OpenVideo}[kind]
            self._open = number, sheet(file, self._blobs, self.work)
        return self._open[1]

    def _draw(self, sheet: "OpenFile", spot: Spot, room: Size) -> Drawing:
        from minichat.attach.image.decode import scaled

        at = min(max(spot.at, sheet.first), sheet.last)
        for _ in range(abs(spot.frames)):
            at = sheet.neighbour(at, 1 if spot.frames > 0 else -1)
        spot = spot._replace(at=at, frames=0)
        size = sheet.size(at)
        scale = spot.zoom * min(room[0] / size[0], room[1] / size[1], _MOST_ENLARGED)
        whole = scaled(size, scale)
        facts = sheet.first, sheet.last, sheet.is_original
        sent = sheet.sent(at, self._stand_ins) if spot.as_model else None
        if sent:
            size = self._seen_size(sent, size)
            picture = sheet.sent_picture(sent, at, min(size, whole))
        elif spot.as_model:
            return Drawing(spot, None, size, *facts)
        else:
            picture = sheet.picture(at, min(size, whole))
        picture, centre, window = _window(picture, whole, room, spot.centre)
        return Drawing(spot._replace(centre=centre), picture, size, *facts, sent, window)

    def _seen_size(self, part: Attachment, otherwise: Size) -> Size:
        size = (part.width, part.height) if min(part.width, part.height) > 0 else otherwise
        kind: Literal["video", "image"] = "video" if part.kind == "video" else "image"
        return self.vision.seen_size(kind, size, part.options) if self.vision else size


def _window(
    picture: "Image", whole: Size, room: Size, centre: tuple[float, float]
) -> "tuple[Image, tuple[float, float], tuple[float, float]]":
    """What fits the room of a picture shown at the size `whole`, its centre, and its share."""
    from PIL.Image import Resampling

    size = min(whole[0], room[0]), min(whole[1], room[1])
    across, down = size[0] / whole[0], size[1] / whole[1]
    x = min(max(centre[0], across / 2), 1 - across / 2)
    y = min(max(centre[1], down / 2), 1 - down / 2)
    box = (
        max(x - across / 2, 0) * picture.width,
        max(y - down / 2, 0) * picture.height,
        min(x + across / 2, 1) * picture.width,
        min(y + down / 2, 1) * picture.height,
    )
    return picture.resize(size, Resampling.BICUBIC, box), (x, y), (across, down)
