"""Images: sent as they are when the API takes them, else converted and scaled until it does."""

import io
import math
import warnings
from contextlib import suppress
from typing import BinaryIO

from msgspec.structs import replace
from PIL import ExifTags, Image, ImageOps

from minichat.core.errors import AttachmentError, MinichatError
from minichat.core.parts import Attachment
from minichat.core.text import short_size
from minichat.media.formats import HEAD_BYTES, Format, identify
from minichat.media.location import without_location, xmp_has_location
from minichat.media.preview import MAX_WIDTH, preview
from minichat.media.reading import Reading
from minichat.media.work import Work

MAX_PIXELS = 120_000_000
MAX_JPEG_PIXELS = 250_000_000  # phones reach 200 megapixels, and a JPEG can be decoded smaller
MAX_SIDE = 65_500  # the most that a JPEG can have
MAX_FILE_BYTES = 500_000_000
MIN_LONG_SIDE = 512

_CONVERTED_PIXELS = 25_000_000  # twice what the model looks at with detail high
_WEBP_MAX_SIDE = 16_383
_LOSSLESS = {"PNG", "GIF", "BMP", "TIFF"}

Image.MAX_IMAGE_PIXELS = MAX_JPEG_PIXELS
# Notes on odd metadata would be written over the screen.
warnings.filterwarnings("ignore", module=r"PIL\.")


def read_image(reading: Reading) -> list[Attachment]:
    target = reading.target
    part, content = _fit(
        reading.name, reading.file, reading.format, target.image_bytes, reading.work
    )
    return [reading.keep(replace(part, options=replace(target.options, fps=None)), content)]


def picture_part(
    reading: Reading,
    picture: Image.Image,
    name: str,
    note: str = "",
    limit: int | None = None,
    with_preview: bool = False,
) -> Attachment:
    """Store pixels, such as a rendered page, as a part of at most `limit` bytes."""
    data = _encode(_eight_bit(picture.copy()), "PNG", compress_level=1)
    return replace(embedded_part(reading, data, name, note, limit, with_preview), changes=())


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
        raise AttachmentError(f"{name} is in a form that can't be read. Export it as PNG.")
    target = reading.target
    limit = target.image_bytes if limit is None else min(limit, target.image_bytes)
    part, content = _fit(name, io.BytesIO(data), found, limit, reading.work)
    options = replace(target.options, fps=None)
    shown = part.preview if with_preview else None
    return reading.keep(replace(part, note=note, options=options, preview=shown), content)


def _fit(
    name: str, file: BinaryIO, found: Format, limit: int, work: Work
) -> tuple[Attachment, BinaryIO]:
    size = file.seek(0, io.SEEK_END)
    if size > MAX_FILE_BYTES:
        raise _too_large(name, f"is larger than {short_size(MAX_FILE_BYTES)}")
    try:
        image = _open(name, file, found.reader)
        if found.media_type and size <= limit and image.mode != "CMYK":
            attachment, data = _unconverted(name, file, image, found)
            if len(data) <= limit:
                return attachment, io.BytesIO(data)
            image = _open(name, file, found.reader)
        return _converted(name, image, found, size, limit, work)
    except MinichatError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(name, "has far too many pixels") from error
    except Exception as error:  # each decoder has its own errors for a damaged file
        raise AttachmentError(
            f"{name} is a broken or incomplete {found.reader} image. Download or export it again."
        ) from error


def _open(name: str, file: BinaryIO, reader: str) -> Image.Image:
    if reader == "HEIF":
        import pillow_heif

        pillow_heif.register_heif_opener()
    elif reader == "TIFF":
        _silence_libtiff()
    image = Image.open(file, formats=[reader])
    most = MAX_JPEG_PIXELS if reader == "JPEG" else MAX_PIXELS
    if image.width * image.height > most or max(image.size) > MAX_SIDE:
        raise _too_large(name, f"has too many pixels ({image.width}×{image.height})")
    return image


def _silence_libtiff() -> None:
    """It prints its errors over the screen, and Pillow turns off only its warnings."""
    import ctypes

    with suppress(OSError, AttributeError):  # a statically linked libtiff is out of reach
        linked = ctypes.CDLL(Image.core.__file__)  # type: ignore[attr-defined]
        linked.TIFFSetErrorHandler(None)


def _too_large(name: str, cause: str) -> AttachmentError:
    return AttachmentError(f"{name} {cause}. Crop it or scale it down, then attach it again.")


def _unconverted(
    name: str, file: BinaryIO, image: Image.Image, found: Format
) -> tuple[Attachment, bytes]:
    # Decoding at an eighth of the size still reads every byte, so it finds a cut-off file.
    upright, (width, height) = _decode(image, min(1, MAX_WIDTH / max(image.size)))
    file.seek(0)
    original = file.read()
    data = without_location(original, found.reader)
    attachment = Attachment(
        "image",
        name,
        found.media_type,
        width=width,
        height=height,
        changes=() if data == original else ("location removed",),
        preview=preview([upright]),
    )
    return attachment, data


def _converted(
    name: str, image: Image.Image, found: Format, size: int, limit: int, work: Work
) -> tuple[Attachment, BinaryIO]:
    work.report(f"Converting {name}", None)
    original_form = "CMYK" if image.mode == "CMYK" else found.reader.replace("HEIF", "HEIC")
    notes = ["location removed"] if _has_location(image) else []
    if found.reader != "JPEG" and getattr(image, "is_animated", False):
        notes.append("first page only" if found.reader == "TIFF" else "first frame only")
    upright, (width, height) = _decode(image, _scale_for_conversion(image))
    result, form, data = _compress(name, upright, found.reader in _LOSSLESS, limit, work)

    changes = [f"converted from {original_form}"] if form != original_form else []
    if result.size != (width, height):
        changes.append(f"scaled from {width}×{height}")
    attachment = Attachment(
        "image",
        name,
        f"image/{form.lower()}",
        width=result.width,
        height=result.height,
        changes=(*(changes or [f"shrunk from {short_size(size)}"]), *notes),
        preview=preview([result]),
    )
    return attachment, io.BytesIO(data)


def _has_location(image: Image.Image) -> bool:
    with suppress(SyntaxError, ValueError):  # damaged EXIF
        if ExifTags.GPS.GPSLatitude in image.getexif().get_ifd(ExifTags.IFD.GPSInfo):
            return True
    xmp = image.info.get("xmp")
    return isinstance(xmp, bytes) and xmp_has_location(xmp)


def _scale_for_conversion(image: Image.Image) -> float:
    return min(1, math.sqrt(_CONVERTED_PIXELS / (image.width * image.height)))


def _scaled_size(image: Image.Image, scale: float) -> tuple[int, int]:
    return max(1, round(image.width * scale)), max(1, round(image.height * scale))


def _decode(image: Image.Image, scale: float) -> tuple[Image.Image, tuple[int, int]]:
    """Upright pixels, at no less than this scale, and the upright size of the whole."""
    size = image.size
    if image.format in ("JPEG", "MPO"):
        image.draft(None, _scaled_size(image, scale))
    image.load()
    if image.format not in ("JPEG", "MPO"):
        size = image.size  # TIFF turns itself as it loads
    with suppress(SyntaxError, ValueError, TypeError):  # damaged EXIF doesn't spoil the picture
        if image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
            size = size[1], size[0]
        ImageOps.exif_transpose(image, in_place=True)
    return _eight_bit(image), size


def _eight_bit(image: Image.Image) -> Image.Image:
    """As L, RGB or RGBA, with no metadata but a colour profile that still applies."""
    profile = image.info.get("icc_profile")
    keeps_profile = image.mode in ("RGB", "RGBA", "P", "L")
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
    if image.mode != mode:
        image = image.convert(mode)
    image.info = {"icc_profile": profile} if profile and keeps_profile else {}
    return image


def _compress(
    name: str, image: Image.Image, lossless: bool, limit: int, work: Work
) -> tuple[Image.Image, str, bytes]:
    """Give up exact colours before pixels: small text survives JPEG better than scaling."""
    if image.mode == "RGBA" and image.getchannel("A").getextrema() == (255, 255):
        image = image.convert("RGB")
    form = "WEBP" if image.mode == "RGBA" else "JPEG"
    scale = _scale_for_conversion(image)
    # PNG is slow and large on photographs, which have many colours.
    is_drawing = image.width * image.height < 2_500_000 or image.getcolors(1 << 16)
    if lossless and is_drawing and len(data := _encode(image, "PNG")) <= limit:
        return image, "PNG", data
    if form == "WEBP":
        scale = min(scale, _WEBP_MAX_SIDE / max(image.size))
    smallest = min(scale, MIN_LONG_SIDE / max(image.size))
    quality = 90
    while True:
        work.report(f"Converting {name}", None)
        result = image.resize(_scaled_size(image, scale), Image.Resampling.LANCZOS, None, 2)
        data = _encode(result, form, quality=quality, subsampling=0 if lossless else 2, method=2)
        if len(data) <= limit:
            return result, form, data
        if quality > 75:
            quality = 75
        elif scale > smallest:
            scale = max(smallest, scale * 0.95 * math.sqrt(max(limit, 0) / len(data)))
        else:
            raise AttachmentError(
                f"{name} would be unreadable at {short_size(limit)}. Crop it, or leave it out."
            )


def _encode(image: Image.Image, form: str, **settings: int) -> bytes:
    output = io.BytesIO()
    image.save(output, form, icc_profile=image.info.get("icc_profile"), **settings)
    return output.getvalue()
