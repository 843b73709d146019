"""The types, sizes and options of images and videos."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass

from minichat.config.sight import Sight
from minichat.core.parts import Json
from minichat.demo.checks import Invalid, optional, require, required

OPTIONS = frozenset({"detail", "fps", "max_long_side_pixel"})
SIZE_LIMITS = {"image": 10_000_000, "video": 50_000_000}
FRAME_TOKENS = {"low": 400, "default": 1500, "high": 5000}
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


@dataclass(frozen=True)
class Media:
    label: str
    size: int | None  # None behind a public URL, which is never fetched
    tokens: int


def sniff(data: bytes) -> str:
    return next((name for name, magic in MAGIC.items() if re.match(magic, data, re.DOTALL)), "")


def read_media(
    kind: str, source: Json, uploads: Mapping[str, bytes], sight: Sight | None = None
) -> Media:
    """`source` is the object that holds the URL, or the Messages `data`, and the options."""
    tokens = _check_options(kind, source)
    if source.get("type") == "base64":
        media_type, encoded = required(source, "media_type", str), required(source, "data", str)
        return Media(media_type, _check_inline(kind, media_type, encoded), tokens)
    url = required(source, "url", str)
    if head := re.match(r"data:([^;,]*);base64,", url):
        return Media(head[1], _check_inline(kind, head[1], url[head.end() :]), tokens)
    if kind == "video" and url.startswith("mm_file://"):
        file_id = url.removeprefix("mm_file://")
        require(file_id in uploads, f"file {file_id} was not found or has expired")
        return Media("uploaded video", len(uploads[file_id]), tokens)
    require(re.match(r"https?://\S", url), f"{kind} url must be http(s) or a base64 data URL")
    return Media(f"{kind} by URL", None, tokens)


def _check_options(kind: str, source: Json) -> int:
    detail = optional(source, "detail", str) or "default"
    fps = optional(source, "fps", int, float)
    side = optional(source, "max_long_side_pixel", int)
    require(detail in FRAME_TOKENS, "detail must be low, default or high")
    if kind == "image":
        require(fps is None, "fps applies only to video")
        require(side is None or side >= 1, "max_long_side_pixel must be at least 1")
        return FRAME_TOKENS[detail]
    require(fps is None or 0.2 <= fps <= 5, "fps must be in [0.2, 5]")
    require(
        side is None or (150 <= side <= 3584 and side % 28 == 0),
        "max_long_side_pixel of a video must be a multiple of 28 in [150, 3584]",
    )
    return int(FRAME_TOKENS[detail] * 4 * (fps or 1))


def _check_inline(kind: str, media_type: str, encoded: str) -> int:
    supported = media_type in MAGIC and media_type.startswith(kind)
    require(supported, f"{kind} type {media_type} is not supported")
    try:
        data = base64.b64decode(encoded, validate=True)
    except ValueError:
        raise Invalid(f"{kind} data is not valid base64") from None
    require(sniff(data) == media_type, f"{kind} data is not {media_type}")
    require(len(data) <= SIZE_LIMITS[kind], f"{kind} exceeds {SIZE_LIMITS[kind] // 10**6} MB")
    return len(data)
