"""Reading a folder's files, as many as the request has room for."""

import os
from collections import Counter
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from minichat.attach.describe import estimate_tokens
from minichat.attach.errors import NoTranscriber
from minichat.attach.folders.find import FolderFile, Skips, find_files
from minichat.attach.folders.listing import folder_chip
from minichat.attach.kinds import HEAD_BYTES, UTF16_BOMS
from minichat.attach.on_disk import disk_file, was_cut
from minichat.attach.reading import Conversion, Reading, read
from minichat.attach.sources.source import Source
from minichat.attach.speech import gps_lines
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.parts import Attachment, DiskFile, SkipCause
from minichat.core.work import Work
from minichat.files.key_material import SEARCHED
from minichat.files.private import is_project_top
from minichat.files.regular import open_regular
from minichat.files.walk import why_private_inside
from minichat.store.blobs import Blobs

# A file is given half of the free context. A folder that then goes whole may take four fifths.
_STRETCH = 1.6
_LEAST_TOKENS = 200  # with less, no document or picture is worth converting
_IMAGES_BESIDE_TEXT = 20  # so that a project's icons don't use up all that a chat may hold
_MOST_ON_DISK = 10_000  # each is stored in the turn
_PRIORITY = {"text": 0, "document": 0, "image": 1, "video": 2, "audio": 2}


def read_folder(source: Source, conversion: Conversion) -> Attachment:
    root, skips = Path(os.path.realpath(source.location)), Skips()
    files = find_files(source, root, skips, conversion.work)
    # Transcribing is paid for, so it must be asked for. src/* and src/** name no file.
    names_files = bool(source.pattern.rpartition("/")[2].strip("*."))
    if not (conversion.target.speech or names_files):
        conversion = conversion.with_target(transcriber=None)
    reader = _FolderReader(root, files, conversion, takes_all_media=bool(source.pattern))
    parts: list[Attachment] = []
    on_disk: list[DiskFile] = []
    label = phrase("Reading {name}", name=source.name)
    for done, file in enumerate(reader.by_priority(files)):
        conversion.work.report(label, done / len(files))
        result = reader.read(file)
        if isinstance(result, Attachment):
            # Hundreds of thumbnails would swell the stored turn.
            parts += (replace(part, name=file.name, more=(), preview=None) for part in result.parts)
        else:
            skips.add(result, file.name)
        if len(on_disk) < _MOST_ON_DISK and (noted := reader.on_disk(file, result)):
            on_disk.append(noted)
    reader.store_texts()
    parts.sort(key=_folder_then_name)
    return folder_chip(source.name, parts, skips.groups(), conversion.blobs, on_disk)


class _FolderReader:
    """Owns the room that is left, and the text that isn't stored yet."""

    def __init__(
        self, root: Path, files: list[FolderFile], conversion: Conversion, *, takes_all_media: bool
    ) -> None:
        self._root = root
        self._room = conversion.room.copy()
        # The progress bar is the folder's, so its files report to nobody.
        self._conversion = replace(conversion, room=self._room, work=Work())
        self._texts = Blobs(root, save=False)  # in memory, to be stored in one transaction
        self._text_hashes: list[str] = []
        self._is_project = any(map(is_project_top, (root, *root.parents)))
        self._to_come = Counter(file.sort for file in files)
        self._media_allowed: dict[str, int] = {}  # how many more, in a folder of mostly text
        media = self._to_come["image"] + self._to_come["video"] + self._to_come["audio"]
        if not takes_all_media and 2 * media < len(files):
            self._media_allowed = {"image": _IMAGES_BESIDE_TEXT, "video": 0, "audio": 0}
        stretched = int(self._room.tokens * _STRETCH)
        if sum(_text_tokens(file) for file in files if file.sort == "text") <= stretched:
            self._room.tokens = stretched

    def by_priority(self, files: list[FolderFile]) -> list[FolderFile]:
        """Who gets room first: text before pictures, and the top of the tree before its depths.

        A text that would take a tenth of the room, such as a lock file, waits for the others.
        """
        large = self._room.tokens // 10

        def priority(file: FolderFile) -> tuple[int, bool, int]:
            is_large = file.sort == "text" and _text_tokens(file) > large
            return _PRIORITY[file.sort], is_large, file.name.count("/")

        return sorted(files, key=priority)

    def read(self, file: FolderFile) -> Attachment | SkipCause:
        has_room = self._has_room(file)
        if why_private_inside(file.entry, self._root, SEARCHED if has_room else 0):
            return "private"
        if not file.size:
            return "empty"
        if self._media_allowed.get(file.sort) == 0:
            return "media"
        path = os.path.realpath(file.entry) if file.entry.is_symlink() else file.entry.path
        try:
            with open_regular(Path(path)) as content:
                if has_room:
                    return self._take(file, content)
                return "binary" if _why_refused(file, content) == "binary" else "room"
        except OSError:
            return "unreadable"
        finally:
            self._to_come[file.sort] -= 1

    def on_disk(self, file: FolderFile, result: Attachment | SkipCause) -> DiskFile | None:
        """For a file that the tools may read, or a PDF that an answer may cite."""
        if isinstance(result, Attachment):
            was_sent = not was_cut(result)
            if was_sent and not file.name.lower().endswith(".pdf"):
                return None
        elif result == "room":
            was_sent = False
        else:
            return None
        if file.sort in ("video", "audio"):
            return None
        noted = disk_file(file.name, Path(file.entry.path))
        return noted and replace(noted, is_source=self._is_project, was_sent=was_sent)

    def store_texts(self) -> None:
        self._conversion.blobs.put_all(map(self._texts.read, self._text_hashes))

    def _has_room(self, file: FolderFile) -> bool:
        room = self._room
        if file.sort == "text":
            return _text_tokens(file) <= room.tokens
        if room.tokens < _LEAST_TOKENS:
            return False
        if file.sort == "image":
            return room.has_image_slot
        return file.sort != "video" or room.videos > 0

    def _take(self, file: FolderFile, content: BinaryIO) -> Attachment | SkipCause:
        try:
            made = read(self._reading(file, content))
        except NoTranscriber:
            return "unreadable" if self._conversion.target.speech else "sound"
        except AttachmentError:
            return _why_refused(file, content)
        is_text = file.sort == "text"
        if is_text and gps_lines.is_in_subtitles(file.name, self._texts.read(made.sha256)):
            return "private"
        was_cut_to_fit = made.incomplete
        if not (was_cut_to_fit or self._room.holds(made)):
            return "room"
        self._room.spend(made)
        self._room.tokens -= _wrapper_tokens(file)
        if file.sort in self._media_allowed:
            self._media_allowed[file.sort] -= 1
        if is_text:
            self._text_hashes += (part.sha256 for part in made.parts)
        return made

    def _reading(self, file: FolderFile, content: BinaryIO) -> Reading:
        """An image or a video gets only its share of the room, since more of them may follow."""
        room, reading = self._room, self._conversion.reading(file.name, content)
        if file.sort == "text":
            reading = replace(reading, blobs=self._texts)
        elif file.sort == "image":
            share = room.image_share(self._to_come["image"])
            reading = reading.with_target(image_bytes=min(share, reading.target.image_bytes))
        elif file.sort == "video":
            sharing = min(self._to_come["video"], room.videos)
            reading = replace(reading, room=room.copy(tokens=room.tokens // sharing))
        # In a project, HTML is source code. Elsewhere it is a saved page.
        return reading.text_as("text") if self._is_project else reading


def _folder_then_name(part: Attachment) -> tuple[str, str]:
    folder, _, name = part.name.rpartition("/")
    return folder, name


def _why_refused(file: FolderFile, content: BinaryIO) -> SkipCause:
    if file.sort != "text":
        return "unreadable"
    content.seek(0)
    head = content.read(HEAD_BYTES)
    if b"\0" in head and not head.startswith(UTF16_BOMS):
        return "binary"
    return "empty" if head.isspace() else "unreadable"


def _text_tokens(file: FolderFile) -> int:
    return estimate_tokens(Attachment("text", "", size=file.size)) + _wrapper_tokens(file)


def _wrapper_tokens(file: FolderFile) -> int:
    return 8 + len(file.name) // 3
