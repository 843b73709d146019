"""What the user is told about an attachment. Reads no media."""

import math

from minichat.core.parts import Attachment
from minichat.core.text import one_line, short_size, short_time

DEFAULT_FPS = 1.0

# The API reference gives only ranges for an image, and nothing for a video frame. A token for
# each square of 28 pixels, the step of its sizes, lands within them.
_PATCH = 28
_MOST_TOKENS = {"low": 600, "default": 5_000, "high": 15_000}
_USUAL_TOKENS = {"low": 400, "default": 2_000, "high": 5_000}
_ASSUMED_SECONDS = 30  # of a video behind a URL
_BYTES_PER_TOKEN = 3.6


def describe(attachment: Attachment) -> str:
    """One line, such as "chart.png · 1280×720 · 214 KB"."""
    options = attachment.options
    facts = [one_line(attachment.name, 255)]
    if attachment.width and attachment.height:
        facts.append(f"{attachment.width}×{attachment.height}")
    if attachment.duration:
        facts.append(short_time(attachment.duration))
    facts.append(f"{attachment.kind} URL" if attachment.url else short_size(attachment.size))
    if options.detail not in (None, "default"):
        facts.append(f"detail {options.detail}")
    if attachment.kind == "video" and options.fps not in (None, DEFAULT_FPS):
        facts.append(f"{options.fps:g} fps")
    if options.max_side:
        facts.append(f"max {options.max_side} px")
    if attachment.changes:
        facts.append(one_line(", ".join(attachment.changes), 400))
    return " · ".join(facts)


def estimate_tokens(attachment: Attachment) -> int:
    """A rough figure: only the server's usage is exact."""
    if attachment.kind == "text":
        return math.ceil(attachment.size / _BYTES_PER_TOKEN)
    tokens = _picture_tokens(attachment)
    if attachment.kind == "image":
        return tokens
    seconds = attachment.duration or _ASSUMED_SECONDS
    return tokens * max(1, round(seconds * (attachment.options.fps or DEFAULT_FPS)))


def clock(seconds: float) -> str:
    """A time as it is written in a range, such as 1:10 or 0:02.5."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}".removesuffix(".0")


def _picture_tokens(attachment: Attachment) -> int:
    detail, max_side = attachment.options.detail or "default", attachment.options.max_side
    width, height = attachment.width, attachment.height
    if not (width and height):
        usual = _USUAL_TOKENS[detail]
        return min(usual, math.ceil(max_side / _PATCH) ** 2) if max_side else usual
    scale = min(1, max_side / max(width, height)) if max_side else 1
    patches = math.ceil(width * scale / _PATCH) * math.ceil(height * scale / _PATCH)
    return min(patches, _MOST_TOKENS[detail])
