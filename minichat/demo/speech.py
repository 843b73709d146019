"""The speech endpoints. They check the sound, and recognise no words in it."""

import io

from minichat.demo import delivery
from minichat.demo.checks import Invalid, require
from minichat.demo.delivery import Response
from minichat.demo.script import Raw

MINIMAX_PATH, OPENAI_PATH = "/v1/speech_to_text", "/v1/audio/transcriptions"
BYTE_LIMITS = {MINIMAX_PATH: 50 * 1024 * 1024, OPENAI_PATH: 25 * 1024 * 1024}
MOST_SECONDS = 500

_DEMUXERS = "mp3,wav,mov,flac,aac,ogg,aiff"
_CUE_SECONDS = 10


def check(path: str, form: dict[str, bytes]) -> float:
    """Returns how long the sound is."""
    require(form.get("model"), "model is required")
    require(form.get("response_format") == b"srt", "this gateway writes only response_format srt")
    seconds = _seconds(form.get("file", b""))
    require(seconds >= 0.1, "the audio is too short")
    if path == MINIMAX_PATH:
        require(form["model"] == b"asr-1.0", "model must be asr-1.0")
        require(seconds <= MOST_SECONDS, f"the audio is longer than {MOST_SECONDS} seconds")
    return seconds


def scripted(seconds: float) -> Response:
    cues = [
        f"{number}\n{_stamp(start)} --> {_stamp(min(start + _CUE_SECONDS, seconds))}\n"
        f"Scripted line {number}: the demo recognises no speech.\n\n"
        for number, start in enumerate(range(0, round(seconds) or 1, _CUE_SECONDS), 1)
    ]
    return delivery.verbatim(Raw("".join(cues).encode(), content_type="application/x-subrip"))


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return (
        f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02},{milliseconds % 1000:03}"
    )


def _seconds(data: bytes) -> float:
    import av

    allowed = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "none"}
    try:
        with av.open(io.BytesIO(data), "r", container_options=allowed) as container:
            require(container.streams.audio, "file has no audio")
            return (container.duration or 0) / av.time_base
    except (av.FFmpegError, ValueError):
        raise Invalid("file must be mp3, wav, m4a, flac, aac, opus, ogg or aiff") from None
