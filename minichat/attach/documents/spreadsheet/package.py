"""The members of a workbook's ZIP file, and the references between them."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from minichat.attach.documents.zip_package import ZipPackage
from minichat.attach.reading import Reading

_TREE_LIMIT = 30_000_000  # bytes of XML that are parsed whole, which takes twenty times as many
_PIECE = 100_000


class Relation(NamedTuple):
    kind: str
    target: str  # a member, or an address outside the file


class Package:
    def __init__(self, reading: Reading) -> None:
        self._zip = ZipPackage(reading)
        # Excel ignores letter case and the lean of a slash, and other programs rely on that.
        self._members = {_folded(name): name for name in self._zip.names}
        self.names = self._members.keys()

    def read(self, name: str) -> bytes:
        return self._zip.read(self._members.get(_folded(name), ""))

    def tree(self, name: str) -> Element:
        return parse(self.read(name))

    def relations(self, name: str) -> dict[str, Relation]:
        folder, base = posixpath.split(name)
        found = {}
        for link in self.tree(posixpath.join(folder, "_rels", f"{base}.rels")):
            target = link.get("Target", "")
            if link.get("TargetMode") != "External":
                path = posixpath.join("/", folder, _folded(unquote(target)))
                target = posixpath.normpath(path).lstrip("/")
            found[link.get("Id", "")] = Relation(link.get("Type", "").rpartition("/")[2], target)
        return found

    def related(self, name: str, kind: str) -> list[str]:
        return [one.target for one in self.relations(name).values() if one.kind == kind]


def parse(xml: bytes) -> Element:
    """A missing member is an empty element."""
    if len(xml) > _TREE_LIMIT:
        raise MemoryError
    return ElementTree.fromstring(xml) if xml else Element("")


def each_child(xml: bytes, path: str) -> Iterator[Element]:
    """Of the element at this path in a member of any size, holding only a few at a time."""
    builder = ElementTree.TreeBuilder()
    holder = builder.start("holder", {})  # through which the tree can be seen while it grows
    parser = ElementTree.XMLParser(target=builder)
    for start in range(0, len(xml), _PIECE):
        parser.feed(xml[start : start + _PIECE])
        parent = holder.find(path)
        if parent is not None:
            yield from parent[:-1]  # the last may be unfinished
            del parent[:-1]
    if xml:
        parser.close()
    yield from holder.iterfind(f"{path}/*")


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def attribute(element: Element, name: str) -> str:
    """One that has a namespace, such as r:id."""
    return next((value for key, value in element.items() if key.endswith("}" + name)), "")


def is_on(value: str | None) -> bool:
    return value in ("1", "true")


def _folded(name: str) -> str:
    return name.replace("\\", "/").lower()
