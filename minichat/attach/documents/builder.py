"""Gathering one document's text and pictures within the room that the request has."""

from collections import defaultdict

from msgspec.structs import replace

from minichat.attach.describe import text_tokens
from minichat.attach.documents.inline_pictures import InlinePictures
from minichat.attach.errors import empty
from minichat.attach.phrases import NO_ROOM, UNREADABLE, runs, with_reason
from minichat.attach.reading import Reading
from minichat.core.errors import AttachmentError
from minichat.core.language import joined, phrase, plural
from minichat.core.parts import Attachment
from minichat.core.text import short_size, well_formed

_MOST_TAGS = 5_000_000
_MOST_MERGED_CELLS = 10_000_000


def check_size(reading: Reading, limit: int, advice: str) -> None:
    if reading.size > limit:
        raise AttachmentError(
            "{name} is larger than {size}. {advice}",
            name=reading.name,
            size=short_size(limit),
            advice=advice,
        )


class DocumentBuilder:
    """Spends the reading's room, and owns the list of what was left out.

    Text comes first: give it to `fit_text` before adding any picture. Those in
    `inline_pictures` wait for `finish`, and are numbered from 1, so add no others beside them.
    """

    def __init__(self, reading: Reading, *, pictures_are_pages: bool = False) -> None:
        self._reading = reading
        self._pictures_are_pages = pictures_are_pages
        self._room = reading.room
        self._full = False
        self._left_out: list[str] = []
        self._hidden: list[str] = []
        self._unsent: dict[str, list[int]] = defaultdict(list)  # picture numbers, by the reason
        self.pictures: dict[int, Attachment] = {}  # by their number in the document
        self.inline_pictures = InlinePictures()
        self.linked_pictures: set[str] = set()  # the addresses of those that are in other files
        self.embedded_objects = 0  # videos, frames and drawings in HTML
        self._merged_cells = 0

    @property
    def sends_hidden(self) -> bool:
        return self._reading.target.with_hidden

    @property
    def has_hidden(self) -> bool:
        return bool(self._hidden)

    def check_tags(self, count: int) -> None:
        if count > _MOST_TAGS:
            raise AttachmentError(
                "{name} is too large or too complex to read. {advice}",
                name=self._reading.name,
                advice=phrase("Export the part that matters as PDF or CSV."),
            )

    def spend_merged_cells(self, count: int) -> None:
        """A few bytes of HTML can span millions of cells, which would all be written out."""
        self._merged_cells += count
        if self._merged_cells > _MOST_MERGED_CELLS:
            raise AttachmentError(
                "{name} has tables that are too large to read. Export them as CSV.",
                name=self._reading.name,
            )

    def leave_out(self, what: str) -> None:
        self._left_out.append(what)

    def hidden(self, what: str) -> bool:
        """Note something that the author hid, such as "2 rows", and say whether to send it.

        `what` reaches the model, so it must give nothing of the hidden content away.
        """
        if what not in self._hidden:
            self._hidden.append(what)
        return self.sends_hidden

    def fit_text(self, text: str) -> str:
        """The text, or as many of its lines as there is room for."""
        if self._room.take_text(text):
            return text
        data = text.encode(errors="replace")
        fitting = len(data) * max(self._room.tokens, 0) // text_tokens(text)
        kept = data[:fitting].decode(errors="ignore")
        lines = kept.rpartition("\n")[0]
        kept = lines if len(lines) > len(kept) // 2 else kept
        self._room.tokens = 0
        percent = max(1, round(100 * (1 - len(kept) / len(text))))
        self.leave_out(
            with_reason(phrase("the last {percent}% of the text", percent=percent), NO_ROOM)
        )
        return kept

    @property
    def has_picture_room(self) -> bool:
        return not self._full and self._room.images > 0

    def add_picture(self, number: int, data: bytes, note: str, to_come: int) -> None:
        """Keep an encoded picture, or record why it can't go."""
        from minichat.attach.image.reader import fit_embedded  # text alone never loads Pillow

        if not self.has_picture_room:
            self.skip_picture(number)
            return
        try:
            fitted = fit_embedded(self._reading, data, self._room.image_share(to_come))
        except AttachmentError:
            self.skip_picture(number, UNREADABLE)
            return
        if self._room.holds(fitted.part):
            self._room.spend(fitted.part)
            self.pictures[number] = fitted.keep(self._reading, note)
        else:
            self._full = True
            self.skip_picture(number)

    def add_pictures(self, pictures: list[tuple[bytes, str]]) -> None:
        """Each comes with where it stands, such as "cell 4", and is numbered from 1."""
        for index, (data, place) in enumerate(pictures):
            self.add_numbered(index + 1, len(pictures), data, place)

    def add_numbered(self, number: int, count: int, data: bytes, place: str) -> None:
        self._reading.work.report(
            phrase("Reading pictures in {name}", name=self._reading.name), number / count
        )
        note = f"picture {number}, {place}" if place else f"picture {number}"
        self.add_picture(number, data, note, count - number + 1)

    def skip_picture(self, number: int, reason: str = NO_ROOM) -> None:
        self._unsent[reason].append(number)

    def finish(self, text: str, changes: list[str], note: str = "") -> list[Attachment]:
        """The text and then the pictures. User and model get the same list of what is missing."""
        self.add_pictures(self.inline_pictures.found)
        left_out = self._all_left_out()
        is_incomplete = bool(left_out)
        hidden = joined(", ", self._hidden)
        has_hidden = bool(hidden) and not self.sends_hidden
        if has_hidden:
            left_out.append(with_reason(hidden, phrase("hidden by its author")))
        elif hidden:
            changes = [phrase("with what its author hid: {hidden}", hidden=hidden), *changes]
        missing = joined("; ", left_out)
        if not (text.strip() or self.pictures):
            if not missing:
                raise empty(self._reading.name)
            raise AttachmentError(
                "{name} has nothing that can be sent. Left out: {missing}. "
                "Export it as PDF, or attach it in a new conversation.",
                name=self._reading.name,
                missing=missing,
            )
        if missing:
            text = f"{text.rstrip()}\n\n[Left out: {missing}]"
            # It comes first, since a long chip is cut.
            changes = [phrase("left out: {missing}", missing=missing), *changes]
        data = well_formed(text).replace("\0", "").strip().encode() or b"[Pictures only]"
        pictures = [self.pictures[number] for number in sorted(self.pictures)]
        first = self._reading.keep_text(data, tuple(changes), note)
        return [replace(first, incomplete=is_incomplete, has_hidden=has_hidden), *pictures]

    def _all_left_out(self) -> list[str]:
        left_out = list(self._left_out)
        if self.linked_pictures:
            count = len(self.linked_pictures)
            left_out.append(plural("{count:,} linked picture", "{count:,} linked pictures", count))
        if self.embedded_objects:
            left_out.append(
                plural(
                    "{count:,} embedded player, frame or drawing",
                    "{count:,} embedded players, frames or drawings",
                    self.embedded_objects,
                )
            )
        for reason, numbers in self._unsent.items():
            left_out.append(with_reason(self._pictures_named(sorted(numbers)), reason))
        return left_out

    def _pictures_named(self, numbers: list[int]) -> str:
        count, listed = len(numbers), runs(numbers)
        if self._pictures_are_pages:
            return plural(
                "the image of page {numbers}", "the image of pages {numbers}", count, numbers=listed
            )
        return plural("picture {numbers}", "pictures {numbers}", count, numbers=listed)
