"""Small made-up media for the live checks, converted just as a user's file would be."""

import io
from fractions import Fraction

import av
from msgspec.structs import replace
from PIL import Image

from minichat.attach.prepare import prepare_bytes
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.config.vision import Vision
from minichat.core.parts import Attachment
from minichat.core.work import Work
from minichat.store.blobs import Blobs

SECONDS = 12
TURNS_BLUE_AT = 9
_SIZE = (336, 196)
# With videos this short allowed, the clip goes as two parts, and the change is in the second.
_SPLIT_SECONDS = 17


def red_square(vision: Vision | None, blobs: Blobs) -> Attachment:
    png = io.BytesIO()
    Image.new("RGB", (168, 168), "red").save(png, "PNG")
    return prepare_bytes(
        "square.png", png.getvalue(), Conversion(Target(vision), Room(), blobs, Work())
    )


def red_then_blue(vision: Vision, blobs: Blobs, *, split: bool) -> Attachment:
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
    if split:
        vision = replace(vision, most_seconds=_SPLIT_SECONDS)
    target = Target(vision)
    return prepare_bytes("colours.mp4", file.getvalue(), Conversion(target, Room(), blobs, Work()))
