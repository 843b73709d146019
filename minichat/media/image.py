"""Images: sent with their pixels untouched where that will do, else converted until it does."""

import io
import math
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace
from PIL import ExifTags, Image

from minichat.config.sight import MINIMAX_SIGHT
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase, plural
from minichat.core.parts import Attachment
from minichat.core.text import short_size
from minichat.media import compress, pixels
from minichat.media.compress import Encoded
from minichat.media.formats import HEAD_BYTES, identify
from minichat.media.location import has_location
from minichat.media.metadata import Stripped, strip
from minichat.media.pixels import Size
from minichat.media.preview import MAX_WIDTH, preview
from minichat.media.reading import Reading, Target
from minichat.media.wording import LOCATION_REMOVED, METADATA_REMOVED, scaled_from

MAX_FILE_BYTES = 500_000_000
REDUCE_OVER = 2_000_000  # bytes; a larger picture is reduced to what the model sees

_CONVERTED_PIXELS = 25_000_000  # twice what the model looks at with detail high
_ALL_PAGES_BYTES = 40_000_000  # as base64, this leaves a sixth of a request free
_LOSSLESS = {"PNG", "GIF", "BMP", "TIFF"}
_THUMBNAIL_OR_MASK = 0b101  # of a TIFF's NewSubfileType
_Tag = ExifTags.Base
# Only to word the change: a conversion copies no tag at all.
_DESCRIBING_TAGS = {_Tag.Make, _Tag.Model, _Tag.Software, _Tag.DateTime, _Tag.ExifOffset}
_DESCRIBING_TAGS |= {_Tag.Artist, _Tag.Copyright, _Tag.ImageDescription, _Tag.GPSInfo}


class _Fitted(NamedTuple):
    part: Attachment  # not yet stored
    data: bytes
    picture: Image.Image  # large enough for a preview


def read_image(reading: Reading) -> list[Attachment]:
    """One part, or one for each page of a TIFF. No part carries metadata."""
    if reading.file.seek(0, io.SEEK_END) > MAX_FILE_BYTES:
        raise pixels.too_large(
            phrase(
                "{name} is larger than {size}.", name=reading.name, size=short_size(MAX_FILE_BYTES)
            )
        )
    if reading.format.reader == "TIFF":
        with pixels.decoding(reading.name, "TIFF"):
            return _read_pages(reading)
    return [_store(reading, _fit_file(reading), "", with_preview=True)]


def picture_part(
    reading: Reading,
    picture: Image.Image,
    name: str,
    note: str = "",
    limit: int | None = None,
    with_preview: bool = False,
) -> Attachment:
    """Store pixels, such as a rendered page, as a part of at most `limit` bytes."""
    reading = _within(replace(reading, name=name), limit)
    return _store(reading, _convert(reading, picture, lossless=True), note, with_preview)


def embedded_part(
    reading: Reading,
    data: bytes,
    name: str,
    note: str = "",
    limit: int | None = None,
    with_preview: bool = False,
) -> Attachment:
    """Store a picture from inside a document. Raises AttachmentError if it can't be read."""
    found = identify(data[:HEAD_BYTES])
    if found.kind != "image":
        raise AttachmentError(
            phrase("{name} is in a form that can't be read. Export it as PNG.", name=name)
        )
    reading = _within(replace(reading, name=name, file=io.BytesIO(data), format=found), limit)
    return _store(reading, _fit_file(reading), note, with_preview)


def _within(reading: Reading, limit: int | None) -> Reading:
    if limit is None or limit >= reading.target.image_bytes:
        return reading
    return replace(reading, target=replace(reading.target, image_bytes=limit))


def _store(reading: Reading, fitted: _Fitted, note: str, with_preview: bool) -> Attachment:
    part = replace(
        fitted.part,
        note=_joined(note, fitted.part.note),
        options=replace(reading.target.options, fps=None),
        preview=preview([fitted.picture]) if with_preview else None,
    )
    return reading.keep(part, io.BytesIO(fitted.data))


def _joined(*notes: str) -> str:
    return "; ".join(filter(None, notes))


def _read_pages(reading: Reading) -> list[Attachment]:
    target = reading.target
    image = pixels.open_image(reading.file, "TIFF")
    frames = _page_frames(image)
    wanted = reading.pages(len(frames))
    if len(frames) == 1:
        image.seek(frames[0])
        return [_store(reading, _fit(reading, image), "", with_preview=True)]

    sight = target.sight or MINIMAX_SIGHT  # for an unknown model, our best guess at the cost
    count = tokens = 0
    for page in wanted:
        image.seek(frames[page - 1])
        tokens += sight.picture_tokens("image", image.size, target.options)
        if count and (count >= target.images or tokens > target.tokens):
            break
        count += 1
    sent, left_out = wanted[:count], wanted[count:]

    parts: list[Attachment] = []
    each = _within(reading, _ALL_PAGES_BYTES // count)
    for page in sent:
        image.seek(frames[page - 1])
        parts.append(_store(reading, _fit(each, image), f"page {page}", with_preview=not parts))

    total = len(frames)
    whole, pages = count == total, _pages(sent)
    changes: list[str] = [
        phrase("{count} pages", count=count)
        if whole
        else phrase("{pages} of {total}", pages=pages, total=total)
    ]
    note = _joined(parts[0].note, "" if whole else f"the file has {total} pages")
    if left_out:
        changes.append(phrase("{pages} left out for lack of room", pages=_pages(left_out)))
        note = _joined(note, changes[-1])
    changes += [change for part in parts for change in part.worded_changes]
    first = replace(parts[0], note=note).with_changes(*changes)
    return [replace(first, incomplete=bool(left_out)), *parts[1:]]


def _page_frames(image: Image.Image) -> list[int]:
    """Scanners and map tools store small copies and masks among the pages."""
    frames = []
    for frame in range(getattr(image, "n_frames", 1)):
        image.seek(frame)
        if not _is_thumbnail(image):
            frames.append(frame)
    return frames or [0]


def _is_thumbnail(image: Image.Image) -> bool:
    return bool(getattr(image, "tag_v2", {}).get(_Tag.NewSubfileType, 0) & _THUMBNAIL_OR_MASK)


def _pages(pages: range) -> str:
    numbers = str(pages[0]) if len(pages) == 1 else f"{pages[0]}-{pages[-1]}"
    return plural("page {numbers}", "pages {numbers}", len(pages), numbers=numbers)


def _fit_file(reading: Reading) -> _Fitted:
    with pixels.decoding(reading.name, reading.format.reader):
        return _fit(reading, pixels.open_image(reading.file, reading.format.reader))


def _fit(reading: Reading, image: Image.Image) -> _Fitted:
    """An image that is open but not yet decoded, or the current page of one."""
    pixels.check_size(reading.name, image)
    target, reader = reading.target, reading.format.reader
    stripped = Stripped(None, b"")
    if reading.format.media_type:
        reading.file.seek(0)
        stripped = strip(reading.file.read(), reader)
    removal = _removal(image, stripped.removed)
    size, turned = pixels.upright_size(image), pixels.turn_of(image) is not None
    moving = reader not in ("JPEG", "TIFF") and getattr(image, "is_animated", False)
    kept = stripped.kept or b""
    # Whether the server takes this format and this many bytes, and then the picture as it is.
    taken = 0 < len(kept) <= target.image_bytes and image.mode != "CMYK"
    passes = taken and not turned and not (target.sight and target.sight.image_fault(size))

    def untouched(picture: Image.Image) -> _Fitted:
        part = _part(reading.name, reading.format.media_type, size).with_changes(removal)
        return _Fitted(part, kept, picture)

    if passes and (moving or not _gains_by_reducing(target, size, len(kept), reader)):
        return untouched(pixels.decode(image, min(1, MAX_WIDTH / max(size))))

    old_form = "CMYK" if image.mode == "CMYK" else reader.replace("HEIF", "HEIC")
    keep_form = reader if taken and not _reduces(target) else ""
    part, data, picture = _convert(reading, image, reader in _LOSSLESS, keep_form)
    if passes and len(data) >= len(kept):
        return untouched(picture)
    changes = list(part.worded_changes)
    if part.media_type != f"image/{old_form.lower()}":
        changes.insert(0, phrase("converted from {old_form}", old_form=old_form))
    if turned:
        changes.append(phrase("turned upright"))
    if not changes:
        changes.append(
            phrase("recompressed from {size}", size=short_size(reading.file.seek(0, io.SEEK_END)))
        )
    # A camera's raw file is a TIFF in which Pillow finds only the thumbnail.
    loss = (
        phrase("first frame only")
        if moving
        else phrase("thumbnail only")
        if _is_thumbnail(image)
        else ""
    )
    part = replace(part, note=_joined(part.note, loss)).with_changes(*changes, loss, removal)
    return _Fitted(part, data, picture)


def _removal(image: Image.Image, removed: bytes) -> str:
    if has_location(image, removed):
        return LOCATION_REMOVED
    described = bool(removed or image.info.get("xmp"))
    with suppress(SyntaxError, ValueError, TypeError):  # damaged EXIF
        described = described or not _DESCRIBING_TAGS.isdisjoint(image.getexif())
    return METADATA_REMOVED if described else ""


def _reduces(target: Target) -> bool:
    return target.sight is not None and not target.original


def _seen_scale(target: Target, size: Size) -> float:
    assert target.sight
    return max(target.sight.seen_size("image", size, target.options)) / max(size)


def _gains_by_reducing(target: Target, size: Size, length: int, reader: str) -> bool:
    """Never true of a result of ours, so reading one again loses nothing more."""
    if not _reduces(target) or length <= REDUCE_OVER:
        return False
    return reader in _LOSSLESS or _seen_scale(target, size) < 1


def _convert(reading: Reading, image: Image.Image, lossless: bool, keep_form: str = "") -> _Fitted:
    """Encode afresh. With `keep_form`, in that format and at full size if it fits."""
    reading.work.report(phrase("Converting {name}", name=reading.name), None)
    size = pixels.upright_size(image)
    result = _encode(reading, image, lossless, keep_form)
    part = _part(reading.name, f"image/{result.form.lower()}", result.picture.size)
    part = part.with_changes(scaled_from(*size) if result.unmended != size else "", result.mending)
    # Without the note, the model would describe our mending as the user's work.
    return _Fitted(replace(part, note=str(result.mending)), result.data, result.picture)


def _encode(reading: Reading, image: Image.Image, lossless: bool, keep_form: str) -> Encoded:
    target, area = reading.target, image.width * image.height
    scale = 1 if keep_form else min(1, math.sqrt(_CONVERTED_PIXELS / area))
    png_limit = target.image_bytes
    if _reduces(target):
        scale, png_limit = _seen_scale(target, image.size), min(png_limit, REDUCE_OVER)
    if image.mode == "1" and area <= _CONVERTED_PIXELS and not image.has_transparency_data:
        # A black and white scan is smallest with all its pixels, since scaling adds greys.
        bits = pixels.decode(image).convert("1", dither=Image.Dither.NONE)
        mendable = target.sight and target.sight.image_fault(bits.size)
        exact = None if mendable else compress.as_png(reading, bits, png_limit)
        if exact:
            return exact._replace(picture=bits.convert("L"))
    picture = pixels.decode(image, scale)
    clear = picture.mode == "RGBA"
    if lossless and (keep_form or clear or _is_drawing(picture)):
        exact = compress.as_png(reading, picture, png_limit)
        if exact:
            return exact
    form = "WEBP" if clear or keep_form == "WEBP" else "JPEG"
    # JPEG's usual halving of colours would smear coloured text.
    sharp_colours = lossless or _reduces(target)
    return compress.as_lossy(reading, picture, target.image_bytes, form, sharp_colours)


def _is_drawing(picture: Image.Image) -> bool:
    """PNG is slow and large on photographs, which have many colours."""
    return picture.width * picture.height < 2_500_000 or bool(picture.getcolors(1 << 16))


def _part(name: str, media_type: str, size: Size) -> Attachment:
    return Attachment("image", name, media_type, width=size[0], height=size[1])
