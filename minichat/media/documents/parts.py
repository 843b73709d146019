"""Gathering one document's text and pictures within the room that the request has."""

import io
from collections import defaultdict

from msgspec.structs import replace

from minichat.core.errors import AttachmentError
from minichat.core.language import joined, phrase, plural
from minichat.core.parts import Attachment
from minichat.core.text import short_size, well_formed
from minichat.media.describe import estimate_tokens
from minichat.media.reading import Reading
from minichat.media.refusals import empty
from minichat.media.wording import NO_ROOM, UNREADABLE, runs, with_reason

PICTURES_LIMIT = 20_000_000  # of one document, so that a 64 MB request has room for more turns
_LEAST_PICTURE_BYTES = 150_000  # below this, small print on a scanned page is lost


def check_size(reading: Reading, limit: int, advice: str) -> None:
    size = reading.file.seek(0, io.SEEK_END)
    reading.file.seek(0)
    if size > limit:
        raise AttachmentError(
            phrase(
                "{name} is larger than {size}. {advice}",
                name=reading.name,
                size=short_size(limit),
                advice=advice,
            )
        )


def text_part(
    reading: Reading, data: bytes, changes: tuple[str, ...], note: str = ""
) -> Attachment:
    part = Attachment("text", reading.name, "text/plain", note=str(note)).with_changes(*changes)
    return reading.keep(part, io.BytesIO(data))


def text_tokens(text: str) -> int:
    return estimate_tokens(Attachment("text", "", size=len(text.encode(errors="replace"))))


class Parts:
    """Owns what is left of the room, and the list of what was left out.

    Text comes first: give it to `fit_text` before adding any picture.
    """

    def __init__(self, reading: Reading, pictures_are_pages: bool = False) -> None:
        self._reading = reading
        self._pictures_are_pages = pictures_are_pages
        self._tokens = reading.target.tokens
        self._bytes = PICTURES_LIMIT
        self._full = False
        self._left_out: list[str] = []
        self._unsent: dict[str, list[int]] = defaultdict(list)  # picture numbers, by the reason
        self.pictures: dict[int, Attachment] = {}  # by their number in the document

    def leave_out(self, what: str) -> None:
        self._left_out.append(what)

    def take(self, text: str) -> bool:
        """Spend room on the text, if all of it fits."""
        tokens = text_tokens(text)
        if tokens > self._tokens:
            return False
        self._tokens -= tokens
        return True

    def fit_text(self, text: str) -> str:
        """The text, or as many of its lines as there is room for."""
        if self.take(text):
            return text
        data = text.encode(errors="replace")
        kept = data[: len(data) * max(self._tokens, 0) // text_tokens(text)].decode(errors="ignore")
        lines = kept.rpartition("\n")[0]
        kept = lines if len(lines) > len(kept) // 2 else kept
        self._tokens = 0
        percent = max(1, round(100 * (1 - len(kept) / len(text))))
        self.leave_out(
            with_reason(phrase("the last {percent}% of the text", percent=percent), NO_ROOM)
        )
        return kept

    @property
    def has_picture_room(self) -> bool:
        return not self._full and len(self.pictures) < self._reading.target.images

    def picture_bytes(self, to_come: int) -> int:
        """An even share of what is left, for the first of this many pictures."""
        to_come = min(to_come, self._reading.target.images - len(self.pictures))
        return max(self._bytes // max(to_come, 1), _LEAST_PICTURE_BYTES)

    def add_picture(self, number: int, data: bytes, note: str, to_come: int) -> None:
        """Keep an encoded picture, or record why it can't go."""
        from minichat.media.image import embedded_part  # text alone never loads Pillow

        reading = self._reading
        if not self.has_picture_room:
            return self.skip_picture(number)
        try:
            part = embedded_part(reading, data, reading.name, note, self.picture_bytes(to_come))
        except AttachmentError:
            return self.skip_picture(number, UNREADABLE)
        tokens = estimate_tokens(part, reading.target.sight)
        if tokens > self._tokens or part.size > self._bytes:
            self._full = True
            return self.skip_picture(number)
        self._tokens -= tokens
        self._bytes -= part.size
        self.pictures[number] = part
        return None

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
        left_out = self._left_out + [
            with_reason(self._pictures_named(sorted(numbers)), reason)
            for reason, numbers in self._unsent.items()
        ]
        missing = joined("; ", left_out)
        if not (text.strip() or self.pictures):
            if not missing:
                raise empty(self._reading.name)
            raise AttachmentError(
                phrase(
                    "{name} has nothing that can be sent. Left out: {missing}. "
                    "Export it as PDF, or attach it in a new conversation.",
                    name=self._reading.name,
                    missing=missing,
                )
            )
        if missing:
            text = f"{text.rstrip()}\n\n[Left out: {missing}]"
            changes = [
                phrase("left out: {missing}", missing=missing),
                *changes,
            ]  # first, since a long chip is cut
        data = well_formed(text).replace("\0", "").strip().encode() or b"[Pictures only]"
        pictures = [self.pictures[number] for number in sorted(self.pictures)]
        first = text_part(self._reading, data, tuple(changes), note)
        return [replace(first, incomplete=bool(missing)), *pictures]

    def _pictures_named(self, numbers: list[int]) -> str:
        count, listed = len(numbers), runs(numbers)
        if self._pictures_are_pages:
            return plural(
                "the image of page {numbers}", "the image of pages {numbers}", count, numbers=listed
            )
        return plural("picture {numbers}", "pictures {numbers}", count, numbers=listed)
