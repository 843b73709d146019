"""Single frames of a video, by their time, for someone who steps through it."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import av
from PIL import Image

from minichat.attach.kinds import HEAD_BYTES, identify
from minichat.attach.video.decode import SLACK, VideoDecoder, broken, open_video
from minichat.core.work import Work

_DECODE_ON = 2.0  # seconds ahead. Beyond that, a seek is quicker.
_EXACT = 0.3  # seconds before the wanted frame from which none is skipped
_KEPT_PIXELS = 20_000_000  # of decoded frames, which make a step back free


class FrameSeeker:
    """Keeps its decoder where it is, so that the next frame costs only that frame."""

    def __init__(self, decoder: VideoDecoder) -> None:
        self._decoder, self.size = decoder, (decoder.width, decoder.height)
        most = max(_KEPT_PIXELS // (decoder.width * decoder.height), 3)
        self._recent: deque[tuple[float, av.VideoFrame]] = deque(maxlen=min(most, 30))
        self._coming: Iterator[tuple[float, av.VideoFrame]] = iter(())
        self._exact_from = 0.0

    def picture(self, time: float, size: tuple[int, int]) -> Image.Image:
        """The frame that is on screen at a time."""
        with _decoding(self._decoder.name):
            place = self._find(time)
            return self._decoder.picture(self._recent[place][1], *size)

    def neighbour(self, time: float, step: int) -> float:
        """The time of the next frame, or with a step of -1 of the one before."""
        with _decoding(self._decoder.name):
            place = self._find(time)
            if step < 0:
                place = self._find(self._recent[place][0] - 2 * SLACK)
        return self._recent[min(place + (step > 0), len(self._recent) - 1)][0]

    def _find(self, time: float) -> int:
        """Decode up to the frame after a time, and give the place in `_recent` of its own."""
        recent = self._recent
        time = min(max(time, 0), self._decoder.duration) + SLACK
        self._exact_from = time - _EXACT
        if not recent or not recent[0][0] <= time <= recent[-1][0] + _DECODE_ON:
            self._seek(time)
        while recent[-1][0] <= time:
            following = next(self._coming, None)
            if following is None:
                break
            if recent[-1][0] < self._exact_from and following[0] <= time:
                recent.clear()  # frames may have been skipped in between
            recent.append(following)
        return max(sum(shown <= time for shown, _ in recent) - 1, 0)

    def _seek(self, time: float) -> None:
        self._coming = self._decoder.frames(time, self._thinned)
        self._recent.clear()
        self._recent.append(next(self._coming))

    def _thinned(self, packets: Iterable["av.Packet[Any]"]) -> Iterator["av.Packet[Any]"]:
        for packet in packets:
            self._decoder.stream.codec_context.skip_frame = "DEFAULT"
            if self._decoder.time_of(packet) < self._exact_from:
                self._decoder.skip_minor_frames()
            yield packet


@contextmanager
def open_seeker(name: str, file: BinaryIO, work: Work) -> Iterator[FrameSeeker]:
    found = identify(file.read(HEAD_BYTES))
    is_gif = found.container == "GIF"
    if found.kind != "video" and not is_gif:
        raise broken(name)
    with _decoding(name), open_video(name, file, found.container.lower(), work) as decoder:
        yield FrameSeeker(decoder)


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError, ValueError) as error:
        raise broken(name) from error
