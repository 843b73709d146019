"""The few pixels of an image or a video that are kept in the turn."""

from collections.abc import Sequence

from PIL import Image

from minichat.core.parts import Preview

MAX_WIDTH, MAX_HEIGHT = 96, 16
_BACKDROP = (128, 128, 128)  # shows both black and white line art on a clear ground
_GAP = (24, 24, 24)


def preview(frames: Sequence[Image.Image]) -> Preview:
    """One picture, or several side by side with a gap of one pixel."""
    room = (MAX_WIDTH + 1) // len(frames) - 1
    scale = min(room / frames[0].width, MAX_HEIGHT / frames[0].height, 1)
    width, height = (max(1, round(side * scale)) for side in frames[0].size)
    strip = Image.new("RGB", ((width + 1) * len(frames) - 1, height), _GAP)
    for index, frame in enumerate(frames):
        small = frame.resize((width, height), Image.Resampling.BOX).convert("RGBA")
        tile = Image.alpha_composite(Image.new("RGBA", small.size, _BACKDROP), small)
        strip.paste(tile, ((width + 1) * index, 0))
    return Preview(strip.width, strip.height, strip.tobytes())
