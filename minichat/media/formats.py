"""Telling what a file is from its first bytes, and what a URL is from its extension."""

import codecs
import re
from typing import Literal, NamedTuple

HEAD_BYTES = 8192
UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

# The types that the API takes, under its own names for them.
EXTENSION_OF_TYPE = {
    "image/jpeg": "jpg",
    "image/png": "png",
    "image/gif": "gif",
    "image/webp": "webp",
    "video/mp4": "mp4",
    "video/mov": "mov",
    "video/avi": "avi",
    "video/x-matroska": "mkv",
    "text/plain": "txt",
}
TYPE_OF_EXTENSION = {extension: name for name, extension in EXTENSION_OF_TYPE.items()} | {
    "jpeg": "image/jpeg",
    "m4v": "video/mp4",
}

IMAGE_EXTENSIONS = {"jpg", "jpeg", "png", "gif", "webp", "heic", "heif", "avif", "bmp"}
IMAGE_EXTENSIONS |= {"tif", "tiff", "svg"}
VIDEO_EXTENSIONS = {"mp4", "m4v", "mov", "avi", "mkv", "webm", "flv", "wmv", "mpg", "mpeg"}
VIDEO_EXTENSIONS |= {"ogv", "3gp", "m2ts"}
AUDIO_EXTENSIONS = {"mp3", "wav", "m4a", "flac", "ogg", "opus", "aac", "aiff", "wma", "amr"}
DOCUMENT_EXTENSIONS = {"pdf", "txt", "md", "rst", "csv", "tsv", "docx", "xlsx", "pptx", "odt"}
DOCUMENT_EXTENSIONS |= {"ods", "odp", "epub", "xls", "xlsm", "ppt", "rtf", "ipynb", "mhtml"}
ATTACHED_EXTENSIONS = IMAGE_EXTENSIONS | VIDEO_EXTENSIONS | AUDIO_EXTENSIONS | DOCUMENT_EXTENSIONS
# Too much like attribute names to mean a file after an @, but plain enough at the end of a URL.
TEXT_EXTENSIONS = {"html", "htm", "json", "xml", "yaml", "yml", "toml", "log", "py", "js", "doc"}


Kind = Literal[
    "image", "video", "pdf", "office", "notebook", "page", "text", "audio", "archive", "unknown"
]


class Format(NamedTuple):
    kind: Kind
    reader: str = ""  # Pillow's plugin, FFmpeg's demuxer, or a document's container
    media_type: str = ""  # empty when the API doesn't take it as it is


_SIGNATURES = (
    (rb"\xff\xd8\xff", Format("image", "JPEG", "image/jpeg")),
    (rb"\x89PNG", Format("image", "PNG", "image/png")),
    (rb"GIF8[79]a", Format("image", "GIF", "image/gif")),
    (rb"RIFF....WEBP", Format("image", "WEBP", "image/webp")),
    (rb"BM.{12}[\x0c-\x7c]\0\0\0", Format("image", "BMP")),
    (rb"II[*+]\0|MM\0[*+]", Format("image", "TIFF")),
    (rb"....ftyp(?:avi[fs]|m[is]f1(?:....){1,6}?avi[fs])", Format("image", "AVIF")),
    (rb"....ftyp(?:hei[cxms]|hev[cxms]|m[is]f1)", Format("image", "HEIF")),
    (rb"....(?:ftypqt  |moov|mdat|wide|free|skip)", Format("video", "mov", "video/mov")),
    (rb"....ftyp", Format("video", "mov", "video/mp4")),
    (rb"RIFF....AVI ", Format("video", "avi", "video/avi")),
    (rb"\x1aE\xdf\xa3.{,64}matroska", Format("video", "matroska", "video/x-matroska")),
    (rb"\x1aE\xdf\xa3", Format("video", "matroska")),
    (rb"FLV\x01", Format("video", "flv")),
    (rb"OggS", Format("video", "ogg")),
    (rb"0&\xb2u\x8ef\xcf\x11", Format("video", "asf")),
    (rb"\0\0\x01\xba", Format("video", "mpeg")),
    (rb"(?:G.{187}){3}|(?:....G.{187}){3}", Format("video", "mpegts")),
    (rb"fLaC", Format("audio", "flac")),
    (rb"R(?:IFF|F64)....WAVE", Format("audio", "wav")),
    (rb"FORM....AIF", Format("audio", "aiff")),
    (rb"caff", Format("audio", "caf")),
    (rb"#!AMR", Format("audio", "amr")),
    (rb"\xff[\xf0\xf1\xf8\xf9]", Format("audio", "aac")),
    (rb"ID3|\xff[\xe0-\xfd]", Format("audio", "mp3")),
    (rb"PK\x03\x04", Format("office", "zip")),  # or an archive, which only its reader can tell
    (rb"\xd0\xcf\x11\xe0", Format("office", "ole")),
    (rb"\x1f\x8b|7z\xbc\xaf|Rar!|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar", Format("archive")),
    (rb".{1,1024}?%PDF-[12]\.", Format("pdf")),  # viewers allow a header before it
)
_TEXT_SIGNATURES = (
    (r"\{\\rtf1", Format("office", "rtf")),
    (r'\{.*"(?:cell_type|nbformat)"\s*:|\{\s*"cells"\s*:', Format("notebook")),
    (r"(?><\?xml.*?>\s*|<!--.*?-->\s*)*+<(?:!doctype\s+html|html[\s>])", Format("page")),
    (r"From: <Saved by |MIME-Version:.{,200}multipart/related", Format("page", "mhtml")),
)


def identify(head: bytes) -> Format:
    if head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"%PDF-"):
        return Format("pdf")
    # Every format above has a zero byte early on. Asking first keeps "The free…" from being a MOV.
    if head.startswith(UTF16_BOMS) or b"\0" not in head:
        return _kind_of_text(head)
    for signature, found in _SIGNATURES:
        if re.match(signature, head, re.DOTALL):
            return found
    return Format("unknown")


def _kind_of_text(head: bytes) -> Format:
    # The signatures are ASCII, so any encoding shows them once its zeros and its mark are gone.
    start = head.replace(b"\0", b"").decode("ascii", "ignore").lstrip()
    for signature, found in _TEXT_SIGNATURES:
        if re.match(signature, start, re.DOTALL | re.IGNORECASE):
            return found
    return Format("text")
