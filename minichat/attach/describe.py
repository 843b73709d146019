"""What the user is told about an attachment. Reads no media."""

import math
import re
from collections import Counter

from minichat.attach.phrases import page_numbers
from minichat.config.route import Route
from minichat.config.vision import DEFAULT_FPS, MINIMAX_VISION, Vision
from minichat.core.language import joined, phrase, plural
from minichat.core.parts import Attachment
from minichat.core.text import clock, one_line, short_cost, short_count, short_size, short_time
from minichat.core.turns import Usage

_ASSUMED_SIZE, _ASSUMED_SECONDS = (1600, 900), 30  # behind a URL
_BYTES_PER_TOKEN = 3.6
_STILL_LABEL_TOKENS = 25  # more than a small crop itself takes
_LONGEST_CHANGES = 400  # characters
_URLS = {"image": phrase("image URL"), "video": phrase("video URL"), "text": phrase("text URL")}
# How the changes begin that lose nothing a user would miss. Any other change is shown on the chip.
_MECHANICS = (
    "converted from", "enlarged from", "fetched from", "last picture held", "metadata removed",
    "padded", "re-encoded", "recompressed from", "reduced from", "repacked as",
    "split into", "trimmed parts removed", "turned upright",
)  # fmt: skip
# In the English of a fact, the signs that the model gets less than the user gave.
_LOSS = re.compile(
    r"left out|lowered|no room|\bhid|\bin part|can't|won't|isn't"
    r"|not transcribed|(frame|thumbnail) only"
)


def brief(attachment: Attachment) -> tuple[list[str], list[str]]:
    """What a chip says: its facts without the mechanics, and apart from them the warnings."""
    changes = [each for each in attachment.worded_changes if not each.startswith(_MECHANICS)]
    found = facts(attachment.with_changes())
    if attachment.skipped is None:  # a folder's facts sum its changes up
        found += changes
    spare = [short_size(sum(part.size for part in attachment.parts))]
    if attachment.duration or any(each.startswith("scaled from") for each in changes):
        spare.append(f"{attachment.width}×{attachment.height}")
    found = [each for each in found if each not in spare] or found
    warnings = [each for each in found if _LOSS.search(each)]
    return [each for each in found if each not in warnings], warnings


def details(attachment: Attachment) -> list[str]:
    """Its facts and each change uncut, with what a recording's facts are too short for."""
    found = facts(attachment.with_changes())
    if attachment.is_recording:
        size = sum(part.size for part in attachment.parts)
        found += [f"{attachment.width}×{attachment.height}", short_size(size)]
        times = dict.fromkeys(clock(int(still.at or 0)) for still in attachment.stills)
        if times:
            found.append(phrase("stills at {times}", times=", ".join(times)))
    return [*found, *attachment.worded_changes]


def facts(attachment: Attachment) -> list[str]:
    """All that is known of it but its name, such as "1280×720" and "214 KB"."""
    if attachment.skipped is not None:
        return _folder_facts(attachment) + _readable(attachment)
    if attachment.is_recording:
        return _recording_facts(attachment)
    options, parts, found = attachment.options, attachment.parts, []
    if attachment.at is not None:
        found.append(clock(attachment.at))
    elif attachment.page:
        found.append(page_numbers([attachment.page]))
    if attachment.width and attachment.height:
        found.append(f"{attachment.width}×{attachment.height}")
    seconds = sum(part.duration for part in parts)
    if seconds:
        found.append(_length(seconds))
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
    return found + _remarks(attachment)


def _recording_facts(chip: Attachment) -> list[str]:
    found = [_length(chip.duration)]
    if chip.stills:
        found.append(plural("{count:,} still", "{count:,} stills", len(chip.stills)))
    clips = sum(part.kind == "video" for part in chip.more)
    if clips:
        found.append(plural("{count} clip", "{count} clips", clips))
    return found + _remarks(chip)


def _length(seconds: float) -> str:
    return short_time(seconds) if seconds < 60 else clock(round(seconds))


def _remarks(attachment: Attachment) -> list[str]:
    found: list[str] = []
    if attachment.sound == "unheard":
        found.append(phrase("the model won't hear its sound"))
    elif attachment.sound == "transcribed" and attachment.is_video:
        found.append(phrase("with its transcript"))
    elif attachment.sound == "transcribed":
        found.append(phrase("as its transcript"))
    if attachment.changes:
        found.append(changes_line(attachment))
    return found + _readable(attachment)


def _readable(chip: Attachment) -> list[str]:
    if all(file.was_sent for file in chip.on_disk):
        return []
    return [phrase("the model can search and read the rest")]


def changes_line(attachment: Attachment) -> str:
    """How it differs from the user's file. A change that must be cut or cleaned stays English."""
    kept, room = [], _LONGEST_CHANGES
    for change in attachment.worded_changes:
        clean = one_line(change, max(room, 1))
        kept.append(change if clean == change else clean)
        room -= len(clean) + 2
        if room < 0:
            break
    return joined(" · ", kept)  # a change may be a list itself


def _folder_facts(chip: Attachment) -> list[str]:
    count = len({part.name for part in chip.more})
    phrases: list[str] = [plural("{count:,} file", "{count:,} files", count)]
    cut = sum(part.incomplete for part in chip.more)
    if cut:
        phrases.append(phrase("{cut:,} in part", cut=cut))
    hiding = sum(part.has_hidden for part in chip.more)
    if hiding:
        phrases.append(phrase("{count:,} without what their authors hid", count=hiding))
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


def about_tokens(tokens: int, *, exact: bool = False) -> str:
    amount = short_count(tokens) if exact else f"~{short_count(tokens)}"
    return plural("{amount} token", "{amount} tokens", tokens, amount=amount)


def context_warning(tokens: int, window: int | None) -> str:
    """For a file that takes a quarter of the context or more."""
    share = tokens / window if window else 0
    if share > 1:
        return phrase("more than your context")
    if 0.45 <= share <= 0.55:
        return phrase("half your context")
    if share >= 0.25:
        return phrase("{share:.0%} of your context", share=share)
    return ""


def price(attachment: Attachment, route: Route) -> str:
    """Its tokens and, where the route has prices, what it costs to send them once."""
    tokens = estimate_tokens(attachment, route.family.vision)
    cost = route.cost(Usage(input=tokens))
    count = about_tokens(tokens)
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
        label = _STILL_LABEL_TOKENS if part.at is not None else 0
        return label + vision.picture_tokens("image", size, part.options)
    return vision.video_tokens(size, part.duration or _ASSUMED_SECONDS, part.options)
