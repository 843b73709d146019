"""What the strict gateway refuses of a sound."""

from minichat.demo.speech import MINIMAX_PATH, OPENAI_PATH, seconds_of
from tests.support.gateway.checks import Invalid, require

BYTE_LIMITS = {MINIMAX_PATH: 50 * 1024 * 1024, OPENAI_PATH: 25 * 1024 * 1024}
MOST_SECONDS = 500


def check(path: str, form: dict[str, bytes]) -> float:
    """Returns how long the sound is."""
    require(form.get("model"), "model is required")
    require(form.get("response_format") == b"srt", "this gateway writes only response_format srt")
    try:
        seconds = seconds_of(form.get("file", b""))
    except ValueError as error:
        raise Invalid(str(error)) from None
    require(seconds >= 0.1, "the audio is too short")
    if path == MINIMAX_PATH:
        require(form["model"] == b"asr-1.0", "model must be asr-1.0")
        require(seconds <= MOST_SECONDS, f"the audio is longer than {MOST_SECONDS} seconds")
    return seconds
