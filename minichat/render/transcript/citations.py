"""The times that a transcript's answers cite, as links into the videos before them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minichat.core.moments import Moment, has_frames, may_cite, video_at
from minichat.core.parts import Attachment
from minichat.render.rows import Row
from minichat.render.selection import Point, Selection
from minichat.render.time_links import links_in
from minichat.render.transcript.branch import TurnGroup
from minichat.render.viewport import Place, Viewport, rows_of


class Link(NamedTuple):
    selection: Selection
    video: Attachment
    moment: Moment


class Citations:
    """For one state of the transcript. It looks for videos only once a time is in view."""

    def __init__(self, viewport: Viewport, messages: Sequence[TurnGroup]) -> None:
        self._viewport = viewport
        self._messages = messages
        self._videos: dict[str, tuple[Attachment, ...]] = {}

    def videos_up_to(self, owner: str) -> tuple[Attachment, ...]:
        """Those of a message, which is named by its first turn, and of all before it."""
        if not self._videos:
            videos: tuple[Attachment, ...] = ()
            for message in self._messages:
                for turn in message:
                    videos += tuple(file for file in turn.attachments if has_frames(file))
                self._videos[message[0].id] = videos
        return self._videos.get(owner, ())

    def in_row(self, place: Place, row: Row) -> Iterator[Link]:
        videos = self.videos_up_to(self._viewport.sections[place.section].owner)
        if not (videos and any("time:" in span.style for span in row.spans)):
            return
        for start, stop, moment in links_in(row, videos):
            video = video_at(videos, moment.start)
            assert video
            yield Link(Selection(Point(place, start), Point(place, stop)), video, moment)

    def all(self) -> Iterator[Link]:
        """In the order of the text. Only blocks that may hold a time are laid out."""
        for section_index, section in enumerate(self._viewport.sections):
            if not (self.videos_up_to(section.owner) and may_cite(section.source)):
                continue
            for block_index, block in enumerate(section.blocks):
                if not may_cite(block.source):
                    continue
                for row_index, row in enumerate(rows_of(block, self._viewport.width)):
                    yield from self.in_row(Place(section_index, block_index, row_index), row)

    def of(self, video: Attachment) -> list[Moment]:
        return list(dict.fromkeys(link.moment for link in self.all() if link.video == video))
