"""The types, sizes and options of images and videos that the strict gateway refuses."""

import base64
import re
from collections.abc import Mapping

from minichat.config.vision import Fault, Picture, Vision
from minichat.core.params import DETAILS, MediaOptions
from minichat.core.parts import Json
from minichat.demo.media import DATA_URL, UNSEEN_TOKENS, SeenMedia, measure
from tests.support.gateway.checks import Invalid, optional, require, required

OPTIONS = frozenset({"detail", "fps", "max_long_side_pixel"})
SIZE_LIMITS = {"image": 10_000_000, "video": 50_000_000}
MAGIC = {
    "image/jpeg": rb"\xff\xd8\xff",
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "video/mp4": rb"....ftyp(?!qt  )",
    "video/mov": rb"....(ftypqt  |moov|mdat|wide|free)",
    "video/avi": rb"RIFF....AVI ",
    "video/x-matroska": rb"\x1a\x45\xdf\xa3",
}
# The server's words where they are known. For two faults it gives only a number.
_COMPLAINTS: dict[Fault, str] = {
    "too_few_frames": "400",
    "tiny": "410",
    "too_long": "video's duration is bigger than 1800 seconds",
    "sliver": "image's aspect ratio exceeds 200:1",
    "too_many_pixels": "video's total pixels exceed the limit",
}


def sniff(data: bytes) -> str:
    return next((name for name, magic in MAGIC.items() if re.match(magic, data, re.DOTALL)), "")


def read_media(
    kind: str, source: Json, uploads: Mapping[str, bytes], vision: Vision | None = None
) -> SeenMedia:
    """`source` is the object that holds the URL, or the Messages `data`, and the options."""
    picture: Picture = "video" if kind == "video" else "image"
    options = _read_options(picture, source, vision)
    label, data = _content(kind, source, uploads)
    if data is None or vision is None:
        return SeenMedia(label, None if data is None else len(data), UNSEEN_TOKENS[kind])
    try:
        fault, tokens = measure(kind, data, options, vision)
    except ValueError as error:
        raise Invalid(str(error)) from None
    if fault:
        raise Invalid(_COMPLAINTS[fault])
    return SeenMedia(label, len(data), tokens)


def _content(kind: str, source: Json, uploads: Mapping[str, bytes]) -> tuple[str, bytes | None]:
    if source.get("type") == "base64":
        media_type, encoded = required(source, "media_type", str), required(source, "data", str)
        return media_type, _inline(kind, media_type, encoded)
    url = required(source, "url", str)
    if head := DATA_URL.match(url):
        return head[1], _inline(kind, head[1], url[head.end() :])
    if kind == "video" and url.startswith("mm_file://"):
        file_id = url.removeprefix("mm_file://")
        require(file_id in uploads, f"file {file_id} was not found or has expired")
        return "uploaded video", uploads[file_id]
    require(re.match(r"https?://\S", url), f"{kind} url must be http(s) or a base64 data URL")
    return f"{kind} by URL", None


def _read_options(kind: Picture, source: Json, vision: Vision | None) -> MediaOptions:
    detail = optional(source, "detail", str)
    fps = optional(source, "fps", int, float)
    side = optional(source, "max_long_side_pixel", int)
    require(detail in (None, *DETAILS), "detail must be low, default or high")
    require(fps is None or kind == "video", "fps applies only to video")
    require(fps is None or 0.2 <= fps <= 5, "fps must be in [0.2, 5]")
    require(
        not vision or side == vision.side_option(kind, side),
        "max_long_side_pixel must be a multiple of 28, and for a video in [168, 3584]",
    )
    return MediaOptions(detail, fps, side)


def _inline(kind: str, media_type: str, encoded: str) -> bytes:
    supported = media_type in MAGIC and media_type.startswith(kind)
    require(supported, f"{kind} type {media_type} is not supported")
    try:
        data = base64.b64decode(encoded, validate=True)
    except ValueError:
        raise Invalid(f"{kind} data is not valid base64") from None
    require(sniff(data) == media_type, f"{kind} data is not {media_type}")
    require(len(data) <= SIZE_LIMITS[kind], f"{kind} exceeds {SIZE_LIMITS[kind] // 10**6} MB")
    return data
