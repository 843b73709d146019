"""A request body whose media stays on disk until the moment it is sent."""

import base64
import os
import re
import zlib
from collections.abc import Iterator

import msgspec

from minichat.core.parts import Attachment, Json
from minichat.core.text import short_size
from minichat.store.blobs import Blobs

BODY_LIMIT = 64_000_000
_CHUNK = 3 * 2**17  # a multiple of three, so that chunks of base64 join without padding


def base64_size(size: int) -> int:
    return (size + 2) // 3 * 4


class Inlined:
    """Hands encoders a short mark for each file. Its random part can't be forged by any text."""

    def __init__(self) -> None:
        self._prefix = os.urandom(12).hex()
        self._files: list[Attachment] = []

    def mark(self, attachment: Attachment) -> str:
        self._files.append(attachment)
        return f"{self._prefix}{len(self._files) - 1};"

    def split(self, encoded: bytes) -> list[bytes | Attachment]:
        if not self._files:
            return [encoded]
        # Splitting at a group gives JSON and the marks' numbers by turns.
        pieces = re.split(self._prefix.encode() + rb"(\d+);", encoded)
        return [self._files[int(piece)] if n % 2 else piece for n, piece in enumerate(pieces)]


class Body:
    def __init__(self, fields: Json, inlined: Inlined, blobs: Blobs) -> None:
        self._blobs = blobs
        self.pieces = inlined.split(msgspec.json.encode(fields))
        self.media = [piece for piece in self.pieces if isinstance(piece, Attachment)]
        self.size = sum(
            len(piece) if isinstance(piece, bytes) else base64_size(piece.size)
            for piece in self.pieces
        )

    def chunks(self) -> Iterator[bytes]:
        for piece in self.pieces:
            if isinstance(piece, bytes):
                yield piece
                continue
            with self._blobs.open(piece.sha256) as file:
                while chunk := file.read(_CHUNK):
                    yield base64.b64encode(chunk)

    def folded(self) -> bytes:
        """The same JSON, with a note in the place of each file's base64."""
        return b"".join(map(_folded, self.pieces))

    def checksum(self) -> int:
        return zlib.crc32(self.folded())


def _folded(piece: bytes | Attachment) -> bytes:
    if isinstance(piece, bytes):
        return piece
    return f"[base64 of {short_size(piece.size)}, sha256 {piece.sha256[:12]}]".encode()
