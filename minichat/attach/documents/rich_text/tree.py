"""The XML of a package's member, with names that are free of their namespaces.

Each format has several sets of namespaces for the same elements, such as Office's "strict" ones.
"""

import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from minichat.attach.documents.zip_package import ZipPackage

_NOTHING = Element("nothing")
_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]{1,12}(?:\.[0-9]*)?|\.[0-9]+)")
# The extensions of Office that we read: shapes, groups, canvases, equations and charts.
_UNDERSTOOD = re.compile(r"wps|wpg|wpc|a14|cx\d*")


def load(package: ZipPackage, name: str) -> Element:
    """An empty element for a member that is missing."""
    if name not in package.names:
        return _NOTHING
    root = package.tree(name)
    _simplify(root)
    return root


def _simplify(element: Element) -> None:
    element.tag = _local(element.tag)
    if element.keys():
        element.attrib = {_local(key): value for key, value in element.items()}
    if element.tag == "oMath":  # its translator needs the namespaces
        return
    for child in element:
        _simplify(child)
    if element.tag == "AlternateContent":  # the same thing, for new programs and for old ones
        usable = [one for one in element if _UNDERSTOOD.fullmatch(one.get("Requires", ""))]
        element[:] = (usable or element[-1:] or [_NOTHING])[0]


@lru_cache(maxsize=4096)
def _local(name: str) -> str:
    """A reference to another member keeps its "r:", since elements have an id of their own too."""
    space, _, local = name.rpartition("}")
    return f"r:{local}" if space.endswith("/relationships") else local


def child(element: Element, path: str) -> Element:
    """An empty element if there is none."""
    found = element.find(path)
    return _NOTHING if found is None else found


def is_true(value: str | None) -> bool:
    return value in ("1", "true", "on")


def number(text: str | None, default: float = 0) -> float:
    """The number that a value starts with, whatever its unit."""
    found = _NUMBER.match(text or "")
    return float(found[0]) if found else default


def integer(text: str | None, default: int = 0) -> int:
    return int(number(text, default))
