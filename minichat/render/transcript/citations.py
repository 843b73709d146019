"""The times and pages that answers cite, as links into the videos and PDFs before them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minichat.core.moments import Moment, has_frames, may_cite, video_at
from minichat.core.pages import Pdf, Pdfs, may_cite_page, pdf_at
from minichat.core.parts import Attachment
from minichat.render.rows import Row
from minichat.render.selection import Point, Selection
from minichat.render.time_links import links_in, pages_in
from minichat.render.transcript.branch import TurnGroup
from minichat.render.viewport import Place, Viewport, rows_of

_NEAR = 2000  # characters on each side of a cited page, in which its file may be named


class Link(NamedTuple):
    selection: Selection
    file: Attachment
    moment: Moment  # in a PDF, its start is the page


class Citations:
    """For one state of the transcript."""

    def __init__(self, viewport: Viewport, messages: Sequence[TurnGroup]) -> None:
        self._viewport = viewport
        self._messages = messages
        self._videos: dict[str, tuple[Attachment, ...]] = {}
        self._pdfs: dict[str, tuple[Pdf, ...]] = {}

    def videos_up_to(self, owner: str) -> tuple[Attachment, ...]:
        """Those of a message, which is named by its first turn, and of all before it."""
        if not self._videos:
            videos: tuple[Attachment, ...] = ()
            for message in self._messages:
                for turn in message:
                    videos += tuple(file for file in turn.attachments if has_frames(file))
                self._videos[message[0].id] = videos
        return self._videos.get(owner, ())

    def _pdfs_up_to(self, owner: str) -> tuple[Pdf, ...]:
        if not self._pdfs:
            pdfs = Pdfs()
            for message in self._messages:
                for turn in message:
                    pdfs.add(turn)
                self._pdfs[message[0].id] = pdfs.found
        return self._pdfs.get(owner, ())

    def in_row(self, place: Place, row: Row) -> list[Link]:
        owner = self._viewport.sections[place.section].owner
        if not (self.videos_up_to(owner) or self._pdfs_up_to(owner)):
            return []  # this runs for every row of every frame
        links = [*self._times(place, row), *self._pages(place, row)]
        return sorted(links, key=lambda link: link.selection.start.offset)

    def _pages(self, place: Place, row: Row) -> Iterator[Link]:
        for start, stop, page in pages_in(row):
            pdfs = self._pdfs_up_to(self._viewport.sections[place.section].owner)
            if not pdfs:
                return
            above, below = self._around(place)
            before = above + row.text[:start]
            after = row.text[stop:] + row.end + below
            if pdf := pdf_at(pdfs, page, before[-_NEAR:], after[:_NEAR]):
                yield Link(Selection(Point(place, start), Point(place, stop)), pdf, Moment(page))

    def _around(self, place: Place) -> tuple[str, str]:
        """The text of its section above a row, and below it."""
        blocks = self._viewport.sections[place.section].blocks
        texts = [f"{block.source}\n" for block in blocks]
        rows = [row.text + row.end for row in rows_of(blocks[place.block], self._viewport.width)]
        above = [*texts[: place.block], *rows[: place.row]]
        below = [*rows[place.row + 1 :], *texts[place.block + 1 :]]
        return "".join(above), "".join(below)

    def _times(self, place: Place, row: Row) -> Iterator[Link]:
        videos = self.videos_up_to(self._viewport.sections[place.section].owner)
        if not (videos and any("time:" in span.style for span in row.spans)):
            return
        for start, stop, moment in links_in(row, videos):
            video = video_at(videos, moment.start)
            assert video
            yield Link(Selection(Point(place, start), Point(place, stop)), video, moment)

    def all(self) -> Iterator[Link]:
        """In the order of the text. Only blocks that may hold a link are laid out."""
        for section_index, section in enumerate(self._viewport.sections):
            if not self._may_link(section.owner, section.source):
                continue
            for block_index, block in enumerate(section.blocks):
                if not self._may_link(section.owner, block.source):
                    continue
                for row_index, row in enumerate(rows_of(block, self._viewport.width)):
                    yield from self.in_row(Place(section_index, block_index, row_index), row)

    def _may_link(self, owner: str, text: str) -> bool:
        if self.videos_up_to(owner) and may_cite(text):
            return True
        return bool(self._pdfs_up_to(owner)) and may_cite_page(text)

    def of(self, video: Attachment) -> list[Moment]:
        return list(dict.fromkeys(link.moment for link in self.all() if link.file == video))
