"""Finding how parts of the screen have scrolled from one sample to the next.

The frame is cut into strips. Each row of a strip gets a short signature, and rows with the same
signature in both frames vote for the distance between them. The winners are then checked pixel
by pixel, so a wrong vote costs only time.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from PIL import Image

from minichat.attach.video.stills.mask import Mask
from minichat.attach.video.stills.sample import Sample

_STRIPS = 6
_CELLS = 8  # in a signature, which is then one 64-bit number
_COARSE = [level // 8 for level in range(256)]  # so that noise seldom changes a signature
_MOST_TRIED = 3  # in each direction
_LEAST_VOTES = 5
_LEAST_EXPLAINED = 0.12  # of the changed ink that is still unexplained
_WELL_EXPLAINED = 0.8  # of all of it, after which no other scroll is looked for

_Signatures = list[dict[int, int]]  # for each strip, the last row with each signature
_known: WeakKeyDictionary[Sample, dict[bool, _Signatures]] = WeakKeyDictionary()


class Scroll(NamedTuple):
    right: int
    down: int
    mismatch: Mask  # where the new sample isn't the old one, moved


def find_scrolls(old: Sample, new: Sample, changed_ink: Mask) -> list[Scroll]:
    """Panes may scroll apart, so there can be several."""
    scrolls = []
    unexplained = changed_ink
    for right, down in _candidates(old, new):
        scroll = _compare(old, new, right, down)
        rest = unexplained & scroll.mismatch.grown(2, 2)
        if rest.count <= (1 - _LEAST_EXPLAINED) * unexplained.count:
            scrolls.append(scroll)
            unexplained = rest
        if unexplained.count <= (1 - _WELL_EXPLAINED) * changed_ink.count:
            break
    return scrolls


def _candidates(old: Sample, new: Sample) -> Iterator[tuple[int, int]]:
    """In the frame's own pixels."""
    for distance in _likely_distances(old, new, sideways=False):
        yield 0, distance
    for distance in _likely_distances(old, new, sideways=True):
        yield distance, 0


def _likely_distances(old: Sample, new: Sample, *, sideways: bool) -> list[int]:
    votes: Counter[int] = Counter()
    strips = _signatures(old, sideways=sideways), _signatures(new, sideways=sideways)
    for before, after in zip(*strips, strict=True):
        votes.update([after[each] - before[each] for each in before.keys() & after.keys()])
    del votes[0]
    return [distance for distance, count in votes.most_common(_MOST_TRIED) if count >= _LEAST_VOTES]


def _signatures(sample: Sample, *, sideways: bool) -> _Signatures:
    """Of rows, or sideways of columns. Each sample is compared twice, so they are kept."""
    known = _known.setdefault(sample, {})
    if sideways not in known:
        luma, count = sample.luma, _STRIPS * _CELLS
        if sideways:
            cells = luma.reduce((1, max(luma.height // count, 1)))
            cells = cells.transpose(Image.Transpose.TRANSPOSE)
        else:
            cells = luma.reduce((max(luma.width // count, 1), 1))
        data = cells.crop((0, 0, count, cells.height)).point(_COARSE).tobytes()
        numbers = memoryview(data).cast("Q").tolist()
        strips = (numbers[strip::_STRIPS] for strip in range(_STRIPS))
        known[sideways] = [dict(zip(rows, range(len(rows)), strict=True)) for rows in strips]
    return known[sideways]


def _compare(old: Sample, new: Sample, right: int, down: int) -> Scroll:
    mismatch = new.unlike(old.shifted(right, down))
    right, down = round(right / new.factor), round(down / new.factor)
    entered = Mask.full(new.size) - Mask.full(new.size).moved(right, down)
    return Scroll(right, down, mismatch | entered)
