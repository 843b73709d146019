"""The speech endpoints. They measure the sound, and recognise no words in it."""

import io

from minichat.demo import delivery
from minichat.demo.delivery import HttpResponse
from minichat.demo.script import Raw

MINIMAX_PATH = "/v1/speech_to_text"
OPENAI_PATH = "/v1/audio/transcriptions"

_DEMUXERS = "mp3,wav,mov,flac,aac,ogg,aiff"
_CUE_SECONDS = 10


def scripted(seconds: float) -> HttpResponse:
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


def seconds_of(data: bytes) -> float:
    """Raises ValueError for what is no sound."""
    import av

    allowed = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "none"}
    try:
        with av.open(io.BytesIO(data), "r", container_options=allowed) as container:
            has_audio = bool(container.streams.audio)
            seconds = (container.duration or 0) / av.time_base
    except (av.FFmpegError, ValueError):
        raise ValueError("file must be mp3, wav, m4a, flac, aac, opus, ogg or aiff") from None
    if not has_audio:
        raise ValueError("file has no audio")
    return seconds
