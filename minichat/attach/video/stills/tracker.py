"""Choosing the stills of a screen.

The tracker keeps a mask of the ink that is on the screen and not yet sent, and moves the mask with
each scroll. It takes a still at the last moment: just before some of that ink is lost. So typing
and builds, which only add ink, cost nothing until the screen is cleared.

Ink counts only once it has been in two samples running, which anything shown for half a second is.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from PIL import Image, ImageChops

from minichat.attach.video.stills import crops
from minichat.attach.video.stills.mask import Box, Mask
from minichat.attach.video.stills.restless import RestlessPlaces
from minichat.attach.video.stills.sample import (
    CHANGE,
    Sample,
    differing,
    edges_of,
    ink_of,
    line_count,
    strong_edges,
    tall_parts,
    text_of,
    wide_parts,
)
from minichat.attach.video.stills.scrolling import Scroll, find_scrolls
from minichat.attach.video.stills.seen import Likeness, SeenScreens

SAMPLES_PER_SECOND = 4

_RECOLOURED = 40
_CUT = 0.5  # of the ink; when this much goes at once, another screen has come up
_LINES_WITH_LETTERS = 3  # a pointer that jumps over text changes two
_MOSTLY = 0.75
_LARGE_PICTURE = 0.06  # of the frame
_WHOLE_ABOVE = 0.85  # of the frame; a larger crop saves too little


class Shot(NamedTuple):
    """A still that is worth taking."""

    sample: Sample
    box: Box | None  # in pixels of `sample.grey`, or None for the whole frame
    news: int  # pixels of ink that no earlier still has
    came_up: float | None  # when this screen did, where that was a cut


class _Change(NamedTuple):
    """From one sample to the next. What has only moved is neither lost nor new."""

    area: Mask
    lost: Mask  # in the old sample
    new: Mask
    scrolls: list[Scroll]


class Tracker:
    def __init__(self, first: Sample, take: Callable[[Shot], None]) -> None:
        self._take = take
        self._last = first
        self._size, self._unit = first.size, first.unit
        self._empty = Mask(first.size)
        # Pixels are taken over only where they changed, so that a slow fade adds up to a change.
        self._grey = first.grey
        self._beneath = first.grey.copy()  # each place as it was before its last change
        self._edges = first.edges
        self._ink = ink_of(first.edges)
        self._new = self._ink  # it came with the last sample, and may not stay
        self._unsent = self._empty
        self._restless = RestlessPlaces(first.size, first.unit)
        self._seen = SeenScreens()
        self._likeness: Likeness | None = None
        self._came_up: float | None = first.time
        self._last_shot: float | None = None
        self._latest_shots: deque[tuple[Sample, Mask]] = deque(maxlen=4)
        # When a screen came back, and the time of its still.
        self.returns: list[tuple[float, float]] = []

    def see(self, sample: Sample) -> float:
        """Returns the share of the frame that has changed, other than by scrolling."""
        area = differing(self._grey, sample.grey)
        recoloured = self._recoloured(sample, area)
        if not (area or recoloured):
            self._unsent |= self._new
            self._new, self._last = self._empty, sample
            return 0
        grey, edges, ink, faded = self._updated(sample, area or recoloured)
        change = self._compare(sample, area, faded, ink)
        if not change.scrolls:
            change = change._replace(lost=change.lost | recoloured, new=change.new | recoloured)
        is_value = not change.scrolls and self._is_a_value(sample, change)
        if not (change.scrolls or is_value):
            self._restless.note_flicker(sample.time, self._flicker(change.lost))
        self._save_what_goes(change, is_value=is_value)

        new = self._news(sample, change, ink) | recoloured
        if is_value:  # with the words that say what it is
            new |= (new - self._restless.mask).grown(2 * self._unit, self._unit // 3) & ink
        survived = self._new - change.lost.grown(2, 2)
        self._unsent = self._carried(self._unsent | survived, change, ink)
        self._new, self._last = new, sample
        if not change.scrolls:
            self._beneath.paste(self._grey, mask=area.grown(4, 4).image())
        self._grey, self._edges, self._ink = grey, edges, ink
        unexplained = change.lost | change.new
        return 0 if change.scrolls else unexplained.grown(self._unit, self._unit).share

    def finish(self) -> None:
        """The recording has ended, or has turned to a camera."""
        worth = self._worth_a_still(self._unsent, whole_screen=True)
        if worth or self._last_shot is None:
            self._shoot(worth, is_cut=self._came_up is not None)

    def _updated(self, sample: Sample, area: Mask) -> tuple[Image.Image, Image.Image, Mask, Mask]:
        """The new grey, edges and ink, and where an edge has faded.

        Only the rows that changed are looked at, and most changes are a line of typing.
        """
        size, band = self._size, area.rows().padded(0, 4, self._size)
        grey, edges = self._grey.copy(), self._edges.copy()
        grey.paste(sample.grey.crop(band), band, area.band(band).grown(2, 2).image())
        fresh = edges_of(grey.crop(band))
        if band.top:  # its first row has nothing above it, and hasn't changed
            fresh.paste(edges.crop(band._replace(bottom=band.top + 1)))
        faded = Mask.above(ImageChops.subtract(edges.crop(band), fresh), CHANGE)
        edges.paste(fresh, band)
        ink = self._ink - Mask.of_box(size, band) | ink_of(fresh).placed(band.top, size)
        return grey, edges, ink, faded.placed(band.top, size)

    def _recoloured(self, sample: Sample, area: Mask) -> Mask:
        difference = ImageChops.difference(self._last.redness, sample.redness)
        if not any(difference.histogram()[_RECOLOURED + 1 :]):
            return self._empty
        coloured = Mask.above(difference.resize(self._size, Image.Resampling.NEAREST), _RECOLOURED)
        return coloured - area.grown(self._unit, self._unit)

    def _compare(self, sample: Sample, area: Mask, faded: Mask, ink: Mask) -> _Change:
        near = area.grown(1, 1)
        lost = faded & near & self._ink  # ink that grows stronger, as in a fade, is not lost
        new = ink & near
        calm = self._restless.mask
        may_scroll = wide_parts(lost - calm, self._unit) and (new - calm).count > 4 * self._unit**2
        scrolls = find_scrolls(self._last, sample, new - calm) if may_scroll else []
        full = Mask.full(self._size)
        if scrolls:
            # A dim line hardly fades when a bright one pushes it out of the pane.
            pushed_out = area & self._ink & self._last.text
            for right, down, _ in scrolls:
                pushed_out -= area.grown(self._unit, 2).moved(-right, -down)
            lost |= pushed_out
        for right, down, mismatch in scrolls:
            lost -= (full - mismatch).moved(-right, -down)
            new &= mismatch
        return _Change(area, lost, new, scrolls)

    def _flicker(self, lost: Mask) -> Mask:
        """What went after one sample, and any picture that moved."""
        if not lost or self._is_cut(lost):
            return self._empty
        band = lost.rows().padded(0, self._unit, self._size)
        text = text_of(strong_edges(self._edges.crop(band)))
        words = wide_parts(text, 2 * self._unit).placed(band.top, self._size)
        words -= self._new
        return self._empty if _is_mostly(lost, words) else lost - words  # strokes may jut out

    def _save_what_goes(self, change: _Change, *, is_value: bool) -> None:
        is_cut = not change.scrolls and self._is_cut(change.lost)

        def worth_saving() -> Mask:
            going = change.lost & self._unsent
            if change.scrolls:
                if going & self._restless.mask:  # a speaker moves on while the text scrolls
                    going -= self._restless.mask & self._last.photos
                return self._whole_lines(going, change.scrolls, self._last)
            return self._worth_a_still(going, whole_screen=is_cut)

        if worth_saving():
            self._forget_what_was_sent()
            if worth := worth_saving():
                self._shoot(worth, is_cut=is_cut)
        elif is_value and change.lost & self._unsent:
            self._shoot(change.lost, is_cut=False)
        if not change.scrolls and self._is_replacement(change) and self._last_shot is not None:
            self._seen.add(self._last_shot, self._grey, self._unsent | self._new)

    def _forget_what_was_sent(self) -> None:
        """Ink that scrolled away and came back may be in one of the latest stills, elsewhere."""
        unit, now = self._unit, self._last
        for earlier, sent in reversed(self._latest_shots):
            waiting = self._unsent | self._new
            unmoved = Scroll(0, 0, now.unlike(earlier.grey))
            for right, down, mismatch in [unmoved, *find_scrolls(earlier, now, waiting)]:
                # A word with one other letter is news as a whole.
                other = (mismatch | (self._ink - sent.moved(right, down))).shrunk(0, 1) | (
                    mismatch.shrunk(1, 0)
                )
                news = other.grown(unit, unit // 3)
                self._unsent &= news
                self._new &= news

    def _is_cut(self, lost: Mask) -> bool:
        steady = self._ink - self._restless.mask
        return (lost.grown(2, 2) & steady).count > _CUT * steady.count

    def _is_replacement(self, change: _Change) -> bool:
        return bool(wide_parts(change.lost - self._restless.mask, 2 * self._unit))

    def _whole_lines(self, mask: Mask, scrolls: list[Scroll], sample: Sample) -> Mask:
        """Without specks and the pointer. A slow scroll sideways brings only a narrow column."""
        lines = wide_parts(mask, self._unit)
        if any(scroll.right for scroll in scrolls):
            lines |= tall_parts(mask, 3 * self._unit)
        # Lines that differ only in their numbers look like a scroll, and leave single letters.
        letters = (mask - lines.grown(self._unit, 2) - self._restless.mask).grown(1, 0).shrunk(1, 1)
        if letters and line_count(letters := letters & sample.text) >= _LINES_WITH_LETTERS:
            lines |= mask & letters.grown(2, 2)
        return lines

    def _worth_a_still(self, going: Mask, *, whole_screen: bool) -> Mask:
        """Words, or a large picture. In a restless place it takes a whole phrase."""
        calm = going - self._restless.mask
        if not wide_parts(going, self._unit):
            return self._empty
        is_large = calm.grown(self._unit, self._unit).share > _LARGE_PICTURE
        if whole_screen or is_large:
            return wide_parts(calm, self._unit)
        words = wide_parts(calm - self._last.photos, self._unit)
        phrases = going & wide_parts(going.grown(2, 1) & self._last.text, 4 * self._unit)
        return words | phrases

    def _is_a_value(self, sample: Sample, change: _Change) -> bool:
        """Whether single characters were replaced, and nothing else. Typing moves on."""
        lost, new = change.lost - self._restless.mask, change.new - self._restless.mask
        is_in_place = _is_mostly(new, lost.grown(4, 4)) and new.count <= 5 * lost.count
        if not (lost and new and is_in_place) or lost & self._new or self._is_replacement(change):
            return False
        if lost & self._last.photos:
            return False
        box = lost.box()
        if max(box.right - box.left, box.bottom - box.top) <= 2 * self._unit:
            is_pointer = new.count > 3 * lost.count and self._is_uncovered(sample, change, box)
            return not (is_pointer or self._restless.note_tick(sample.time, box))
        if not _is_mostly(lost, self._last.text):
            return False
        if line_count(lost) >= _LINES_WITH_LETTERS:  # as in a column of figures
            return True
        places = [(lost & Mask.of_box(self._size, half)).box() for half in box.halves()]
        if any(self._is_uncovered(sample, change, place) for place in places):
            return False
        are_clocks = [self._restless.note_tick(sample.time, place) for place in places]
        return not all(are_clocks)

    def _is_uncovered(self, sample: Sample, change: _Change, place: Box) -> bool:
        """Whether a place looks again as before its last change, as when the pointer leaves it."""
        changed = change.area & Mask.of_box(self._size, place)
        return _is_mostly(changed, changed - differing(self._beneath, sample.grey))

    def _shoot(self, going: Mask, *, is_cut: bool) -> None:
        """Of the last sample, with all the unsent ink that is near what is going."""
        waiting = self._unsent | self._new
        frame = Box(0, 0, *self._size)
        if self._last_shot is None or not going:
            box = frame
        elif is_cut:
            box = self._ink.box().padded(self._unit, self._unit, self._size)
        else:
            box = crops.around(self._last, going, waiting - self._restless.mask)
        if box.area > _WHOLE_ABOVE * frame.area:
            box = frame
        inside = Mask.of_box(self._size, box)
        if crops.is_a_sliver(self._last, box, waiting & inside):
            self._unsent -= inside
            return
        came_up = self._came_up if is_cut else None
        crop = None if box == frame else box
        self._take(Shot(self._last, crop, (waiting & inside).count, came_up))
        self._unsent -= inside
        self._new -= inside
        self._last_shot = self._last.time
        sent = Mask.full(self._size) - (waiting - inside)
        self._latest_shots.append((self._last, sent))

    def _news(self, sample: Sample, change: _Change, ink: Mask) -> Mask:
        """The ink that has just come, and that no still has."""
        unit = self._unit
        if change.scrolls:
            self._likeness = self._came_up = None
            # A still may have cut this line in two, so all of it is news.
            return self._whole_lines(change.new, change.scrolls, sample).grown(2 * unit, unit) & ink
        is_cut = self._is_cut(change.lost)
        if is_cut:
            self._came_up = sample.time
        if self._is_replacement(change):
            self._likeness = self._seen.most_like(sample.grey, change.new)
        new = change.new.grown(2, 2) & ink
        if not self._likeness:
            return new
        # One other digit makes its whole line news.
        differing_ink = (change.new & self._likeness.news(sample.grey)).shrunk(0, 1)
        new &= differing_ink.grown(6 * unit, unit // 2)
        if is_cut and not wide_parts(new - self._restless.mask, unit):
            self.returns.append((sample.time, self._likeness.time))
        return new

    def _carried(self, mask: Mask, change: _Change, ink: Mask) -> Mask:
        """Where the ink of a mask is in the new sample."""
        if not change.scrolls:
            return mask - (change.area - ink)
        carried = mask - change.area.grown(2, 2)
        blurred = mask.grown(1, 1)  # a scroll is seldom a whole number of these pixels
        for right, down, mismatch in change.scrolls:
            carried |= blurred.moved(right, down) - mismatch.grown(2, 2)
        return carried & ink


def _is_mostly(mask: Mask, within: Mask) -> bool:
    return (mask & within).count >= _MOSTLY * mask.count
