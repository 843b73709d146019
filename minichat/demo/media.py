"""The images and videos of a request: their types, sizes and tokens."""

import base64
import io
import re
from dataclasses import dataclass

from minichat.config.vision import Fault, Vision
from minichat.core.params import MediaOptions
from minichat.core.parts import Json

DATA_URL = re.compile(r"data:([^;,]*);base64,")
UNSEEN_TOKENS = {"image": 1500, "video": 6000}  # behind a URL, or for a model with no known vision


@dataclass(frozen=True)
class SeenMedia:
    label: str
    size: int | None  # None behind a public URL, which is never fetched
    tokens: int


def see_media(kind: str, source: Json, vision: Vision | None) -> SeenMedia:
    """`source` is the object that holds the URL, or the Messages `data`, and the options."""
    if source.get("type") == "base64":
        media_type, encoded = source["media_type"], source["data"]
    elif head := DATA_URL.match(source["url"]):
        media_type, encoded = head[1], source["url"][head.end() :]
    else:
        return SeenMedia(f"{kind} by URL", None, UNSEEN_TOKENS[kind])
    data = base64.b64decode(encoded)
    tokens = UNSEEN_TOKENS[kind]
    if vision:
        options = MediaOptions(
            source.get("detail"), source.get("fps"), source.get("max_long_side_pixel")
        )
        _, tokens = measure(kind, data, options, vision)
    return SeenMedia(media_type, len(data), tokens)


def measure(
    kind: str, data: bytes, options: MediaOptions, vision: Vision
) -> tuple[Fault | None, int]:
    """What a server would find wrong, and the tokens. Raises ValueError if it can't be decoded."""
    if kind == "video":
        return _look_at_video(data, options, vision)
    return _look_at_image(data, options, vision)


def _look_at_image(data: bytes, options: MediaOptions, vision: Vision) -> tuple[Fault | None, int]:
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(data))
        size = image.size
        image.draft(None, (8, 8))
        image.load()
    except (OSError, ValueError, SyntaxError) as error:
        raise ValueError(f"invalid image content: {type(error).__name__}") from None
    return vision.image_fault(size), vision.picture_tokens("image", size, options)


def _look_at_video(data: bytes, options: MediaOptions, vision: Vision) -> tuple[Fault | None, int]:
    import av

    allowed = {"format_whitelist": "mov,avi,matroska", "protocol_whitelist": "none"}
    try:
        with av.open(io.BytesIO(data), "r", container_options=allowed) as container:
            stream = container.streams.video[0]
            first = next(container.decode(stream))
            container.seek(0)
            frames = sum(packet.size > 0 for packet in container.demux(stream))
            seconds = (container.duration or 0) / av.time_base
    except (av.FFmpegError, IndexError, StopIteration, UnicodeDecodeError) as error:
        raise ValueError(f"invalid video content: {type(error).__name__}") from None
    size = first.width, first.height
    fault = vision.video_fault(size, seconds, frames, options)
    return fault, vision.video_tokens(size, seconds, options)
