"""One pass over a recording: the stills of its screens, and the stretches in which it moves."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import av

from minichat.attach.video.decode import VideoDecoder
from minichat.attach.video.sampling import sampled
from minichat.attach.video.stills.sample import Sample, differing
from minichat.attach.video.stills.tracker import SAMPLES_PER_SECOND, Shot, Tracker
from minichat.core.language import phrase
from minichat.core.moments import Span
from minichat.core.work import Work

_DECODED_AHEAD = 4
_KEY_FRAMES_TRIED = 150
_LONGEST_UNSEEN = 12  # seconds between key frames, on average
_LARGE_CHANGE = 0.12  # of the frame; a speaker's inset is smaller, and a video in a page isn't
_CAMERA_CHANGE = 8  # a level that a photo on a slide stays under, and a living face doesn't
_STEADY_SAMPLES = 2 * SAMPLES_PER_SECOND  # a picture that keeps still this long is no camera's
_PAUSE = 3.0  # seconds without motion that don't end a stretch
_SHORTEST_STRETCH = 2.0
_LEAST_MOVING = 0.4  # of the samples of a stretch; a run of slides has far fewer


def shows_a_screen(decoder: VideoDecoder, span: Span, work: Work) -> bool:
    """A quick look, so that a camera's video isn't decoded twice."""
    label = phrase("Reading {name}", name=decoder.name)
    for frame in _glimpses(decoder, span):
        work.report(label, None)
        if Sample(0, frame, *decoder.planes(frame)).is_screen:
            return True
    return False


def _glimpses(decoder: VideoDecoder, span: Span) -> Iterator[av.VideoFrame]:
    """Key frames cost least, but some files have hardly any."""
    count = 0
    for frame in decoder.key_frames(span, _KEY_FRAMES_TRIED):
        count += 1
        yield frame
    start, end = span
    if count < min((end - start) // _LONGEST_UNSEEN, _KEY_FRAMES_TRIED // 2):
        yield from sampled(decoder, start, end, 2 / _LONGEST_UNSEEN)


@contextmanager
def samples_of(decoder: VideoDecoder, span: Span) -> Iterator[Iterator[Sample]]:
    """Another thread decodes the next few meanwhile. It has ended when this block has."""
    coming = _samples(decoder, span)

    def in_order(thread: ThreadPoolExecutor) -> Iterator[Sample]:
        ahead = deque(thread.submit(next, coming, None) for _ in range(_DECODED_AHEAD))
        while sample := ahead.popleft().result():
            ahead.append(thread.submit(next, coming, None))
            yield sample

    with ThreadPoolExecutor(1) as thread:
        yield in_order(thread)


def _samples(decoder: VideoDecoder, span: Span) -> Iterator[Sample]:
    start, end = span
    for number, frame in enumerate(sampled(decoder, start, end, SAMPLES_PER_SECOND)):
        # An earlier frame is still on screen, if there is none in this interval.
        time = max(start + number / SAMPLES_PER_SECOND, decoder.time_of_frame(frame) or 0)
        yield Sample(time, frame, *decoder.planes(frame))


class Watcher:
    """Gives the samples of screens to a `Tracker`, and notes the times of all others."""

    def __init__(self, take: Callable[[Shot], None]) -> None:
        self._take = take
        self._tracker: Tracker | None = None
        self._last: Sample | None = None
        self._on_camera = False
        self._steady = 0  # samples since the last that moved
        self._moving: list[float] = []
        self.returns: list[tuple[float, float]] = []

    def see(self, sample: Sample) -> None:
        last, self._last = self._last, sample
        if last is None or last.size != sample.size:  # as when a shared window is resized
            self.finish()
            self._on_camera = not sample.is_screen
        elif self._on_camera:
            self._see_camera(last, sample)
        if self._on_camera:
            return
        if not self._tracker:
            self._tracker = Tracker(sample, self._take)
            return
        changed = self._tracker.see(sample)
        if changed > _LARGE_CHANGE:
            self._moving.append(sample.time)
            self._on_camera, self._steady = not sample.is_screen, 0

    def finish(self) -> None:
        if self._tracker:
            if not self._on_camera:
                self._tracker.finish()
            self.returns += self._tracker.returns
            self._tracker = None

    def stretches(self, span: Span) -> list[Span]:
        """Where the picture kept moving, in whole seconds from the start of the span."""
        runs: list[list[float]] = []
        for time in self._moving:
            if runs and time - runs[-1][-1] <= _PAUSE:
                runs[-1].append(time)
            else:
                runs.append([time])
        start, end = span
        found = []
        for run in runs:
            seconds = run[-1] - run[0]
            is_busy = len(run) >= _LEAST_MOVING * SAMPLES_PER_SECOND * seconds
            if seconds >= _SHORTEST_STRETCH and is_busy:
                first = start + math.floor(run[0] - start)
                found.append((first, min(start + math.ceil(run[-1] - start), end)))
        return found

    def _see_camera(self, last: Sample, sample: Sample) -> None:
        moved = differing(last.grey, sample.grey, _CAMERA_CHANGE)
        if moved.count > sample.unit**2:
            self._steady = 0
            self._moving.append(sample.time)
        else:
            self._steady += 1
        may_have_cut = moved.share > _LARGE_CHANGE or len(self._moving) % SAMPLES_PER_SECOND == 0
        if self._steady >= _STEADY_SAMPLES or (may_have_cut and sample.is_screen):
            self._on_camera = False
