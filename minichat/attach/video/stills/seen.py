"""Screens that were shown before, so that a slide which returns is not sent again."""

import zlib
from collections import deque
from typing import NamedTuple

from PIL import Image, ImageChops

from minichat.attach.video.stills.mask import Mask
from minichat.attach.video.stills.sample import differing

_MOST_KEPT = 150
_THUMBNAIL_FACTOR = 12
_MOST_COMPARED = 3


class _Screen(NamedTuple):
    time: float  # of the latest still when it was left
    thumbnail: Image.Image
    packed: bytes
    unsent: Mask


class Likeness(NamedTuple):
    """An earlier screen."""

    time: float
    grey: Image.Image
    unsent: Mask

    def news(self, grey: Image.Image) -> Mask:
        """Where a screen has something that the model didn't get with this one."""
        return differing(self.grey, grey).grown(1, 1) | self.unsent


class SeenScreens:
    def __init__(self) -> None:
        self._screens: deque[_Screen] = deque(maxlen=_MOST_KEPT)

    def add(self, time: float, grey: Image.Image, unsent: Mask) -> None:
        thumbnail = grey.reduce(_THUMBNAIL_FACTOR)
        self._screens.append(_Screen(time, thumbnail, zlib.compress(grey.tobytes(), 1), unsent))

    def most_like(self, grey: Image.Image, ink: Mask) -> Likeness | None:
        """The one with most of this ink. A thumbnail hides text, so it only makes a shortlist."""
        thumbnail = grey.reduce(_THUMBNAIL_FACTOR)

        def distance(screen: _Screen) -> int:
            counts = ImageChops.difference(screen.thumbnail, thumbnail).histogram()
            return sum(counts[4:])

        shortlist = [
            Likeness(
                each.time,
                Image.frombytes("L", grey.size, zlib.decompress(each.packed)),
                each.unsent,
            )
            for each in sorted(self._screens, key=distance)[:_MOST_COMPARED]
        ]
        return min(shortlist, key=lambda like: (like.news(grey) & ink).count, default=None)
