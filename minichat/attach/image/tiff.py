"""TIFF files, which may hold many pages, as scanners write them."""

from msgspec.structs import replace
from PIL import Image

from minichat.attach.image import decode
from minichat.attach.image.reader import fit_opened, within
from minichat.attach.reading import Reading
from minichat.core.language import phrase, plural
from minichat.core.parts import Attachment


def read_tiff(reading: Reading) -> list[Attachment]:
    decode.check_file_size(reading.name, reading.size)
    with decode.decoding(reading.name, "TIFF"):
        image = decode.open_image(reading.file, "TIFF")
        frames = _page_frames(image)
        wanted = reading.pages(len(frames))
        if len(frames) == 1:
            image.seek(frames[0])
            return [fit_opened(reading, image).keep(reading, with_preview=True)]
        parts = _read_pages(reading, image, {page: frames[page - 1] for page in wanted})

    first, total = parts[0], len(frames)
    sent, left_out = wanted[: len(parts)], wanted[len(parts) :]
    changes: list[str] = []
    if len(sent) == total:
        changes.append(phrase("{count} pages", count=total))
    else:
        changes.append(phrase("{pages} of {total}", pages=_pages(sent), total=total))
        first = first.with_note(f"the file has {total} pages")
    if left_out:
        changes.append(phrase("{pages} left out for lack of room", pages=_pages(left_out)))
        first = replace(first, incomplete=True).with_note(changes[-1])
    changes += [change for part in parts for change in part.worded_changes]
    return [first.with_changes(*changes), *parts[1:]]


def _read_pages(reading: Reading, image: Image.Image, frames: dict[int, int]) -> list[Attachment]:
    """The first page, and as many more as there is room for. `frames` is by page."""
    room = reading.room
    parts: list[Attachment] = []
    for page, frame in frames.items():
        image.seek(frame)
        fitted = fit_opened(within(reading, room.image_share(len(frames) - len(parts))), image)
        if parts and not room.holds(fitted.part):
            break
        room.spend(fitted.part)
        parts.append(fitted.keep(reading, f"page {page}", with_preview=not parts))
    return parts


def _page_frames(image: Image.Image) -> list[int]:
    """Scanners and map tools store small copies and masks among the pages."""
    frames = []
    for frame in range(getattr(image, "n_frames", 1)):
        image.seek(frame)
        if not decode.is_thumbnail(image):
            frames.append(frame)
    return frames or [0]


def _pages(pages: range) -> str:
    numbers = str(pages[0]) if len(pages) == 1 else f"{pages[0]}-{pages[-1]}"
    return plural("page {numbers}", "pages {numbers}", len(pages), numbers=numbers)
