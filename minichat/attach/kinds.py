"""The kinds of file: how each is recognised, and which function reads it.

To add one, write a function from a `Reading` to its parts, and give it a row in `KINDS`.
"""

import codecs
import re
import sys
from functools import cache
from typing import BinaryIO, NamedTuple

HEAD_BYTES = 8192
UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

# Header lines with a sender, and one that only a mail program writes. A patch from git begins
# with "From " and no colon, so it stays text.
_HEADER_LINES = r"(?:(?:[\w-]+:|[ \t])[^\r\n]*(?>\r\n?|\n))*?"
_MAIL_HEADERS = (
    rf"(?={_HEADER_LINES}(?-i:From:.{{,200}}?@|Received:\s+(?:from|by)\s))"
    rf"{_HEADER_LINES}(?:MIME-Version|Message-ID|Received|Content-Type|Return-Path):"
)


class Signature(NamedTuple):
    """How a file begins. A pattern of bytes is for a binary file, and a string for text."""

    pattern: bytes | str
    container: str = ""  # Pillow's plugin, FFmpeg's demuxer, or what holds a document
    media_type: str = ""  # empty when the API doesn't take it as it is


class Kind(NamedTuple):
    reader: str  # "module:function" under `attach`. Each loads a large library, so it is named
    signatures: tuple[Signature, ...] = ()
    extensions: str = ""  # only a hint, for a file that isn't opened yet
    takes_range: bool = False  # of seconds or pages, as in #3-5
    takes_lines: bool = False  # as in :10-20, which sends it as plain text
    quick_bytes: int = 0  # up to this size it is read without a worker process


# The first signature that matches decides.
KINDS = {
    "image": Kind(
        "image.reader:read_image",
        (
            Signature(rb"\xff\xd8\xff", "JPEG", "image/jpeg"),
            Signature(rb"\x89PNG", "PNG", "image/png"),
            Signature(rb"GIF8[79]a", "GIF", "image/gif"),
            Signature(rb"RIFF....WEBP", "WEBP", "image/webp"),
            Signature(rb"BM.{12}[\x0c-\x7c]\0\0\0", "BMP"),
            Signature(rb"....ftyp(?:avi[fs]|m[is]f1(?:....){1,6}?avi[fs])", "AVIF"),
            Signature(rb"....ftyp(?:hei[cxms]|hev[cxms]|m[is]f1)", "HEIF"),
        ),
        extensions="jpg jpeg png gif webp heic heif avif bmp svg",
        quick_bytes=16_000_000,
    ),
    "tiff": Kind(
        "image.tiff:read_tiff",
        (Signature(rb"II[*+]\0|MM\0[*+]", "TIFF"),),
        extensions="tif tiff",
        takes_range=True,
    ),
    "video": Kind(
        "video.reader:read_video",
        (
            Signature(rb"....(?:ftypqt  |moov|mdat|wide|free|skip)", "mov", "video/mov"),
            Signature(rb"....ftyp", "mov", "video/mp4"),
            Signature(rb"RIFF....AVI ", "avi", "video/avi"),
            Signature(rb"\x1aE\xdf\xa3.{,64}matroska", "matroska", "video/x-matroska"),
            Signature(rb"\x1aE\xdf\xa3", "matroska"),
            Signature(rb"FLV\x01", "flv"),
            Signature(rb"OggS", "ogg"),
            Signature(rb"0&\xb2u\x8ef\xcf\x11", "asf"),
            Signature(rb"\0\0\x01\xba", "mpeg"),
            Signature(rb"(?:G.{187}){3}|(?:....G.{187}){3}", "mpegts"),
        ),
        extensions="mp4 m4v mov avi mkv webm flv wmv mpg mpeg ogv 3gp m2ts",
        takes_range=True,
    ),
    "audio": Kind(
        "speech.reader:read_audio",
        (
            Signature(rb"fLaC", "flac"),
            Signature(rb"R(?:IFF|F64)....WAVE", "wav"),
            Signature(rb"FORM....AIF", "aiff"),
            Signature(rb"caff", "caf"),
            Signature(rb"#!AMR", "amr"),
            Signature(rb"\xff[\xf0\xf1\xf8\xf9]", "aac"),
            Signature(rb"ID3|\xff[\xe0-\xfd]", "mp3"),
        ),
        extensions="mp3 wav m4a flac ogg opus aac aiff wma amr",
        takes_range=True,
    ),
    "office": Kind(
        "documents.office:read_office",
        (
            Signature(rb"PK\x03\x04", "zip"),  # or an archive, which only its reader can tell
            Signature(rb"\xd0\xcf\x11\xe0", "ole"),
            Signature(r"\{\\rtf1", "rtf"),
        ),
        extensions="docx xlsx pptx odt ods odp epub xls xlsm xlsb ppt rtf",
    ),
    "archive": Kind(
        "documents.text:refuse_archive",
        (Signature(rb"\x1f\x8b|7z\xbc\xaf|Rar!|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar"),),
        quick_bytes=sys.maxsize,
    ),
    "pdf": Kind(
        "documents.pdf.reader:read_pdf",
        (Signature(rb".{,1024}?%PDF-[12]\."), Signature(r"%PDF-")),  # viewers allow a header
        extensions="pdf",
        takes_range=True,
    ),
    "notebook": Kind(
        "documents.notebook:read_notebook",
        (Signature(r'\{.*"(?:cell_type|nbformat)"\s*:|\{\s*"cells"\s*:'),),
        extensions="ipynb",
        takes_lines=True,
    ),
    "mail": Kind(
        "documents.mail:read_mail",
        (Signature(_MAIL_HEADERS),),
        extensions="eml msg",
        takes_lines=True,
    ),
    "page": Kind(
        "documents.web_page:read_web_page",
        (
            Signature(r"(?><\?xml.*?>\s*|<!--.*?-->\s*)*+<(?:!doctype\s+html|html[\s>])"),
            Signature(r"From: <Saved by |MIME-Version:.{,200}multipart/related", "mhtml"),
        ),
        extensions="mhtml",
        takes_lines=True,
    ),
    "text": Kind(
        "documents.text:read_text",
        extensions="txt md rst csv tsv",
        takes_lines=True,
        quick_bytes=1_000_000,
    ),
    # UTF-16 without a mark, or else its reader refuses it.
    "unknown": Kind("documents.text:read_text", takes_lines=True, quick_bytes=1_000_000),
}


def extensions_of(*kinds: str) -> set[str]:
    return {extension for kind in kinds for extension in KINDS[kind].extensions.split()}


IMAGE_EXTENSIONS = extensions_of("image", "tiff")
ATTACHED_EXTENSIONS = extensions_of(*KINDS)


class Format(NamedTuple):
    """What one file turned out to be."""

    kind: str  # a key of KINDS
    container: str = ""
    media_type: str = ""
    charset: str = ""  # of text, as the header of an HTTP response or of a mail declares it

    @property
    def is_image(self) -> bool:
        return self.kind in ("image", "tiff")


def format_of(file: BinaryIO) -> Format:
    file.seek(0)
    head = file.read(HEAD_BYTES)
    file.seek(0)
    return identify(head)


def identify(head: bytes) -> Format:
    # Every binary format has a zero byte early on. Asking that keeps "The free…" from being a MOV.
    is_text = head.startswith(UTF16_BOMS) or b"\0" not in head
    if is_text:
        # Its signatures are ASCII, which any encoding shows once its zeros and mark are gone.
        head = head.replace(b"\0", b"").decode("ascii", "ignore").lstrip().encode()
    for pattern, found in _signatures(of_text=is_text):
        if pattern.match(head):
            return found
    return Format("text" if is_text else "unknown")


@cache
def _signatures(*, of_text: bool) -> list[tuple[re.Pattern[bytes], Format]]:
    compiled = []
    for name, kind in KINDS.items():
        for pattern, container, media_type in kind.signatures:
            found = Format(name, container, media_type)
            if of_text and isinstance(pattern, str):
                compiled.append((re.compile(pattern.encode(), re.DOTALL | re.IGNORECASE), found))
            elif not of_text and isinstance(pattern, bytes):
                compiled.append((re.compile(pattern, re.DOTALL), found))
    return compiled
