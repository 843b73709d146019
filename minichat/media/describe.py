"""What the user is told about an attachment. Reads no media."""

import math
from collections import Counter

from minichat.config.route import Route
from minichat.config.sight import DEFAULT_FPS, MINIMAX_SIGHT, Sight
from minichat.core.parts import Attachment
from minichat.core.text import clock, one_line, short_cost, short_count, short_size, short_time
from minichat.core.turns import Usage

_ASSUMED_SIZE, _ASSUMED_SECONDS = (1600, 900), 30  # behind a URL
_BYTES_PER_TOKEN = 3.6


def facts(attachment: Attachment) -> list[str]:
    """All that is known of it but its name, such as "1280×720" and "214 KB"."""
    if attachment.skipped is not None:
        return _folder_facts(attachment)
    options, parts, found = attachment.options, attachment.parts, []
    if attachment.width and attachment.height:
        found.append(f"{attachment.width}×{attachment.height}")
    if seconds := sum(part.duration for part in parts):
        found.append(short_time(seconds) if seconds < 60 else clock(round(seconds)))
    others = Counter(part.kind for part in attachment.more)
    if others["image"]:
        images = others["image"] + (attachment.kind == "image")
        found.append(f"{images} image{'s' * (images != 1)}")
    size = short_size(sum(part.size for part in parts))
    found.append(f"{attachment.kind} URL" if attachment.url else size)
    if options.detail not in (None, "default"):
        found.append(f"detail {options.detail}")
    if attachment.kind == "video" and options.fps not in (None, DEFAULT_FPS):
        found.append(f"{options.fps:g} fps")
    if options.max_side:
        found.append(f"max {options.max_side} px")
    if attachment.sound == "unheard":
        found.append("the model won't hear its sound")
    elif attachment.sound == "transcribed":
        found.append("as its transcript" if attachment.kind == "text" else "with its transcript")
    if attachment.changes:
        found.append(one_line(", ".join(attachment.changes), 400))
    return found


def _folder_facts(chip: Attachment) -> list[str]:
    count = len({part.name for part in chip.more})
    phrases = ["1 file" if count == 1 else f"{count:,} files"]
    cut = sum(part.incomplete for part in chip.more)
    if cut:
        phrases.append(f"{cut:,} in part")
    others = 0
    for group in chip.skipped or ():
        if group.cause == "room":
            phrases.append(f"no room for {group.count:,} more")
        elif group.cause == "unreadable":
            phrases.append(f"{group.count:,} can't be read")
        else:
            others += group.count
    return [*phrases, f"{others:,} skipped"] if others else phrases


def describe(attachment: Attachment) -> str:
    """One line, such as "chart.png · 1280×720 · 214 KB"."""
    return " · ".join([one_line(attachment.name, 255), *facts(attachment)])


def price(attachment: Attachment, route: Route) -> str:
    """Its tokens and, where the route has prices, what it costs to send them once."""
    tokens = estimate_tokens(attachment, route.family.sight)
    cost = route.cost(Usage(input=tokens))
    return f"~{short_count(tokens)} tokens" + ("" if cost is None else f" · {short_cost(cost)}")


def estimate_tokens(attachment: Attachment, sight: Sight | None = None) -> int:
    """Of all its parts. An unknown model is taken to see as MiniMax's do."""
    return sum(_part_tokens(part, sight or MINIMAX_SIGHT) for part in attachment.parts)


def _part_tokens(part: Attachment, sight: Sight) -> int:
    if part.kind == "text":
        return math.ceil(part.size / _BYTES_PER_TOKEN)
    size = (part.width, part.height) if part.width and part.height else _ASSUMED_SIZE
    if part.kind == "image":
        return sight.picture_tokens("image", size, part.options)
    return sight.video_tokens(size, part.duration or _ASSUMED_SECONDS, part.options)
