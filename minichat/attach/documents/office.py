"""Tells the office formats apart by what their container holds, and words their failures.

The readers load different libraries, so each is imported only for its own files.
"""

import struct
import zipfile
import zlib
from xml.etree.ElementTree import ParseError

from minichat.attach.documents.builder import check_size
from minichat.attach.documents.zip_package import UNPACKED_LIMIT, ZipPackage
from minichat.attach.errors import broken, locked
from minichat.attach.reading import Reading
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.parts import Attachment

OLD_FORMAT_LIMIT = 200_000_000
RTF_LIMIT = 100_000_000
_ADVICE = phrase("Export the part that matters as PDF or CSV.")
_WORD_95 = 105  # the last version before today's .doc
_WORD_ENCRYPTED, _WORD_SECOND_TABLE = 0x100, 0x200
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, ParseError, EOFError, ValueError)


def read_office(reading: Reading) -> list[Attachment]:
    try:
        if reading.format.container == "zip":
            check_size(reading, UNPACKED_LIMIT, _ADVICE)
            return _read_package(reading, ZipPackage(reading))
        if reading.format.container == "rtf":
            from minichat.attach.documents.rtf.reader import read_rtf

            check_size(reading, RTF_LIMIT, _ADVICE)
            return read_rtf(reading)
        check_size(reading, OLD_FORMAT_LIMIT, _ADVICE)
        return _read_compound_file(reading)
    except (MemoryError, RecursionError) as error:
        raise AttachmentError(
            "{name} is too large or too complex to read. {advice}",
            name=reading.name,
            advice=_ADVICE,
        ) from error
    except (*_DAMAGE, NotImplementedError, LookupError, OverflowError) as error:
        raise broken(reading.name, phrase("document")) from error


def _read_package(reading: Reading, package: ZipPackage) -> list[Attachment]:
    if _is_encrypted(package):
        raise locked(reading.name)
    main = next(iter(package.related("", "officeDocument").values()), "")
    kind = package.read("mimetype")
    if (
        main.startswith("xl/")
        or main.endswith("workbook.xml")
        or b"opendocument.spreadsheet" in kind
    ):
        return _read_workbook(reading)
    if main.startswith("word/"):
        from minichat.attach.documents.word.reader import read_word

        return read_word(reading, package, main)
    if main.startswith("ppt/"):
        from minichat.attach.documents.slides import read_slides

        return read_slides(reading, package, main)
    if b"opendocument" in kind:
        from minichat.attach.documents.open_document.reader import read_open_document

        return read_open_document(reading, package)
    if "META-INF/container.xml" in package.names:
        from minichat.attach.documents.epub import read_epub

        return read_epub(reading, package)
    raise _unknown(reading)


def _is_encrypted(package: ZipPackage) -> bool:
    # Many EPUBs scramble only their fonts, which doesn't matter here.
    scrambled = package.elements("META-INF/encryption.xml", "CipherReference")
    return any(one.get("URI", "").endswith(("html", "htm")) for one in scrambled) or bool(
        package.elements("META-INF/manifest.xml", "encryption-data")
    )


def _read_compound_file(reading: Reading) -> list[Attachment]:
    """The container of Office before 2007, which is a small file system."""
    import olefile

    try:
        container = olefile.OleFileIO(reading.file)
    except OSError as error:
        raise broken(reading.name, phrase("document")) from error
    reading.file.seek(0)
    if container.exists("EncryptedPackage"):  # a current file with a password
        raise locked(reading.name)
    if container.exists("Workbook") or container.exists("Book"):
        return _read_workbook(reading)
    if container.exists("__properties_version1.0"):
        from minichat.attach.documents.mail import read_outlook

        return read_outlook(reading)

    def stream(name: str) -> bytes:
        try:
            return bytes(container.openstream(name).read()) if container.exists(name) else b""
        except OSError as error:
            raise broken(reading.name, phrase("document")) from error

    if container.exists("PowerPoint Document"):
        from minichat.attach.documents.old_office.slides import read_old_slides

        user, main = stream("Current User"), stream("PowerPoint Document")
        return read_old_slides(reading, user, main, stream("Pictures"))
    if container.exists("WordDocument"):
        from minichat.attach.documents.old_office.word import read_old_word

        main = stream("WordDocument")
        version, flags = struct.unpack_from("<2xH6xH", main)
        if flags & _WORD_ENCRYPTED:
            raise locked(reading.name)
        if version > _WORD_95:
            table = stream("1Table" if flags & _WORD_SECOND_TABLE else "0Table")
            return read_old_word(reading, main, table, stream("Data"))
    raise _unknown(reading)


def _read_workbook(reading: Reading) -> list[Attachment]:
    from minichat.attach.documents.spreadsheet.reader import read_spreadsheet

    return read_spreadsheet(reading)


def _unknown(reading: Reading) -> AttachmentError:
    return AttachmentError(
        "{name} is broken, or is a kind of document that can't be read. Export it as PDF.",
        name=reading.name,
    )
