"""A server that refuses a picture doesn't say which. This finds the likely one."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from minichat.config.providers_and_models import family_of
from minichat.config.vision import MINIMAX_VISION, Fault, Picture, Vision
from minichat.core.parts import Attachment
from minichat.core.problems import Culprit, Problem
from minichat.core.turns import Turn
from minichat.wire.errors import WireError

# The server's words for these faults name no picture, so they may mean something else.
_VAGUE: tuple[Fault, ...] = ("too_few_frames", "tiny")
# A refusal that names one of these is about something other than the media.
_EXPLAINED = re.compile(
    r"temperature|top_p|max_\w*tokens|effort|thinking|reasoning|signature|tool|schema|"
    r"(unknown|invalid) model|model.*not (found|exist)",
    re.IGNORECASE,
)


def blame_media(
    error: WireError, branch: Sequence[Turn], left_out: frozenset[str], vision: Vision | None
) -> Problem:
    """The error's problem, as one of `media` if a file of the request may be at fault."""
    sent: dict[str, Attachment] = {}
    accepted: set[str] = set()
    for turn in branch:
        # What one kind of model took says nothing of another.
        alike = turn.origin and family_of(turn.origin.model).vision == vision
        if alike and turn.exchange and turn.status == "complete":
            accepted |= sent.keys() - turn.exchange.recipe.left_out
        for file in turn.attachments:
            if left_out.isdisjoint((turn.id, turn.item(file))):
                sent[turn.item(file)] = file
    new = {key: file for key, file in sent.items() if key not in accepted}
    keys = _holding(new, error.picture)
    if not keys and error.fault not in _VAGUE:
        keys = _holding(sent, error.picture)
    if not keys:
        return _with_new_media(error.problem, new)

    def likelihood(key: str) -> tuple[bool, float]:
        parts = [part for part in sent[key].parts if part.kind == error.picture]
        rules = vision or MINIMAX_VISION
        return max((_breaks_a_rule(part, rules), _nearness(part, error.fault)) for part in parts)

    key = max(reversed(keys), key=likelihood)  # among equals, the newest
    culprit = Culprit(sent[key].name, key=key)
    return replace(error.problem, cause="media", kind=error.picture, items=(culprit,))


def _holding(files: dict[str, Attachment], kind: Picture | None) -> list[str]:
    return [key for key, file in files.items() if any(part.kind == kind for part in file.parts)]


def _with_new_media(problem: Problem, new: dict[str, Attachment]) -> Problem:
    """Some servers refuse media without a word of why. Fewer take videos than take images."""
    is_refusal = problem.cause == "request" and not problem.reason
    is_400 = problem.status in (400, 422) or problem.code == 2013  # MiniMax: invalid params
    keys = _holding(new, "video") or _holding(new, "image")
    if not (is_refusal and is_400 and keys) or _EXPLAINED.search(problem.said):
        return problem
    return replace(problem, items=(Culprit(new[keys[-1]].name, key=keys[-1]),))


def _breaks_a_rule(part: Attachment, vision: Vision) -> bool:
    size = part.width, part.height
    if not all(size):
        return False  # a URL, of which nothing is known
    if part.frames:
        return bool(vision.video_fault(size, part.duration, part.frames, part.options))
    return bool(vision.image_fault(size))


def _nearness(part: Attachment, fault: Fault | None) -> float:
    """Higher for a picture that comes closer to having this fault."""
    short, long = sorted((part.width, part.height))
    match fault:
        case "too_long":
            return part.duration
        case "too_few_frames":
            return -part.frames / (part.duration or 1)
        case "sliver":
            return long / (short or 1)
        case "tiny":
            return 1 / short if short else 0
    return bool(part.url)  # the one kind of picture that we never decoded ourselves
