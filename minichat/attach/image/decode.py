"""From an image file to plain pixels, within limits on what is decoded."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from PIL import ExifTags, Image
from PIL.ImageFile import ImageFile

from minichat.attach.errors import broken
from minichat.core.errors import AttachmentError, MinichatError
from minichat.core.language import phrase
from minichat.core.parts import Region
from minichat.core.text import short_size

MAX_FILE_BYTES = 500_000_000
MAX_PIXELS = 120_000_000
MAX_PHOTO_PIXELS = 250_000_000  # phones reach 200 megapixels, as JPEG or HEIC
MAX_SIDE = 65_500  # the most that a JPEG can have

Size = tuple[int, int]

_THUMBNAIL_OR_MASK = 0b101  # of a TIFF's NewSubfileType
_JPEGS = ("JPEG", "MPO")  # Pillow's name for a JPEG with more pictures appended is MPO
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

Image.MAX_IMAGE_PIXELS = MAX_PHOTO_PIXELS
# Notes on odd metadata would be written over the screen.
warnings.filterwarnings("ignore", module=r"PIL\.")


@contextmanager
def decoding(name: str, reader: str) -> Iterator[None]:
    """Turn whatever a decoder raises into an error that names the file."""
    try:
        yield
    except MinichatError:
        raise
    except Image.DecompressionBombError as error:
        raise too_large(phrase("{name} has far too many pixels.", name=name)) from error
    except MemoryError as error:
        raise too_large(phrase("{name} needs more memory than is free.", name=name)) from error
    except Exception as error:  # each decoder has its own errors for a damaged file
        raise broken(name, phrase("{reader} image", reader=reader)) from error


def too_large(cause: str) -> AttachmentError:
    return AttachmentError("{cause} Crop it or scale it down, then attach it again.", cause=cause)


def open_image(file: BinaryIO, reader: str) -> Image.Image:
    """Read the header only."""
    if reader == "HEIF":
        import pillow_heif

        pillow_heif.register_heif_opener()
    elif reader == "TIFF":
        _silence_libtiff()
    return Image.open(file, formats=[reader])


def check_file_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        limit = short_size(MAX_FILE_BYTES)
        raise too_large(phrase("{name} is larger than {size}.", name=name, size=limit))


def is_thumbnail(image: Image.Image) -> bool:
    subfile_type = getattr(image, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0)
    return bool(subfile_type & _THUMBNAIL_OR_MASK)


def check_size(name: str, image: Image.Image) -> None:
    """Refuse an image, or the current page of one, before it is decoded."""
    most = MAX_PHOTO_PIXELS if image.format in (*_JPEGS, "HEIF") else MAX_PIXELS
    if image.width * image.height > most or max(image.size) > MAX_SIDE:
        raise too_large(
            phrase(
                "{name} has too many pixels ({width}×{height}).",
                name=name,
                width=image.width,
                height=image.height,
            )
        )


def turn_of(image: Image.Image) -> Image.Transpose | None:
    """What makes the decoded pixels upright, if they aren't."""
    if image.format == "TIFF":  # Pillow turns these itself
        return None
    with suppress(SyntaxError, ValueError, TypeError):  # damaged EXIF doesn't spoil the picture
        return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return None


def upright_size(image: Image.Image) -> Size:
    sideways = turn_of(image) in (_TURNS[5], _TURNS[6], _TURNS[7], _TURNS[8])
    return (image.height, image.width) if sideways else image.size


def scaled(size: Size, scale: float) -> Size:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resized(image: Image.Image, size: Size) -> Image.Image:
    if size == image.size:
        return image
    return image.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)


def crop(picture: Image.Image, region: Region) -> Image.Image:
    left, top, right, bottom = region
    width, height = picture.size
    return picture.crop(
        (
            left * width // 1000,
            top * height // 1000,
            math.ceil(right * width / 1000),
            math.ceil(bottom * height / 1000),
        )
    )


def decode(image: Image.Image, scale: float = 1) -> Image.Image:
    """Upright pixels at this scale, as L, RGB or RGBA. Their only metadata is a colour profile."""
    turn, size = turn_of(image), scaled(image.size, scale)
    if image.format in _JPEGS:
        image.draft(None, size)  # it still reads every byte, so it finds a cut-off file
    if isinstance(image, ImageFile) and image.format == "HEIF" and scale <= 1 / 4:
        image = _reduced_heif(image, int(1 / (2 * scale)))
    image.load()
    result = resized(_eight_bit(image), size)
    if turn is not None:
        result = result.transpose(turn)
    if result.mode == "RGBA" and result.getchannel("A").getextrema() == (255, 255):
        result = result.convert("RGB")
    if result is image:
        result = image.copy()
    profile = image.info.get("icc_profile")
    applies = image.mode in ("RGB", "RGBA", "P", "L")
    result.info = {"icc_profile": profile} if profile and applies else {}
    return result


def _reduced_heif(image: ImageFile, factor: int) -> Image.Image:
    """Band by band, which saves a second copy of the whole: 500 MB at 200 megapixels."""
    import pillow_heif

    heif = pillow_heif.open_heif(image.fp)
    data, (width, height), rows = memoryview(heif.data), heif.size, 64 * factor
    result = Image.new(heif.mode, (math.ceil(width / factor), math.ceil(height / factor)))
    for top in range(0, height, rows):
        size, start = (width, min(rows, height - top)), top * heif.stride
        band = Image.frombytes(heif.mode, size, data[start:], "raw", heif.mode, heif.stride)
        result.paste(band.reduce(factor), (0, top // factor))
    result.info = image.info
    return result


def _eight_bit(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode == "CMYK" and profile:
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):  # with a bad profile the plain formula will do
            srgb = ImageCms.createProfile("sRGB")
            rgb = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
            image = rgb or image
    if image.mode.startswith(("I", "F")):  # convert() would clip these to white
        image = image.convert("F")
        brightest = image.getextrema()[1]
        assert isinstance(brightest, float)
        image = image.point(lambda value: value * (255 / (brightest or 1))).convert("L")
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _silence_libtiff() -> None:
    """It prints its errors over the screen, and Pillow turns off only its warnings."""
    import ctypes

    with suppress(OSError, AttributeError):  # a statically linked libtiff is out of reach
        linked = ctypes.CDLL(Image.core.__file__)  # type: ignore[attr-defined]
        linked.TIFFSetErrorHandler(None)
