"""An RTF file as a tree of groups, with its bytes decoded."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from minichat.attach.documents.rich_text.spans import is_symbol_font
from minichat.attach.documents.rtf.tokens import tokens

MOST_MARKS = 3_000_000  # control words and groups, each of which takes up to 300 bytes
_CODE_PAGES = {  # by a font's \fcharset
    77: "mac_roman",
    128: "cp932",
    129: "cp949",
    134: "gb18030",
    136: "cp950",
    161: "cp1253",
    162: "cp1254",
    163: "cp1258",
    177: "cp1255",
    178: "cp1256",
    186: "cp1257",
    204: "cp1251",
    222: "cp874",
    238: "cp1250",
}
_HEADING = re.compile(r"^\s*heading ([1-9])[;,]", re.IGNORECASE)
_FLOATING = ("shp", "shpgrp", "do")
_WITH_BYTES = ("pict", "objdata", "themedata", "datastore", "datafield")


class Word(NamedTuple):
    name: str
    number: int | None

    @property
    def is_on(self) -> bool:
        return self.number != 0


@dataclass(slots=True)
class Group:
    name: str = ""  # its first control word, which may say what it holds
    is_optional: bool = False  # a reader that doesn't know the name skips it
    items: list["Item"] = field(default_factory=list)

    def find(self, *names: str) -> Iterator["Group"]:
        """The nearest groups inside it with these names."""
        for item in self.items:
            if isinstance(item, Group) and item.name in names:
                yield item
            elif isinstance(item, Group):
                yield from item.find(*names)

    def words(self) -> dict[str, int | None]:
        return {item.name: item.number for item in self.items if isinstance(item, Word)}

    def text(self, *names: str) -> str:
        """All of it, or that of the groups with these names."""
        if names:
            return "".join(group.text() for group in self.find(*names))
        texts = (item.text() if isinstance(item, Group) else item for item in self.items)
        return "".join(text for text in texts if isinstance(text, str))


Item = Group | Word | str | bytes


class _Scope(NamedTuple):
    group: Group
    font: int | None
    fallback: int  # how many characters follow each \u, for programs without Unicode


class Parser:
    def __init__(self) -> None:
        self.fonts: dict[int | None, str] = {}  # their names
        self._font_encodings: dict[int | None, str] = {}
        self._encoding = "cp1252"
        self._default_font: int | None = None
        self._scopes = [_Scope(Group(), None, 1)]
        self._pending = bytearray()  # a character may take two bytes, each written by itself
        self._to_skip = 0

    def parse(self, data: bytes) -> Group:
        if data.count(b"\\") + data.count(b"{") > MOST_MARKS:
            raise MemoryError
        for word, number, content in tokens(data):
            if not word:
                self._pending += content[self._to_skip :]
                self._to_skip = max(self._to_skip - len(content), 0)
                continue
            self._flush()
            self._to_skip = 0
            scope = self._scopes[-1]
            if word == "{":
                scope.group.items.append(group := Group())
                self._scopes.append(scope._replace(group=group))
            elif word == "}":
                self._scopes.pop()
                if len(self._scopes) <= 1:
                    return scope.group
            elif word == "bin":
                scope.group.items.append(content)
            elif word == "*":
                scope.group.is_optional |= not scope.group.items
            else:
                self._word(word, number, scope)
        raise EOFError

    def _word(self, name: str, number: int | None, scope: _Scope) -> None:
        group = scope.group
        if name == "u":
            group.items.append(chr((number or 0) % 0x10000))
            self._to_skip = scope.fallback
            return
        if not group.items:
            group.name = name
        group.items.append(Word(name, number))
        if name == "f":
            self._scopes[-1] = scope._replace(font=number)
        elif name == "plain":
            self._scopes[-1] = scope._replace(font=None)
        elif name == "uc":
            self._scopes[-1] = scope._replace(fallback=max(number or 0, 0))
        elif name == "deff":
            self._default_font = number
        elif name == "mac":
            self._encoding = "mac_roman"
        elif name == "ansicpg" and _is_known(f"cp{number}"):
            self._encoding = f"cp{number}"
        elif name == "fcharset" and number in _CODE_PAGES:
            self._font_encodings[scope.font] = _CODE_PAGES[number]
        elif name == "fcharset" and number == 0:
            self._font_encodings[scope.font] = "cp1252"

    def _flush(self) -> None:
        if not self._pending:
            return
        group, font, _ = self._scopes[-1]
        if font is None:
            font = self._default_font
        encoding = self._font_encodings.get(font, self._encoding)
        if group.name in _WITH_BYTES or is_symbol_font(self.fonts.get(font, "")):
            encoding = "latin-1"
        text = self._pending.decode(encoding, "replace")
        self._pending.clear()
        group.items.append(text)
        in_font_table = any(scope.group.name == "fonttbl" for scope in self._scopes[2:3])
        if in_font_table and not group.is_optional and text.strip("; "):
            self.fonts.setdefault(font, text.strip("; "))


def mark_headings(root: Group) -> None:
    """Some programs give a heading only its style. Add the outline level that the style means."""
    levels = {
        style.words().get("s"): int(found[1]) - 1
        for sheet in root.find("stylesheet")
        for style in sheet.items
        if isinstance(style, Group) and (found := _HEADING.search(style.text()))
    }

    def mark(group: Group) -> None:
        for index, item in enumerate(group.items):
            if isinstance(item, Group):
                mark(item)
            elif isinstance(item, Word) and item.name == "s" and item.number in levels:
                group.items[index] = Word("outlinelevel", levels[item.number])

    mark(root)


def mark_white(root: Group) -> None:
    """Restate each text colour as \\white or \\white0, unless a shape could be behind any text."""
    if any(root.find(*_FLOATING)):
        return
    whites, index = set(), 0
    colour: dict[str, int | None] = {}
    for item in (item for table in root.find("colortbl") for item in table.items):
        if isinstance(item, Word):
            colour[item.name] = item.number
        elif isinstance(item, str) and ";" in item:
            if all(colour.get(name) == 255 for name in ("red", "green", "blue")):
                whites.add(index)
            index, colour = index + item.count(";"), {}

    def mark(group: Group) -> None:
        for place, item in enumerate(group.items):
            if isinstance(item, Group) and item.name not in ("listtext", "pntext"):
                mark(item)
            elif isinstance(item, Word) and item.name == "cf":
                group.items[place] = Word("white", int(item.number in whites))

    if whites:
        mark(root)


def _is_known(encoding: str) -> bool:
    try:
        codecs.lookup(encoding)
    except LookupError:
        return False
    return True
