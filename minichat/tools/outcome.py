"""What a call gives back, and how large that may be."""

from msgspec import Struct

from minichat.core.errors import MinichatError
from minichat.core.text import well_formed

TEXT_LIMIT = 100_000  # characters in one result
IMAGE_LIMIT = 20_000_000  # bytes in one image
IMAGES_LIMIT = 8  # images in one result


class ToolError(MinichatError):
    """A tool or its server cannot do what was asked.

    Most are for the model, and stay English. One that the user reads is given a `phrase`.
    """


class Outcome(Struct, frozen=True):
    text: str
    failed: bool = False
    images: tuple[bytes, ...] = ()


def bounded(outcome: Outcome) -> Outcome:
    """Make a result fit to send: within the limits, well formed and never empty."""
    text = well_formed(outcome.text[:TEXT_LIMIT])
    images = tuple(image for image in outcome.images if len(image) <= IMAGE_LIMIT)[:IMAGES_LIMIT]
    if not text.strip():
        text = "The tool failed without saying why." if outcome.failed else "(no text)"
    if len(outcome.text) > TEXT_LIMIT:
        text += (
            f"\n[The result was cut at {TEXT_LIMIT:,} of {len(outcome.text):,} characters. "
            "Ask for less to see the rest.]"
        )
    left_out = len(outcome.images) - len(images)
    if left_out:
        text += (
            f"\n[{left_out} of {len(outcome.images)} images left out: a result holds "
            f"{IMAGES_LIMIT} of up to {IMAGE_LIMIT // 10**6} MB each.]"
        )
    return Outcome(text, outcome.failed, images)
