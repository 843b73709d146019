"""Images: sent with their pixels untouched where that will do, else converted until it does."""

import io
import math
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace
from PIL import ExifTags, Image

from minichat.attach.image import decode, encode
from minichat.attach.image.decode import Size
from minichat.attach.image.detect_location import has_location
from minichat.attach.image.encode import EncodedImage
from minichat.attach.image.strip_metadata import Stripped, strip
from minichat.attach.phrases import LOCATION_REMOVED, METADATA_REMOVED, scaled_from
from minichat.attach.preview import MAX_WIDTH, preview
from minichat.attach.reading import Reading, read_with
from minichat.attach.target import Target
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.parts import Attachment
from minichat.core.text import short_size

REDUCE_OVER = 2_000_000  # bytes; a larger picture is reduced to what the model sees

_QUICK_PIXELS = 25_000_000  # a larger image is read in a worker process
_CONVERTED_PIXELS = 25_000_000  # twice what the model looks at with detail high
_LOSSLESS = {"PNG", "GIF", "BMP", "TIFF"}
_Tag = ExifTags.Base
# Only to word the change: a conversion copies no tag at all.
_DESCRIBING_TAGS = {_Tag.Make, _Tag.Model, _Tag.Software, _Tag.DateTime, _Tag.ExifOffset}
_DESCRIBING_TAGS |= {_Tag.Artist, _Tag.Copyright, _Tag.ImageDescription, _Tag.GPSInfo}


class FittedImage(NamedTuple):
    """Ready for the server, with no metadata, and not yet stored."""

    part: Attachment
    data: bytes
    picture: Image.Image  # large enough for a preview

    def keep(self, reading: Reading, note: str = "", *, with_preview: bool = False) -> Attachment:
        part = replace(self.part, note="").with_note(note, self.part.note)
        if with_preview:
            part = replace(part, preview=preview([self.picture]))
        return reading.keep(part, io.BytesIO(self.data))


def read_image(reading: Reading) -> list[Attachment]:
    decode.check_file_size(reading.name, reading.size)
    if not reading.format.media_type:  # it takes a rarer and slower decoder
        reading.work.require_worker()
    if reading.format.container == "GIF" and not reading.target.wants_clip and _moves(reading):
        reading.work.require_worker()
        return read_with("video.reader:read_gif", reading)
    return [fit_file(reading).keep(reading, with_preview=True)]


def _moves(reading: Reading) -> bool:
    with decode.decoding(reading.name, "GIF"):
        image = decode.open_image(reading.file, "GIF")
        decode.check_size(reading.name, image)
        return getattr(image, "is_animated", False)


def fit_embedded(reading: Reading, data: bytes, limit: int) -> FittedImage:
    """A picture from inside a document. Raises AttachmentError if it can't be read."""
    embedded = within(reading, limit).reading(reading.name, io.BytesIO(data))
    if not embedded.format.is_image:
        raise AttachmentError(
            "{name} is in a form that can't be read. Export it as PNG.", name=reading.name
        )
    return fit_file(embedded)


def fit_pixels(reading: Reading, picture: Image.Image) -> FittedImage:
    """Pixels that were in no image file, such as a frame of a video."""
    return _convert(reading, picture, lossless=True)


def within(reading: Reading, limit: int) -> Reading:
    return reading.with_target(image_bytes=min(limit, reading.target.image_bytes))


def fit_file(reading: Reading) -> FittedImage:
    with decode.decoding(reading.name, reading.format.container):
        return fit_opened(reading, decode.open_image(reading.file, reading.format.container))


def fit_opened(reading: Reading, image: Image.Image) -> FittedImage:
    """An image that is open but not yet decoded, or the current page of one."""
    decode.check_size(reading.name, image)
    if image.width * image.height > _QUICK_PIXELS:
        reading.work.require_worker()
    target, container = reading.target, reading.format.container
    stripped = Stripped(None, b"")
    if reading.format.media_type:
        reading.file.seek(0)
        stripped = strip(reading.file.read(), container)
    kept = stripped.kept or b""
    removal = _removal(image, stripped.removed)
    size = decode.upright_size(image)
    is_turned = decode.turn_of(image) is not None
    is_animated = container not in ("JPEG", "TIFF") and getattr(image, "is_animated", False)
    takes_file = 0 < len(kept) <= target.image_bytes and image.mode != "CMYK"
    takes_size = not (target.vision and target.vision.image_fault(size))
    passes = takes_file and takes_size and not is_turned and max(size) <= target.image_side

    def untouched(picture: Image.Image) -> FittedImage:
        part = _part(reading, reading.format.media_type, size, kept).with_changes(removal)
        return FittedImage(part, kept, picture)

    if passes and (is_animated or not _gains_by_reducing(target, size, len(kept), container)):
        return untouched(decode.decode(image, min(1, MAX_WIDTH / max(size))))

    old_form = "CMYK" if image.mode == "CMYK" else container.replace("HEIF", "HEIC")
    keep_form = container if takes_file and not _reduces(target) else ""
    part, data, picture = _convert(
        reading, image, lossless=container in _LOSSLESS, keep_form=keep_form
    )
    if passes and len(data) >= len(kept):
        return untouched(picture)

    changes = list(part.worded_changes)
    if part.media_type != f"image/{old_form.lower()}":
        changes.insert(0, phrase("converted from {old_form}", old_form=old_form))
    if is_turned:
        changes.append(phrase("turned upright"))
    if not changes:
        changes.append(phrase("recompressed from {size}", size=short_size(reading.size)))
    loss = ""
    if is_animated:
        loss = phrase("first frame only")
    elif decode.is_thumbnail(image):  # a camera's raw file is a TIFF of which Pillow finds no more
        loss = phrase("thumbnail only")
    return FittedImage(part.with_note(loss).with_changes(*changes, loss, removal), data, picture)


def _removal(image: Image.Image, removed: bytes) -> str:
    if has_location(image, removed):
        return LOCATION_REMOVED
    described = bool(removed or image.info.get("xmp"))
    with suppress(SyntaxError, ValueError, TypeError):  # damaged EXIF
        described = described or not _DESCRIBING_TAGS.isdisjoint(image.getexif())
    return METADATA_REMOVED if described else ""


def _reduces(target: Target) -> bool:
    return target.vision is not None and not target.original


def _seen_scale(target: Target, size: Size) -> float:
    assert target.vision
    return max(target.vision.seen_size("image", size, target.options)) / max(size)


def _gains_by_reducing(target: Target, size: Size, length: int, container: str) -> bool:
    """Never true of a result of ours, so reading one again loses nothing more."""
    if not _reduces(target) or length <= REDUCE_OVER:
        return False
    return container in _LOSSLESS or _seen_scale(target, size) < 1


def _convert(
    reading: Reading, image: Image.Image, *, lossless: bool, keep_form: str = ""
) -> FittedImage:
    """Encode afresh. With `keep_form`, in that format and at full size if it fits."""
    reading.work.report(phrase("Converting {name}", name=reading.name), None)
    size = decode.upright_size(image)
    result = _encode(reading, image, lossless=lossless, keep_form=keep_form)
    part = _part(reading, f"image/{result.form.lower()}", result.picture.size, result.data)
    scaling = scaled_from(*size) if result.unmended != size else ""
    # Without the note, the model would describe our mending as the user's work.
    part = part.with_changes(scaling, result.mending).with_note(result.mending)
    return FittedImage(part, result.data, result.picture)


def _encode(
    reading: Reading, image: Image.Image, *, lossless: bool, keep_form: str
) -> EncodedImage:
    target, area = reading.target, image.width * image.height
    scale = 1 if keep_form else min(1, math.sqrt(_CONVERTED_PIXELS / area))
    png_limit = target.image_bytes
    if _reduces(target):
        scale = _seen_scale(target, image.size)
        png_limit = min(png_limit, REDUCE_OVER)
    scale = min(scale, target.image_side / max(image.size))
    may_stay_whole = area <= _CONVERTED_PIXELS and max(image.size) <= target.image_side
    if image.mode == "1" and may_stay_whole and not image.has_transparency_data:
        # A black and white scan is smallest with all its pixels, since scaling adds greys.
        bits = decode.decode(image).convert("1", dither=Image.Dither.NONE)
        needs_mending = target.vision and target.vision.image_fault(bits.size)
        if not needs_mending and (exact := encode.as_png(reading, bits, png_limit)):
            return exact._replace(picture=bits.convert("L"))
    picture = decode.decode(image, scale)
    is_clear = picture.mode == "RGBA"
    suits_png = lossless and (keep_form or is_clear or _is_drawing(picture))
    if suits_png and (exact := encode.as_png(reading, picture, png_limit)):
        return exact
    form = "WEBP" if is_clear or keep_form == "WEBP" else "JPEG"
    # JPEG's usual halving of colours would smear coloured text.
    sharp_colours = lossless or _reduces(target)
    return encode.as_lossy(reading, picture, form, sharp_colours=sharp_colours)


def _is_drawing(picture: Image.Image) -> bool:
    """PNG is slow and large on photographs, which have many colours."""
    return picture.width * picture.height < 2_500_000 or bool(picture.getcolors(1 << 16))


def _part(reading: Reading, media_type: str, size: Size, data: bytes) -> Attachment:
    return Attachment(
        "image",
        reading.name,
        media_type,
        size=len(data),
        width=size[0],
        height=size[1],
        options=replace(reading.target.options, fps=None),
    )
