"""Reading a folder's files, as many as the request has room for."""

import os
from collections import Counter
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.parts import Attachment, SkipCause
from minichat.files.key_material import SEARCHED
from minichat.files.private import is_project_top
from minichat.files.regular import open_regular
from minichat.files.walk import why_private_inside
from minichat.media import formats
from minichat.media.describe import estimate_tokens
from minichat.media.folders.gathering import File, Skips, gather
from minichat.media.folders.listing import folder_chip
from minichat.media.readers import prepare_file
from minichat.media.reading import Target
from minichat.media.refusals import NoTranscriber
from minichat.media.source import Source
from minichat.media.speech import positions
from minichat.media.work import Work
from minichat.store.blobs import Blobs

# A file is given half of the free context. A folder that then goes whole may take four fifths.
_STRETCH = 1.6
_MEDIA_BYTES = 36_000_000  # as base64, three quarters of a request
_LEAST_IMAGE_BYTES = 150_000
_LEAST_TOKENS = 200  # with less, no document or picture is worth converting
_IMAGES_BESIDE_TEXT = 20  # so that a project's icons don't use up all that a chat may hold
_TURN = {"text": 0, "document": 0, "image": 1, "video": 2, "audio": 2}


def read_folder(source: Source, target: Target, blobs: Blobs, work: Work) -> Attachment:
    root, skips = Path(os.path.realpath(source.location)), Skips()
    files = gather(source.name, root, source.pattern, source.prefix, skips, work)
    # Transcribing is paid for, so it must be asked for. src/* and src/** name no file.
    names_files = bool(source.pattern.rpartition("/")[2].strip("*."))
    if not (target.speech or names_files):
        target = replace(target, transcriber=None)
    reader = _Reader(root, files, target, blobs, work, takes_all_media=bool(source.pattern))
    parts: list[Attachment] = []
    label = phrase("Reading {name}", name=source.name)
    for done, file in enumerate(reader.in_turn(files)):
        work.report(label, done / len(files))
        result = reader.read(file)
        if isinstance(result, Attachment):
            parts += (_as_part(part, file.name) for part in result.parts)
        else:
            skips.add(result, file.name)
    reader.store()
    parts.sort(key=lambda part: part.name.rpartition("/")[::2])
    return folder_chip(source.name, parts, skips.groups(), blobs)


class _Reader:
    """Owns the room that is left, and the text that isn't stored yet."""

    def __init__(
        self,
        root: Path,
        files: list[File],
        target: Target,
        blobs: Blobs,
        work: Work,
        takes_all_media: bool,
    ) -> None:
        self._root, self._blobs, self._work = root, blobs, _Quiet(work)
        self._staged = Blobs(root, save=False)  # in memory
        self._staged_hashes: list[str] = []
        self._bytes = _MEDIA_BYTES
        # In a project, HTML is source code. Elsewhere it is a saved page.
        self._as_page = False if any(map(is_project_top, (root, *root.parents))) else None
        sorts = Counter(file.sort for file in files)
        self._to_come = sorts
        self._beside_text: dict[str, int] = {}  # how many more may go, in a folder of mostly text
        media = sorts["image"] + sorts["video"] + sorts["audio"]
        if not takes_all_media and 2 * media < len(files):
            self._beside_text = {"image": _IMAGES_BESIDE_TEXT, "video": 0, "audio": 0}
        stretched = int(target.tokens * _STRETCH)
        needed = sum(_text_tokens(file) for file in files if file.sort == "text")
        self._left = replace(target, tokens=stretched) if needed <= stretched else target

    def in_turn(self, files: list[File]) -> list[File]:
        """Who gets room first: text before pictures, and the top of the tree before its depths.

        A text that would take a tenth of the room, such as a lock file, waits for the others.
        """
        large = self._left.tokens // 10

        def turn(file: File) -> tuple[int, bool, int]:
            is_large = file.sort == "text" and _text_tokens(file) > large
            return _TURN[file.sort], is_large, file.name.count("/")

        return sorted(files, key=turn)

    def read(self, file: File) -> Attachment | SkipCause:
        has_room = self._has_room(file)
        if why_private_inside(file.entry, self._root, SEARCHED if has_room else 0):
            return "private"
        if not file.size:
            return "empty"
        if self._beside_text.get(file.sort) == 0:
            return "media"
        path = os.path.realpath(file.entry) if file.entry.is_symlink() else file.entry.path
        try:
            with open_regular(Path(path)) as content:
                if not has_room:
                    return "binary" if _refusal(file, content) == "binary" else "room"
                try:
                    return self._take(file, content)
                except NoTranscriber:
                    return "unreadable" if self._left.speech else "sound"
                except AttachmentError:
                    return _refusal(file, content)
        except OSError:
            return "unreadable"
        finally:
            self._to_come[file.sort] -= 1

    def store(self) -> None:
        self._blobs.put_all(map(self._staged.read, self._staged_hashes))

    def _has_room(self, file: File) -> bool:
        left = self._left
        if file.sort == "text":
            return _text_tokens(file) <= left.tokens
        if file.sort in ("document", "audio"):
            return left.tokens >= _LEAST_TOKENS
        slots = left.images if file.sort == "image" else left.videos
        return slots > 0 and left.tokens >= _LEAST_TOKENS and self._bytes >= _LEAST_IMAGE_BYTES

    def _take(self, file: File, content: BinaryIO) -> Attachment | SkipCause:
        left, is_staged = self._left, file.sort == "text"
        target = left if self._bytes >= _LEAST_IMAGE_BYTES else replace(left, images=0)
        if file.sort == "image":
            share = self._bytes // min(self._to_come["image"], left.images)
            most = min(left.image_bytes, max(share, _LEAST_IMAGE_BYTES))
            target = replace(target, image_bytes=most)
        elif file.sort == "video":
            share = left.tokens // min(self._to_come["video"], left.videos)
            target = replace(target, tokens=share)
        blobs = self._staged if is_staged else self._blobs
        made = prepare_file(file.name, content, target, blobs, self._work, as_page=self._as_page)
        if is_staged and positions.is_in_subtitles(file.name, blobs.read(made.sha256)):
            return "private"

        tokens = estimate_tokens(made, left.sight) + _wrapper_tokens(file)
        images = sum(part.kind == "image" for part in made.parts)
        videos = sum(part.kind == "video" for part in made.parts)
        fits = tokens <= left.tokens or made.incomplete  # its reader has cut it to the room
        if not fits or images > left.images or videos > left.videos:
            return "room"
        self._left = replace(
            left,
            tokens=left.tokens - tokens,
            images=left.images - images,
            videos=left.videos - videos,
        )
        self._bytes -= sum(part.size for part in made.parts if part.kind == "image")
        if file.sort in self._beside_text:
            self._beside_text[file.sort] -= 1
        if is_staged:
            self._staged_hashes += (part.sha256 for part in made.parts)
        return made


class _Quiet(Work):
    """Stops when the folder's work does, and leaves the progress bar to it."""

    def __init__(self, folder: Work) -> None:
        super().__init__()
        self._folder = folder

    def check(self) -> None:
        self._folder.check()


def _as_part(part: Attachment, name: str) -> Attachment:
    """Hundreds of thumbnails would swell the stored turn."""
    return replace(part, name=name, more=(), preview=None)


def _refusal(file: File, content: BinaryIO) -> SkipCause:
    """Why a reader doesn't take this file."""
    if file.sort != "text":
        return "unreadable"
    content.seek(0)
    head = content.read(formats.HEAD_BYTES)
    if b"\0" in head and not head.startswith(formats.UTF16_BOMS):
        return "binary"
    return "empty" if head.isspace() else "unreadable"


def _text_tokens(file: File) -> int:
    return estimate_tokens(Attachment("text", "", size=file.size)) + _wrapper_tokens(file)


def _wrapper_tokens(file: File) -> int:
    return 8 + len(file.name) // 3
