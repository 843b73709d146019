"""Cutting a picture down to the part that its document shows."""

import io
from typing import NamedTuple

from minichat.attach.kinds import identify
from minichat.core.errors import AttachmentError

_SCREEN_DPI = 96


class Crop(NamedTuple):
    """How much is cut from each side. Less than nothing is a margin, which hides nothing."""

    left: float = 0
    top: float = 0
    right: float = 0
    bottom: float = 0
    in_inches: bool = False  # or else as fractions of the whole

    @property
    def cuts(self) -> bool:
        return max(self.left, self.top, self.right, self.bottom) > 0


WHOLE = Crop()


def cropped(name: str, data: bytes, crop: Crop) -> bytes:
    """Empty if it can't be done, so that the whole picture never goes in its place."""
    from minichat.attach.image import decode  # text alone never loads Pillow

    found = identify(data[:100])
    if not found.is_image:
        return b""
    output = io.BytesIO()
    try:
        with decode.decoding(name, found.container):
            image = decode.open_image(io.BytesIO(data), found.container)
            decode.check_size(name, image)
            width, height = image.size
            across, down = width, height
            if crop.in_inches:
                across, down = (dpi or _SCREEN_DPI for dpi in image.info.get("dpi", (0, 0)))
            left, right = (round(max(side, 0) * across) for side in (crop.left, crop.right))
            top, bottom = (round(max(side, 0) * down) for side in (crop.top, crop.bottom))
            shown = image.crop((left, top, width - right, height - bottom))
            if found.container == "JPEG":
                shown.save(output, "JPEG", quality=95)
            else:
                shown.save(output, "PNG", compress_level=3)
    except AttachmentError:
        return b""
    return output.getvalue()
