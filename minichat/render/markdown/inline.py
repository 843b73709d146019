"""Inline Markdown as lines of spans. Importing this loads markdown-it: do it on first use."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from markdown_it.token import Token

from minichat.core.language import tr
from minichat.core.text import printable
from minichat.render.markdown.parser import MARKUP, parse
from minichat.render.rows import Definitions, Span
from minichat.render.time_links import with_times
from minichat.render.wrap import expand_tabs

_BREAK_TAG = re.compile("<br ?/?>", re.IGNORECASE)
_WEB_ADDRESS = re.compile(r"https?://\S", re.IGNORECASE)
_EMPHASIS = {"strong_open": "bold", "em_open": "italic", "s_open": "strike"}
_DISPLAY_INDENT = Span("  ", "", "")
_HOST = re.compile(r"https?://(?:[^/?#]*@)?([^/?#]+)[/?#].", re.IGNORECASE)
_SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def inline(
    text: str, style: str = "", definitions: Definitions = (), *, cell: bool = False
) -> list[list[Span]]:
    """At least one line of spans. `<br>` is a line break only in a table cell."""
    text = text.strip(" \t")
    if not MARKUP.search(text):
        return [with_times(text, style)]
    writer = _Writer(cell=cell)
    writer.write(parse(text, definitions), style)
    lines = writer.lines
    if not cell:
        # A first or last line that shows nothing, such as "&nbsp;", is shown as it was written.
        for edge in (0, -1):
            if not _shows(lines[edge]):
                lines[edge] = [Span(text.split("\n")[edge], style)]
    return [expand_tabs(line) for line in lines] if "\t" in text else lines


def cell_with_notes(
    text: str, style: str, definitions: Definitions, first_note: int
) -> tuple[list[list[Span]], list[list[Span]]]:
    """A table cell with a footnote mark in the place of each link's address, and the footnotes."""
    writer = _Writer(cell=True, first_note=first_note)
    writer.write(parse(text.strip(" \t"), definitions), style)
    return [expand_tabs(line) for line in writer.lines], writer.notes


class _Writer:
    def __init__(self, *, cell: bool, first_note: int = 0) -> None:
        self.lines: list[list[Span]] = [[]]
        self.notes: list[list[Span]] = []
        self._cell = cell
        self._first_note = first_note  # 0 keeps addresses in the text

    def write(self, tokens: Sequence[Token], base: str) -> None:
        styles = [base]
        links: list[int] = []  # where the open ones start among the tokens
        for index, token in enumerate(tokens):
            style = styles[-1]
            match token.type:
                case "text" if links and token.content == tokens[links[-1]].attrs["href"]:
                    self._add_address(token.content, style)
                case "text":
                    text = _BREAK_TAG.sub("\n", token.content) if self._cell else token.content
                    self._add(text, style, is_prose=not links)
                case "text_special":  # an entity can spell a control character
                    self._add(re.sub("[\t\n]", " ", printable(token.content)), style)
                case "softbreak" | "hardbreak":
                    self.lines.append([])
                case "code_inline":
                    self._add(token.content, _with(style, "code"))
                case "math" | "display_math":
                    self._add_math(token, style, tokens[index + 1 : index + 2])
                case "address":
                    self._add_address(token.content, _with(style, link_roles(token.content)))
                case "image":
                    mark = tr("[image: ") if token.content else tr("[image")
                    self._add(mark, _with(style, "muted"))
                    self.write(token.children or (), style)
                    self._add("]", _with(style, "muted"))
                    self._add_destination(token, "src", style)
                case "link_open":
                    links.append(index)
                    styles.append(_with(style, link_roles(str(token.attrs["href"]))))
                case "link_close":
                    link = links.pop()
                    styles.pop()
                    label = "".join(inner.content for inner in tokens[link:index])
                    if tokens[link].markup != "autolink":
                        self._add_destination(tokens[link], "href", styles[-1], label)
                case kind if kind in _EMPHASIS:
                    styles.append(_with(style, _EMPHASIS[kind]))
                case _:  # the end of some emphasis
                    styles.pop()

    def _add(self, text: str, style: str, *, is_prose: bool = False) -> None:
        for index, part in enumerate(text.split("\n")):
            if index:
                self.lines.append([])
            if part:
                self.lines[-1] += with_times(part, style) if is_prose else [Span(part, style)]

    def _add_address(self, address: str, style: str) -> None:
        host = _HOST.match(address) if self._first_note else None
        if host:
            self._add(f"{host[1]}/…", style)
            self._add_note(address)
        else:
            self._add(address, style)

    def _add_note(self, address: str, title: str = "") -> None:
        mark = str(self._first_note + len(self.notes)).translate(_SUPERSCRIPT)
        self._add(mark, "muted")
        note = [Span(f"{mark} ", "muted"), Span(address, _with("muted", _url_role(address)))]
        if title:
            note.append(Span(f" “{title}”", "muted"))
        self.notes.append(note)

    def _add_destination(self, token: Token, key: str, style: str, label: str = "") -> None:
        """Show the address too: a label can mislead, and some terminals can't open links."""
        destination = _attribute(token, key)
        title = _attribute(token, "title")
        style = _with(style, "muted")
        if destination and destination != label:
            if self._first_note:
                self._add_note(destination, title)
                return
            self._add(" (", style)
            self._add(destination, _with(style, _url_role(destination)))
            self._add(")", style)
        if title:
            self._add(f" “{title}”", style)

    def _add_math(self, token: Token, style: str, following: Sequence[Token]) -> None:
        from minichat.render.markdown.latex import to_unicode

        alone = not self.lines[-1] and all(after.type.endswith("break") for after in following)
        display = token.type == "display_math" and alone and not self._cell
        lines = to_unicode(token.content, display=display) or (" ".join(token.markup.split()),)
        for index, line in enumerate(lines):
            if index:
                self.lines.append([])
            if display:
                self.lines[-1].append(_DISPLAY_INDENT)
            self.lines[-1].append(Span(line, _with(style, "math"), "" if index else token.markup))


def _attribute(token: Token, name: str) -> str:
    return " ".join(printable(str(token.attrs.get(name, ""))).split())


def _shows(line: Sequence[Span]) -> bool:
    return any(span.text.strip() for span in line)


def _with(style: str, roles: str) -> str:
    return style if roles in style.split() else f"{style} {roles}".strip()


def link_roles(destination: str) -> str:
    role = _url_role(destination)
    return role and f"link {role}"


def _url_role(destination: str) -> str:
    if not _WEB_ADDRESS.match(destination):
        return ""
    return "url:" + quote(destination, safe="%/:?#[]@!$&'()*+,;=")
