"""Word, PowerPoint, Excel, OpenDocument, RTF and EPUB, as Markdown and pictures.

anydoc converts them. It omits some things without a word, so a ZIP-based file is first amended
by the module for its kind.
"""

import zipfile
import zlib
from collections.abc import Iterator
from xml.etree.ElementTree import ParseError

import anydoc

from minichat.attach.describe import text_tokens
from minichat.attach.documents.builder import DocumentBuilder, check_size
from minichat.attach.documents.open_document import amend_open_document
from minichat.attach.documents.slides import amend_slides
from minichat.attach.documents.spreadsheet import amend_workbook
from minichat.attach.documents.word import amend_word
from minichat.attach.documents.zip_package import PLAYED, UNPACKED_LIMIT, Amendment, ZipPackage
from minichat.attach.errors import broken, locked
from minichat.attach.reading import Reading
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase, plural
from minichat.core.parts import Attachment
from minichat.core.text import one_line

OLD_FORMAT_LIMIT = 200_000_000
MOST_CELLS = 250_000
_ADVICE = phrase("Export the part that matters as PDF or CSV.")
_NOT_IN_BINARY = phrase("any comments, headers and footers (save it in the current format)")
_NOT_IN_BINARY_SHEETS = phrase(
    "any hidden sheets and rows, comments and pictures (save it as .xlsx)"
)
# With a password, a current file is wrapped in the old container, under this name.
_LOCKED_STREAM = "EncryptedPackage".encode("utf-16-le")
_DAMAGE = (anydoc.ConvertError, zipfile.BadZipFile, zlib.error, ParseError, EOFError, ValueError)


def read_office(reading: Reading) -> list[Attachment]:
    name = reading.name
    try:
        if reading.format.container == "zip":
            check_size(reading, UNPACKED_LIMIT, _ADVICE)
            return _read_package(reading, ZipPackage(reading))
        check_size(reading, OLD_FORMAT_LIMIT, _ADVICE)
        return _read_old_format(reading, reading.file.read())
    except anydoc.EncryptedError as error:
        raise locked(name) from error
    except (anydoc.ResourceLimitError, MemoryError) as error:
        raise AttachmentError(
            "{name} is too large or too complex to read. {advice}", name=name, advice=_ADVICE
        ) from error
    except anydoc.UnsupportedError as error:
        raise AttachmentError(
            "{name} is broken, or is a kind of document that can't be read. Export it as PDF.",
            name=name,
        ) from error
    except (*_DAMAGE, NotImplementedError, LookupError) as error:
        raise broken(name, phrase("document")) from error


def _read_old_format(reading: Reading, data: bytes) -> list[Attachment]:
    kind = anydoc.format_from_bytes(data)
    if not kind and _LOCKED_STREAM in data:
        raise locked(reading.name)
    text = anydoc.to_markdown_bytes(data)
    is_workbook = kind == "xlsx"
    amendment = Amendment(left_out=[_NOT_IN_BINARY_SHEETS if is_workbook else _NOT_IN_BINARY])
    return _gather(reading, text, amendment, None if is_workbook else data, None)


def _read_package(reading: Reading, package: ZipPackage) -> list[Attachment]:
    if _is_encrypted(package):
        raise locked(reading.name)
    room = reading.room.tokens
    cells = min(MOST_CELLS, room)
    # Only converting tells how many cells fit. Cutting the result would drop the last sheets.
    for _ in range(3):
        amendment = _amend(package, cells)
        data = package.repacked(amendment.members)
        amendment.members.clear()
        text = anydoc.to_markdown_bytes(data)
        tokens = text_tokens(text)
        if tokens <= room or not amendment.cells:
            break
        cells = int(0.95 * amendment.cells * room / tokens)
    played = sum(bool(PLAYED.search(name)) for name in package.names)
    if played:
        amendment.left_out.append(
            plural("{count:,} audio or video file", "{count:,} audio or video files", played)
        )
    return _gather(reading, text, amendment, None if amendment.cells else data, package)


def _is_encrypted(package: ZipPackage) -> bool:
    # Many EPUBs scramble only their fonts, which doesn't matter here.
    scrambled = package.elements("META-INF/encryption.xml", "CipherReference")
    return any(one.get("URI", "").endswith(("html", "htm")) for one in scrambled) or bool(
        package.elements("META-INF/manifest.xml", "encryption-data")
    )


def _amend(package: ZipPackage, cells: int) -> Amendment:
    main = next(iter(package.related("", "officeDocument").values()), "")
    if main.endswith(".bin"):
        return Amendment(left_out=[_NOT_IN_BINARY_SHEETS])
    if main.startswith("word/"):
        return amend_word(package, main)
    if main.startswith("ppt/"):
        return amend_slides(package, main)
    if main.startswith("xl/"):
        return amend_workbook(package, main, cells)
    kind = package.read("mimetype")
    return amend_open_document(package, kind, cells) if b"opendocument" in kind else Amendment()


def _gather(
    reading: Reading,
    text: str,
    amendment: Amendment,
    data: bytes | None,
    package: ZipPackage | None,
) -> list[Attachment]:
    """`data` is the document to search for pictures; a spreadsheet's are in the amendment."""
    parts = DocumentBuilder(reading)
    text = parts.fit_text("\n\n".join([text.rstrip(), *amendment.appendix]))
    for what in amendment.left_out:
        parts.leave_out(what)

    pictures: list[tuple[str, bytes, str]] = [
        (member, b"", place) for member, place in amendment.pictures.items()
    ]
    if data:
        document = anydoc.to_document(data)
        places = _places(document) if document.assets else {}
        images = [asset for asset in document.assets if asset.media_type.startswith("image/")]
        pictures += [(one.origin_part, one.data, places.get(one.id, "")) for one in images]
        objects = [one for one in document.assets if not PLAYED.search(one.origin_part)]
        others = len(objects) - len(images)
        if others > 0:
            parts.leave_out(
                plural(
                    "{count:,} chart or embedded object",
                    "{count:,} chart or embedded objects",
                    others,
                )
            )
    for number, (member, content, place) in enumerate(pictures, 1):
        if package and member in package.names and parts.has_picture_room:
            content = package.read(member)
        parts.add_numbered(number, len(pictures), content, place)
    return parts.finish(text, [phrase("as Markdown"), *amendment.changes])


def _places(document: anydoc.Document) -> dict[int, str]:
    """Where each picture first stands, by its id, since the Markdown doesn't mark it."""
    places: dict[int, str] = {}
    heading = before = ""
    for block in _flat(document.blocks):
        inlines = list(_inlines(block.content or []))
        text = "".join(inline.text or "" for inline in inlines).strip()
        if block.kind == "heading":
            heading, before = text, ""
        elif text:
            before = text
        for inline in inlines:
            if inline.source and inline.source.asset_id is not None:
                clues = [f"under “{one_line(heading, 80)}”"] if heading else []
                clues += [f"after “{_last_words(before)}”"] if before else []
                places.setdefault(inline.source.asset_id, ", ".join(clues))
    return places


def _last_words(text: str) -> str:
    return one_line(" ".join(text.split()[-10:])[-100:])


def _flat(blocks: list[anydoc.Block]) -> Iterator[anydoc.Block]:
    for block in blocks:
        yield block
        yield from _flat(block.blocks or [])
        for item in block.list.items if block.list else []:
            yield from _flat(item.blocks)
        for row in block.table.grid if block.table else []:
            for slot in row:
                yield from _flat(slot.cell.blocks if slot.cell else [])


def _inlines(content: list[anydoc.Inline]) -> Iterator[anydoc.Inline]:
    for inline in content:
        yield inline
        yield from _inlines(inline.content or [])
