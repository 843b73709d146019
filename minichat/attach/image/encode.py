"""From pixels to an image file that the server takes, within a number of bytes."""

import io
import math
from typing import NamedTuple

from PIL import Image

from minichat.attach.image.decode import Size, resized, scaled
from minichat.attach.reading import Reading
from minichat.config.vision import Vision
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.text import short_size

MIN_LONG_SIDE = 512

_WEBP_MAX_SIDE = 16_383
_MOST_ENLARGED_SIDE = 256  # a longer strip is padded, which costs fewer tokens
_PADDING = "grey"  # unlike white or black, seldom taken for part of the picture


class EncodedImage(NamedTuple):
    picture: Image.Image
    form: str
    data: bytes
    unmended: Size  # before it was enlarged or padded
    mending: str  # says how, if it was


def as_png(reading: Reading, picture: Image.Image, limit: int) -> EncodedImage | None:
    """With every pixel exact, if that fits."""
    result = _encode(picture, reading.target.vision, "PNG")
    return result if len(result.data) <= limit else None


def as_lossy(
    reading: Reading, picture: Image.Image, form: str, *, sharp_colours: bool
) -> EncodedImage:
    """As JPEG or WEBP. Quality goes before pixels: small text survives that better than scaling."""
    limit = reading.target.image_bytes
    scale = min(1, _WEBP_MAX_SIDE / max(picture.size)) if form == "WEBP" else 1
    smallest = min(scale, MIN_LONG_SIDE / max(picture.size))
    settings = {"quality": 90, "subsampling": 0 if sharp_colours else 2, "method": 2}
    while True:
        reading.work.report(phrase("Converting {name}", name=reading.name), None)
        smaller = resized(picture, scaled(picture.size, scale))
        result = _encode(smaller, reading.target.vision, form, **settings)
        if len(result.data) <= limit:
            return result
        if settings["quality"] > 75:
            settings["quality"] = 75
        elif scale > smallest:
            scale = max(smallest, scale * 0.95 * math.sqrt(max(limit, 0) / len(result.data)))
        else:
            raise AttachmentError(
                "{name} would be unreadable at {size}. Crop it, or leave it out.",
                name=reading.name,
                size=short_size(limit),
            )


def _encode(
    picture: Image.Image, vision: Vision | None, form: str, **settings: int
) -> EncodedImage:
    mended, mending = _mended(picture, vision)
    output = io.BytesIO()
    mended.save(output, form, icc_profile=picture.info.get("icc_profile"), **settings)
    return EncodedImage(mended, form, output.getvalue(), picture.size, mending)


def _mended(picture: Image.Image, vision: Vision | None) -> tuple[Image.Image, str]:
    """Neither tiny nor a sliver, with nothing cropped or stretched."""
    if not vision or not vision.image_fault(picture.size):
        return picture, ""
    width, height = picture.size
    larger = scaled(picture.size, math.ceil(vision.least_pixels / min(picture.size)))
    if max(larger) <= _MOST_ENLARGED_SIDE and not vision.image_fault(larger):
        enlarged = picture.resize(larger, Image.Resampling.NEAREST)
        return enlarged, phrase("enlarged from {width}×{height}", width=width, height=height)
    canvas = Image.new(picture.mode, vision.safe_size(picture.size), _PADDING)
    canvas.paste(picture)
    return canvas, phrase("padded from {width}×{height}", width=width, height=height)
