"""Pictures for a terminal that draws them itself."""

import io
import zlib
from contextlib import suppress

from PIL import Image, ImageOps

from minichat.attach.image import decode
from minichat.attach.image.decode import Size
from minichat.attach.viewing.opened_files import OpenImage, OpenPdf, OpenVideo
from minichat.core.errors import MinichatError
from minichat.core.parts import Attachment
from minichat.core.work import Work
from minichat.store.blobs import Blobs

_GAP = 4  # pixels between the frames of a strip


def thumbnail(chip: Attachment, box: Size, frames: int, blobs: Blobs, work: Work) -> bytes:
    """A PNG of an image, of some frames of a video or of a PDF's first page, in a box's corner.

    If the file can't be read, the preview in the turn stands in for it.
    """
    try:
        if chip.is_video:
            work.require_worker()
            return png(_strip(chip, box, frames, blobs, work), box)
        if chip.kind == "text":
            work.require_worker()
            with OpenPdf(chip, blobs, work) as pdf:
                return png(pdf.picture(pdf.first, _within(pdf.size(pdf.first), box)), box)
        with OpenImage(chip, blobs, work, use_original=False) as still:
            return png(still.picture(0, _within(still.size(0), box)), box)
    except MinichatError:
        work.check()
    return from_preview(chip, box)


def from_preview(chip: Attachment, box: Size) -> bytes:
    picture = Image.new("RGB", (1, 1), "grey")
    if chip.preview:
        with suppress(ValueError):  # an import may be damaged
            size = chip.preview.width, chip.preview.height
            picture = ImageOps.contain(Image.frombytes("RGB", size, chip.preview.rgb), box)
    return png(picture, box)


def png(picture: Image.Image, box: Size, quick: bool = False) -> bytes:
    """Filled out to whole cells with clear pixels, so that the terminal scales nothing.

    A `quick` one has every pixel but 256 colours, in a fraction of the bytes.
    """
    if picture.size != box:
        picture = picture.convert("RGBA").crop((0, 0, *box))
    if quick:
        picture = picture.quantize(256, Image.Quantize.FASTOCTREE)
    output = io.BytesIO()
    picture.save(output, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
    return output.getvalue()


def _strip(chip: Attachment, box: Size, count: int, blobs: Blobs, work: Work) -> Image.Image:
    strip = Image.new("RGBA", box)
    # A recording's stills may be mere crops, so its own file is better.
    with OpenVideo(chip, blobs, work, use_original=chip.is_recording) as video:
        for number in range(count):
            time = video.first + (video.last - video.first) * (number + 0.5) / count
            size = _within(video.size(time), (max(box[0] // count - _GAP, 1), box[1]))
            strip.paste(video.picture(time, size), ((size[0] + _GAP) * number, 0))
    return strip


def _within(size: Size, box: Size) -> Size:
    return decode.scaled(size, min(box[0] / size[0], box[1] / size[1], 1))
