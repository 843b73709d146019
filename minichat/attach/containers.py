"""Opening the containers of video, sound and subtitles with FFmpeg."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.stream import Stream

MAX_FRAME_PIXELS = 8192 * 8192
# Before 19, PyAV has to be told not to fail on a tag that isn't UTF-8.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
)


def open_container(file: BinaryIO, demuxer: str) -> InputContainer:
    file.seek(0)
    # With the demuxer named and no protocol allowed, no content can lead to another file or a URL.
    container: InputContainer = av.open(
        file,
        "r",
        format=demuxer,
        options={"max_pixels": str(MAX_FRAME_PIXELS)},
        container_options={"protocol_whitelist": "none"},
        buffer_size=1 << 18,
        **_LENIENT_TAGS,
    )
    return container


def packets(container: InputContainer, streams: list[Stream]) -> Iterator["av.Packet[Any]"]:
    # PyAV trips at the very end over a stream that began midway, as one can in FLV and MPEG-TS.
    with suppress(IndexError):
        yield from container.demux(tuple(streams))


def first_tick(stream: Stream) -> int:
    """Where a track begins to play. In a fragmented MP4, what was trimmed away lies before zero."""
    start = stream.start_time or 0
    return max(start, 0) if "mov" in stream.container.format.name else start
