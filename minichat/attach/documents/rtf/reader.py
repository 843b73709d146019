"""Walks an RTF file's groups in the order in which the page shows them."""

from collections import defaultdict
from typing import NamedTuple

from minichat.attach.documents.colours import is_tiny
from minichat.attach.documents.rich_text.blocks import HtmlBlock, bullet, paragraph
from minichat.attach.documents.rich_text.equations import as_latex
from minichat.attach.documents.rich_text.spans import PLAIN, Style, TextRun, plain_text
from minichat.attach.documents.rich_text.writer import (
    HIDDEN_SHAPES,
    HIDDEN_TEXT,
    TRACKED_CHANGES,
    Writer,
)
from minichat.attach.documents.rtf import objects
from minichat.attach.documents.rtf.groups import Group, Parser, Word, mark_headings, mark_white
from minichat.attach.documents.rtf.tables import RtfTable
from minichat.attach.documents.word.fields import is_page_number, link_of
from minichat.attach.reading import Reading
from minichat.core.parts import Attachment

_CHARACTERS = {"tab": "\t", "line": "\n", "~": "\xa0", "_": "-", "emdash": "—", "endash": "–"}
_CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "bullet": "•"}
_CHARACTERS |= {"emspace": " ", "enspace": " ", "qmspace": " "}
_SWITCHES = {"b": "bold", "i": "italic", "strike": "struck", "striked": "struck", "v": "hidden"}
_SCRIPTS = {"super": "sup", "sub": "sub", "nosupersub": ""}
_SHIFTS = {"up": "sup", "dn": "sub"}
_LEAST_RAISE = 6  # half points; a smaller shift only lines text up with its neighbours
# With one of these, white letters may show.
_TEXT_PAINT = {"highlight", "cb", "chcbpat", "chshdng", "outl", "shad", "embo", "impr"}
_PARAGRAPH_PAINT = ("cbpat", "shading", "absw")
_LAYOUT = ("trowd", "trleft", "clmrg", "clvmrg", "cellx")
_MARGINS = {f"{kind}{pages}": kind for kind in ("header", "footer") for pages in ("", *"lrf")}
# Settings, and the copies of things that are kept for older programs.
_NOT_SHOWN = {"fonttbl", "colortbl", "stylesheet", "info", "listtable", "listoverridetable"}
_NOT_SHOWN |= {"nonshppict", "nonesttables", "xe", "tc", "pntxta", "pntxtb", "fldinst", "revtbl"}
_SHOWN_THOUGH_OPTIONAL = ("shppict", "nesttableprops", "ud", "do", "fldrslt", "listtext")


def read_rtf(reading: Reading) -> list[Attachment]:
    parser = Parser()
    data = reading.file.read()
    root = parser.parse(data[data.index(b"{") :])
    del data
    mark_headings(root)
    mark_white(root)
    return read_groups(Writer(reading), root, parser.fonts)


def read_groups(writer: Writer, root: Group, fonts: dict[int | None, str]) -> list[Attachment]:
    return writer.finish(_Story(writer, fonts).blocks(root, _State()))


class _State(NamedTuple):
    """What a group inherits, and gives up at its end."""

    style: Style = PLAIN
    is_deleted: bool = False
    shift: str = ""  # the script of text that is moved up or down at its full size
    is_white: bool = False
    is_painted: bool = False
    size: float = 0  # in points


class _Story:
    """Reads one flow of text: the body, or a note, a header or a text box."""

    def __init__(self, writer: Writer, fonts: dict[int | None, str]) -> None:
        self._writer = writer
        self._fonts = fonts
        self._spans: list[TextRun] = []
        self._floating: list[HtmlBlock] = []  # text boxes, which follow their paragraph
        self._label = ""
        self._author = ""  # of the comment to come
        self._paragraph: dict[str, int] = {}  # its control words since \pard
        # By their depth in tables. At 0 is the story itself, and deeper the open cell of each.
        self._blocks: dict[int, list[HtmlBlock]] = defaultdict(list)
        self._tables: dict[int, RtfTable] = defaultdict(RtfTable)

    def blocks(self, group: Group, state: _State) -> list[HtmlBlock]:
        self._walk(group, state)
        self._end_paragraph(0)
        return self._blocks[0]

    def _inner(self, group: Group) -> list[HtmlBlock]:
        return _Story(self._writer, self._fonts).blocks(group, _State())

    def _walk(self, group: Group, state: _State) -> None:
        for item in group.items:
            if isinstance(item, Word):
                state = self._word(item, state, group)
            elif isinstance(item, Group):
                self._group(item, state)
            elif isinstance(item, str):
                self._text(item, state)

    def _text(self, text: str, state: _State) -> None:
        style = state.style
        if state.shift and not style.script:
            style = style._replace(script=state.shift)
        if state.is_white and not (state.is_painted or self._depth):  # a cell may be shaded
            style = style._replace(unseen=not any(map(self._paragraph.get, _PARAGRAPH_PAINT)))
        if is_tiny(state.size):
            style = style._replace(unseen=True)
        if not state.is_deleted:
            self._spans += self._writer.text(text, style)

    def _word(self, word: Word, state: _State, group: Group) -> _State:
        name, style = word.name, state.style
        if name in _SWITCHES:
            changes = {_SWITCHES[name]: word.is_on}
            return state._replace(style=style._replace(**changes))  # type: ignore[arg-type]
        if name in _SCRIPTS:
            script = _SCRIPTS[name] if word.is_on else ""
            return state._replace(style=style._replace(script=script))
        if name in _SHIFTS:
            is_far = word.number is None or word.number >= _LEAST_RAISE
            return state._replace(shift=_SHIFTS[name] if is_far else "")
        if name == "f":
            return state._replace(style=style._replace(font=self._fonts.get(word.number, "")))
        if name == "fs":
            return state._replace(size=(word.number or 0) / 2)
        if name == "white":
            return state._replace(is_white=word.is_on)
        if name in _TEXT_PAINT and word.is_on:
            return state._replace(is_painted=True)
        if name == "plain":
            return _State(Style(link=style.link))
        if name in ("deleted", "revised"):
            self._writer.change(TRACKED_CHANGES)
            return state._replace(is_deleted=word.is_on) if name == "deleted" else state
        if name in _CHARACTERS:
            self._text(_CHARACTERS[name], state._replace(style=style._replace(font="")))
        elif name in _LAYOUT:
            depth = max(self._depth, 2) if group.name == "nesttableprops" else 1
            self._tables[depth].lay_out(name, word.number or 0)
        else:
            self._structure(word, state)
        return state

    def _structure(self, word: Word, state: _State) -> None:
        name = word.name
        if name == "pard":
            self._paragraph = {}
        elif name in ("intbl", "itap", "ilvl", "outlinelevel", *_PARAGRAPH_PAINT):
            self._paragraph[name] = word.number or 0
        elif name in ("par", "sect", "page"):
            is_hidden = state.style.hidden and not (self._spans or self._writer.with_hidden)
            if not (state.is_deleted or is_hidden):
                self._end_paragraph(self._depth)
        elif name in ("cell", "nestcell"):
            depth = 1 if name == "cell" else max(self._depth, 2)
            self._end_paragraph(depth)
            self._tables[depth].end_cell(self._blocks.pop(depth, []))
        elif name in ("row", "nestrow"):
            self._tables[1 if name == "row" else max(self._depth, 2)].end_row()

    @property
    def _depth(self) -> int:
        return max(self._paragraph.get("itap", 0), int("intbl" in self._paragraph))

    def _end_paragraph(self, depth: int) -> None:
        for deeper in sorted((at for at in self._tables if at > depth), reverse=True):
            self._blocks[deeper - 1] += self._tables[deeper].take() + self._blocks.pop(deeper, [])
        outline = self._paragraph.get("outlinelevel", -1)
        heading = outline + 1 if 0 <= outline < 9 else 0
        spans = self._spans
        if heading:
            spans = [
                TextRun(text, style._replace(bold=False, italic=False)) for text, style in spans
            ]
        level = self._paragraph.get("ilvl", 0)
        self._blocks[depth] += paragraph(spans, heading=heading, label=self._label, level=level)
        self._blocks[depth] += self._floating
        self._spans, self._floating, self._label = [], [], ""

    def _group(self, group: Group, state: _State) -> None:
        name = group.name
        if name in _NOT_SHOWN:
            return
        if name in _MARGINS:
            self._writer.margin(f"Page {_MARGINS[name]}", self._inner(group))
        elif name in ("listtext", "pntext"):
            story = _Story(self._writer, self._fonts)
            story._walk(group, state._replace(is_white=False, size=0))
            label = plain_text(story._spans).strip()
            is_bullet = len(label) == 1 and not label.isalnum()
            self._label = bullet(label, "") if is_bullet else label
        elif name == "atnauthor":
            self._author = group.text()
        elif name == "field":
            self._field(group, state)
        elif name == "upr":  # the same text twice, and in \ud as Unicode
            for one in group.find("ud"):
                self._walk(one, state)
        elif name in ("footnote", "annotation", "pict", "shp", "shpgrp", "mmath", "object"):
            if state.is_deleted:
                return
            if not state.style.hidden or self._writer.builder.hidden(HIDDEN_TEXT):
                self._inset(group, state)
        elif not group.is_optional or name in _SHOWN_THOUGH_OPTIONAL:
            self._walk(group, state)

    def _field(self, group: Group, state: _State) -> None:
        instruction = group.text("fldinst")
        if is_page_number(instruction):
            return
        value = objects.form_value(group, instruction)
        if value:
            self._text(value, state._replace(style=state.style._replace(font="")))
            return
        link = link_of(instruction) or state.style.link
        self._walk(group, state._replace(style=state.style._replace(link=link)))

    def _inset(self, group: Group, state: _State) -> None:
        if group.name == "footnote":
            self._spans += self._writer.note(self._inner(group))
        elif group.name == "annotation":
            self._spans += self._writer.comment(self._author, self._inner(group))
        elif group.name == "pict":
            self._spans += self._writer.picture(objects.picture(group), crop=objects.crop(group))
        elif group.name == "mmath":
            for one in group.find("moMath"):
                latex = as_latex(objects.equation(one))
                self._spans.append(self._writer.verbatim(latex))
                if not latex:
                    self._writer.omit("equation")
        elif group.name == "object":
            self._writer.omit("object")
            for result in group.find("result"):
                self._walk(result, state)
        elif group.name == "shpgrp":
            for instructions in group.find("shpinst"):
                for shape in instructions.find("shp", "shpgrp"):
                    self._inset(shape, state)
        else:
            self._shape(group)

    def _shape(self, shape: Group) -> None:
        is_hidden = objects.settings(shape).get("fHidden") == "1"
        if is_hidden and not self._writer.builder.hidden(HIDDEN_SHAPES):
            return
        for instructions in shape.find("shpinst"):
            for one in instructions.find("pict", "shptxt"):
                if one.name == "pict":
                    crop = objects.crop(one, shape)
                    self._spans += self._writer.picture(objects.picture(one), crop=crop)
                else:
                    self._floating += self._inner(one)
