"""The ZIP file behind an office document or an EPUB, read within limits."""

import posixpath
import re
import zipfile
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from minichat.attach.errors import archive, locked
from minichat.attach.reading import Reading
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.text import short_size

UNPACKED_LIMIT = 1_000_000_000
MARKUP_LIMIT = 200_000_000  # all that isn't media, which is what gets parsed
_MEDIA_LIMIT = 50_000_000  # of one picture
_SIDE_PART_LIMIT = 20_000_000  # of a list of references
# Of all the trees of one file. Reading takes up to a kilobyte for each element.
_TREE_BYTES = 48_000_000
_TREE_ELEMENTS = 1_200_000

PLAYED = re.compile(r"\.(mp4|m4v|mov|avi|wmv|mp3|m4a|wav|wma)$", re.IGNORECASE)
_PICTURE = re.compile(r"\.(png|jpe?g|gif|bmp|tiff?|webp|emf|wmf|svg|svm)$", re.IGNORECASE)
_MARKS = ("[Content_Types].xml", "mimetype", "META-INF/container.xml")


class ZipPackage:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._zip = zipfile.ZipFile(reading.file)
        self._members = {member.filename: member for member in self._zip.infolist()}
        self.names = self._members.keys()
        self._tree_bytes = self._tree_elements = 0
        self._check()

    def _check(self) -> None:
        """The stated sizes can be trusted, since `read` stops at them."""
        name, members = self._reading.name, self._members.values()
        if not any(mark in self.names for mark in _MARKS):
            raise archive(name)
        markup = [member for member in members if not _is_media(member.filename)]
        for some, limit in ((members, UNPACKED_LIMIT), (markup, MARKUP_LIMIT)):
            if sum(member.file_size for member in some) > limit:
                raise AttachmentError(
                    "{name} unpacks to more than {size}. "
                    "Export the part that matters as PDF or CSV.",
                    name=name,
                    size=short_size(limit),
                )
        if any(member.flag_bits & 1 for member in members):
            raise locked(name)
        if any(member.header_offset < 0 for member in members):  # it would fail as a disk fault
            raise zipfile.BadZipFile
        # No document uses the other methods, and Python unpacks those without any bound.
        methods = {member.compress_type for member in members}
        if methods - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise zipfile.BadZipFile

    def read(self, name: str) -> bytes:
        """Empty for a member that is missing, or is media over its limit."""
        self._reading.work.report(phrase("Reading {name}", name=self._reading.name), None)
        member = self._members.get(name)
        if not member or (_is_media(name) and member.file_size > _MEDIA_LIMIT):
            return b""
        with self._zip.open(member) as file:
            return file.read(member.file_size)

    def tree(self, name: str) -> Element:
        self._tree_bytes += self.size(name)
        if self._tree_bytes > _TREE_BYTES:
            raise MemoryError
        data = self.read(name)
        self._tree_elements += data.count(b"<") - data.count(b"</")
        if self._tree_elements > _TREE_ELEMENTS:
            raise MemoryError
        return ElementTree.fromstring(data)

    def elements(self, name: str, *tags: str) -> list[Element]:
        """Those with one of these names in a small member, whatever their namespace."""
        if name not in self.names:
            return []
        if self._members[name].file_size > _SIDE_PART_LIMIT:
            raise MemoryError
        root = ElementTree.fromstring(self.read(name))
        return [one for one in root.iter() if one.tag.rpartition("}")[2] in tags]

    def size(self, name: str) -> int:
        """Unpacked."""
        return self._members[name].file_size

    def related(self, name: str, *kinds: str) -> dict[str, str]:
        """The members of these kinds that an Office member refers to, by the reference's id."""
        folder = posixpath.dirname(name)
        return {
            link.get("Id", ""): posixpath.normpath(
                posixpath.join("/", folder, unquote(link.get("Target", "")))
            ).lstrip("/")
            for link in self._references(name, kinds)
        }

    def links(self, name: str) -> dict[str, str]:
        """The addresses of an Office member's hyperlinks, by the reference's id."""
        references = self._references(name, ("hyperlink",))
        return {link.get("Id", ""): link.get("Target", "") for link in references}

    def _references(self, name: str, kinds: tuple[str, ...]) -> list[Element]:
        folder, base = posixpath.split(name)
        links = self.elements(posixpath.join(folder, "_rels", f"{base}.rels"), "Relationship")
        return [link for link in links if link.get("Type", "").rpartition("/")[2] in kinds]


def _is_media(name: str) -> bool:
    return bool(_PICTURE.search(name) or PLAYED.search(name))
