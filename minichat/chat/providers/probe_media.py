"""Small made-up media for the live checks, converted just as a user's file would be."""

import io
from fractions import Fraction

import av
from msgspec.structs import replace
from PIL import Image

from minichat.config.sight import Sight
from minichat.core.parts import Attachment
from minichat.media.prepare import prepare_bytes
from minichat.media.reading import Target
from minichat.media.work import Work
from minichat.store.blobs import Blobs

SECONDS, TURNS_BLUE_AT = 12, 9
_SIZE = (336, 196)
# With videos this short allowed, the clip goes as two parts, and the change is in the second.
_SPLIT_AT = {"most_seconds": 17}


def red_square(sight: Sight | None, blobs: Blobs) -> Attachment:
    png = io.BytesIO()
    Image.new("RGB", (168, 168), "red").save(png, "PNG")
    return prepare_bytes("square.png", png.getvalue(), Target(sight), blobs, Work())


def red_then_blue(sight: Sight, blobs: Blobs, split: bool) -> Attachment:
    """One frame a second, which is too few for the server, so it is always converted."""
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as container:
        stream = container.add_stream("libx264", 1, width=_SIZE[0], height=_SIZE[1])
        for second in range(SECONDS):
            image = Image.new("RGB", _SIZE, "red" if second < TURNS_BLUE_AT else "blue")
            frame = av.VideoFrame.from_image(image)  # type: ignore[no-untyped-call, unused-ignore]
            frame.pts, frame.time_base = second, Fraction(1)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    target = Target(replace(sight, **_SPLIT_AT) if split else sight)
    return prepare_bytes("colours.mp4", file.getvalue(), target, blobs, Work())
