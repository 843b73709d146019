"""What the user is told about an attachment. Reads no media."""

import math
from collections import Counter

from minichat.config.route import Route
from minichat.config.vision import DEFAULT_FPS, MINIMAX_VISION, Vision
from minichat.core.language import joined, phrase, plural
from minichat.core.parts import Attachment
from minichat.core.text import clock, one_line, short_cost, short_count, short_size, short_time
from minichat.core.turns import Usage

_ASSUMED_SIZE, _ASSUMED_SECONDS = (1600, 900), 30  # behind a URL
_BYTES_PER_TOKEN = 3.6
_LONGEST_CHANGES = 400  # characters
_URLS = {"image": phrase("image URL"), "video": phrase("video URL"), "text": phrase("text URL")}


def facts(attachment: Attachment) -> list[str]:
    """All that is known of it but its name, such as "1280×720" and "214 KB"."""
    if attachment.skipped is not None:
        return _folder_facts(attachment)
    options, parts, found = attachment.options, attachment.parts, []
    if attachment.width and attachment.height:
        found.append(f"{attachment.width}×{attachment.height}")
    seconds = sum(part.duration for part in parts)
    if seconds:
        found.append(short_time(seconds) if seconds < 60 else clock(round(seconds)))
    others = Counter(part.kind for part in attachment.more)
    if others["image"]:
        images = others["image"] + (attachment.kind == "image")
        found.append(plural("{count} image", "{count} images", images))
    size = short_size(sum(part.size for part in parts))
    found.append(_URLS[attachment.kind] if attachment.url else size)
    if options.detail not in (None, "default"):
        found.append(phrase("detail {detail}", detail=options.detail))
    if attachment.kind == "video" and options.fps not in (None, DEFAULT_FPS):
        found.append(f"{options.fps:g} fps")
    if options.max_side:
        found.append(phrase("max {side} px", side=options.max_side))
    if attachment.sound == "unheard":
        found.append(phrase("the model won't hear its sound"))
    elif attachment.sound == "transcribed":
        found.append(
            phrase("as its transcript")
            if attachment.kind == "text"
            else phrase("with its transcript")
        )
    if attachment.changes:
        found.append(changes_line(attachment))
    return found


def changes_line(attachment: Attachment) -> str:
    """How it differs from the user's file. A change that must be cut or cleaned stays English."""
    kept, room = [], _LONGEST_CHANGES
    for change in attachment.worded_changes:
        clean = one_line(change, max(room, 1))
        kept.append(change if clean == change else clean)
        room -= len(clean) + 2
        if room < 0:
            break
    return joined(", ", kept)


def _folder_facts(chip: Attachment) -> list[str]:
    count = len({part.name for part in chip.more})
    phrases: list[str] = [plural("{count:,} file", "{count:,} files", count)]
    cut = sum(part.incomplete for part in chip.more)
    if cut:
        phrases.append(phrase("{cut:,} in part", cut=cut))
    others = 0
    for group in chip.skipped or ():
        if group.cause == "room":
            phrases.append(phrase("no room for {count:,} more", count=group.count))
        elif group.cause == "unreadable":
            phrases.append(phrase("{count:,} can't be read", count=group.count))
        else:
            others += group.count
    return [*phrases, phrase("{others:,} skipped", others=others)] if others else phrases


def describe(attachment: Attachment) -> str:
    """One line, such as "chart.png · 1280×720 · 214 KB"."""
    return joined(" · ", [one_line(attachment.name, 255), *facts(attachment)])


def price(attachment: Attachment, route: Route) -> str:
    """Its tokens and, where the route has prices, what it costs to send them once."""
    tokens = estimate_tokens(attachment, route.family.vision)
    cost = route.cost(Usage(input=tokens))
    count = phrase("~{tokens} tokens", tokens=short_count(tokens))
    return count if cost is None else joined(" · ", [count, short_cost(cost)])


def estimate_tokens(attachment: Attachment, vision: Vision | None = None) -> int:
    """Of all its parts. An unknown model is taken to see as MiniMax's do."""
    return sum(_part_tokens(part, vision or MINIMAX_VISION) for part in attachment.parts)


def text_tokens(text: str) -> int:
    """As it would be estimated in an attachment."""
    return math.ceil(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)


def _part_tokens(part: Attachment, vision: Vision) -> int:
    if part.kind == "text":
        return math.ceil(part.size / _BYTES_PER_TOKEN)
    size = (part.width, part.height) if part.width and part.height else _ASSUMED_SIZE
    if part.kind == "image":
        return vision.picture_tokens("image", size, part.options)
    return vision.video_tokens(size, part.duration or _ASSUMED_SECONDS, part.options)
