"""HTML as the Markdown of what a browser shows. Pages, mail, Word and EPUB all pass through here.

lxml's parser calls the writer for each tag and each piece of text, and builds no tree: the tree
of a large table takes twenty times the memory of its file.
"""

import re
from collections.abc import Callable, Mapping

from lxml import etree

from minichat.attach.documents import html_marks as marks
from minichat.attach.documents import mathml
from minichat.attach.documents.builder import DocumentBuilder
from minichat.attach.documents.html_colours import Colours
from minichat.attach.documents.html_styles import PLAIN, Appearance, StyleSheet
from minichat.attach.documents.html_tables import HtmlTable
from minichat.core.language import phrase
from minichat.core.text import one_line

Attributes = Mapping[str, str]

BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p
    pre section summary table tbody td tfoot th thead tr ul""".split()  # noqa: SIM905
)
NEVER_SHOWN = frozenset({"script", "style", "template", "title", "datalist", "noembed", "desc"})
_EMBEDDED = {"video", "audio", "iframe", "canvas", "embed"}
_ROW_GROUPS = {"thead", "tbody", "tfoot"}
_SHAPES = {"path", "rect", "circle", "line", "polyline", "polygon"}
_SHAPES_IN_AN_ICON = 10
_DEEPEST = 500  # marks are dropped below this depth, since each level copies all that it holds
_DEEPEST_EMPHASIS = 40  # old pages leave thousands of these unclosed
_MAY_HIDE = ("color", "COLOR", "font-size", "FONT-SIZE")
_SPACES = re.compile(r"[ \t\r\n\f\x01-\x03]+")


def to_markdown(html: str, builder: DocumentBuilder, *, least_picture: int = 0) -> str:
    """All of the HTML, menus too. The builder is told what was hidden or can't be carried.

    A picture in a data URL becomes "[Picture 3]", and `builder.finish` sends it. One whose URL
    is shorter than `least_picture` is taken for an icon.
    """
    builder.check_tags(html.count("<"))
    colours = Colours(html) if any(word in html for word in _MAY_HIDE) else None
    writer = _Writer(builder, least_picture, colours)
    parser = etree.HTMLParser(target=writer, encoding="utf-8", huge_tree=True)  # type: ignore[arg-type]
    etree.fromstring(html.encode(errors="replace") or b" ", parser)
    return marks.finished("".join(writer.pieces))


# What to do when an element ends: from which piece on the text is replaced, and by what function.
_Step = tuple[int, Callable[[str], str]]


class _Writer:
    """Owns the text so far, and the elements that are open."""

    def __init__(
        self, builder: DocumentBuilder, least_picture: int, colours: Colours | None
    ) -> None:
        self.pieces: list[str] = []
        self._builder = builder
        self._least_picture = least_picture
        self._styles = StyleSheet()
        self._colours = colours
        self._open: list[list[_Step]] = []  # for each open element, its steps from the outside in
        self._tables: list[HtmlTable] = []
        self._lists: list[list[str]] = []  # for each open <ol>, the `value` of each of its items
        self._options: list[tuple[str, bool]] = []  # of a <select>, and whether each is chosen
        self._skipped_depth = 0
        self._skipped_is_hidden = False
        self._verbatim_depth = 0
        self._math_depth = 0
        self._shapes = 0
        self._heading = ""

    # The four methods that the parser calls.

    def start(self, tag: str, attributes: Attributes) -> None:
        if self._colours:
            self._colours.start(tag, attributes)
        if self._skipped_depth:
            self._skipped_depth += 1
            if self._skipped_is_hidden and tag == "img":
                self._builder.hidden(phrase("pictures"))
            return
        if tag == "td" and self._tables and not attributes:  # a large table has millions
            self._start_cell(tag, attributes)
            return
        look = self._styles.look_of(tag, attributes) if attributes else PLAIN
        is_withheld = look.is_hidden and not self._builder.sends_hidden
        if look.is_duplicate or (is_withheld and not look.keeps_its_place):
            self._skip(is_hidden=not look.is_duplicate)
            return
        if self._tables and tag in ("td", "th"):
            self._start_cell(tag, attributes)
        else:
            self._open.append([])
            self._start_element(tag, attributes)
        if is_withheld:
            self._finish(self._open.pop())  # an empty cell or block stays in its place
            self._skip(is_hidden=True)
        elif look is not PLAIN:
            self._apply(look, tag)

    def end(self, tag: str) -> None:
        if self._colours:
            self._colours.end()
        if self._skipped_depth:
            self._skipped_depth -= 1
        elif self._open:
            self._finish(self._open.pop())

    def data(self, text: str) -> None:
        if self._skipped_depth:
            if self._skipped_is_hidden and text.strip():
                self._builder.hidden(phrase("text"))
        elif self._colours and self._colours.hides_text and text.strip():
            marked = self._mark_hidden(_SPACES.sub(" ", text))
            self.pieces.append(marked if self._builder.sends_hidden else " ")
        elif self._verbatim_depth:
            self.pieces.append(marks.verbatim(text))
        elif self._math_depth:
            self.pieces.append(_SPACES.sub(" ", text).strip())
        elif text.isprintable():  # as most text is, and `marks.tidy` will join its spaces
            self.pieces.append(text)
        else:
            self.pieces.append(_SPACES.sub(" ", text))

    def close(self) -> None:
        while self._open:
            self._finish(self._open.pop())

    def _skip(self, *, is_hidden: bool) -> None:
        self._skipped_depth = 1
        self._skipped_is_hidden = is_hidden

    def _at_end(self, rewrite: Callable[[str], str]) -> None:
        self._open[-1].append((len(self.pieces), rewrite))

    def _finish(self, steps: list[_Step]) -> None:
        pieces = self.pieces
        while steps:
            start, rewrite = steps.pop()
            if rewrite is _end_block:  # which needs no copy of the text
                pieces.append("\n\n")
            else:
                pieces[start:] = [rewrite("".join(pieces[start:]))]

    def _start_element(self, tag: str, attributes: Attributes) -> None:
        if self._math_depth or tag == "math":
            self._start_math(tag, attributes)
        elif self._tables and (tag == "tr" or tag in _ROW_GROUPS):
            self._end_open_cell()
            self._tables[-1].start_row(tag)
        elif tag in _STARTS:
            _STARTS[tag](self, attributes)
        elif tag in NEVER_SHOWN or tag in _EMBEDDED:
            self._open.pop()
            self._skip(is_hidden=False)
            self._builder.embedded_objects += tag in _EMBEDDED
        elif tag in ("b", "strong", "i", "em") and len(self._open) >= _DEEPEST_EMPHASIS:
            pass
        elif tag in marks.BY_TAG and len(self._open) < _DEEPEST and not self._verbatim_depth:
            self._at_end(marks.BY_TAG[tag])
            if tag in marks.HEADINGS:
                self._at_end(self._note_heading)
        elif tag in BLOCKS:
            self._start_block()
        elif tag in _SHAPES:
            self._shapes += 1

    def _start_block(self) -> None:
        self.pieces.append("\n\n")
        self._at_end(_end_block)

    def _apply(self, look: Appearance, tag: str) -> None:
        """Add what the element's style does, unless its tag has done the same."""
        if self._skipped_depth or self._math_depth or len(self._open) >= _DEEPEST:
            return
        for same_as in look.like_tags:
            if same_as == "div" and tag not in BLOCKS and not self._verbatim_depth:
                self._start_block()
            elif same_as == "pre":
                self._start_verbatim()
            elif same_as in marks.BY_TAG and marks.BY_TAG[same_as] != marks.BY_TAG.get(tag):
                self._at_end(marks.BY_TAG[same_as])
        if look.is_hidden:
            self._at_end(self._mark_hidden)

    def _mark_hidden(self, text: str) -> str:
        """It is set apart, or a hidden 0007 before 49 would read as one number."""
        if not text.strip():
            return text
        self._builder.hidden(phrase("text"))
        return marks.around(text, "[Hidden: ", "]")

    def _note_heading(self, text: str) -> str:
        self._heading = one_line(marks.finished(text), 80)
        return text

    # Tables

    def _start_table(self, attributes: Attributes) -> None:
        self._tables.append(HtmlTable(self._builder))
        self._at_end(lambda caption: self._tables.pop().as_markdown(caption))

    def _start_cell(self, tag: str, attributes: Attributes) -> None:
        table = self._tables[-1]
        if table.open_cell_depth:
            self._end_open_cell()
        table.start_cell(tag, attributes, len(self._open))
        self._open.append([(len(self.pieces), table.end_cell)])

    def _end_open_cell(self) -> None:
        """A new cell or row ends the cell before it. lxml misses that after an unclosed <div>."""
        depth = self._tables[-1].open_cell_depth
        if depth:
            for steps in reversed(self._open[depth:]):
                self._finish(steps)

    # Lists

    def _start_numbered_list(self, attributes: Attributes) -> None:
        self._lists.append([])
        self._at_end(lambda text: marks.numbered(text, attributes, self._lists.pop()))

    def _start_bulleted_list(self, attributes: Attributes) -> None:
        self._start_numbered_list({"type": "disc"})

    def _start_item(self, attributes: Attributes) -> None:
        if not self._lists or len(self._open) >= _DEEPEST:
            self._start_block()
            return
        self._lists[-1].append(attributes.get("value", ""))
        self._at_end(marks.list_item)

    # Code and formulas

    def _start_pre(self, attributes: Attributes) -> None:
        if not self._verbatim_depth:
            self._at_end(marks.code_block)
        self._start_verbatim()

    def _start_verbatim(self) -> None:
        def end(text: str) -> str:
            self._verbatim_depth -= 1
            return text

        self._verbatim_depth += 1
        self._at_end(end)

    def _start_style(self, attributes: Attributes) -> None:
        def end(css: str) -> str:
            if attributes.get("media", "all") in ("all", "screen", ""):
                self._styles.add(marks.finished(css))
            return ""

        self._at_end(end)

    def _start_script(self, attributes: Attributes) -> None:
        """MathJax 2 keeps each formula's source in a script."""
        media_type = attributes.get("type", "")
        if media_type.startswith("math/mml"):
            self._at_end(lambda source: to_markdown(source, self._builder))
        elif media_type.startswith("math/"):
            self._at_end(lambda tex: mathml.delimited(tex, is_block="display" in media_type))
        else:
            self._open.pop()
            self._skip(is_hidden=False)

    def _start_math(self, tag: str, attributes: Attributes) -> None:
        def end(text: str) -> str:
            self._math_depth -= 1
            return mathml.as_latex(tag, attributes, text, is_outermost=not self._math_depth)

        self._math_depth += 1
        self._at_end(end)

    # Links and pictures

    def _start_link(self, attributes: Attributes) -> None:
        if not self._verbatim_depth:
            self._at_end(lambda text: marks.link(text, attributes.get("href", "")))

    def _start_picture(self, attributes: Attributes) -> None:
        address = attributes.get("src", "").strip()
        words = _SPACES.sub(" ", attributes.get("alt", "")).strip()
        is_inline = address.startswith("data:")
        if is_inline and len(address) >= self._least_picture:
            place = f"under “{self._heading}”" if self._heading else ""
            marker = self._builder.inline_pictures.add(address.partition(",")[2], place)
            self.pieces.append(f"{marker} {words} " if words else marker)
            return
        if address and not is_inline and attributes.get("width") not in ("0", "1"):
            self._builder.linked_pictures.add(address)
        if words:
            self.pieces.append(f"[Picture: {words}]")

    def _start_drawing(self, attributes: Attributes) -> None:
        def end(labels: str) -> str:
            labels = " ".join(labels.split())
            if labels or self._shapes > _SHAPES_IN_AN_ICON:
                self._builder.embedded_objects += 1
            return f"[Drawing: {labels}]" if labels else ""

        self._shapes = 0
        self._at_end(end)

    # Forms

    def _start_input(self, attributes: Attributes) -> None:
        self.pieces.append(marks.form_field(attributes))

    def _start_select(self, attributes: Attributes) -> None:
        def end(_: str) -> str:
            chosen = [label for label, is_chosen in self._options if is_chosen]
            if not chosen and "multiple" not in attributes:
                chosen = [label for label, _ in self._options[:1]]
            return marks.boxed(", ".join(chosen))

        self._options = []
        self._at_end(end)

    def _start_option(self, attributes: Attributes) -> None:
        def end(label: str) -> str:
            self._options.append((attributes.get("label", label).strip(), "selected" in attributes))
            return label

        self._at_end(end)


def _end_block(text: str) -> str:
    return text + "\n\n"


_STARTS: dict[str, Callable[[_Writer, Attributes], None]] = {
    "a": _Writer._start_link,
    "br": lambda writer, _: writer.pieces.append(marks.LINE_BREAK),
    "img": _Writer._start_picture,
    "input": _Writer._start_input,
    "li": _Writer._start_item,
    "ol": _Writer._start_numbered_list,
    "option": _Writer._start_option,
    "pre": _Writer._start_pre,
    "script": _Writer._start_script,
    "select": _Writer._start_select,
    "style": _Writer._start_style,
    "svg": _Writer._start_drawing,
    "table": _Writer._start_table,
    "ul": _Writer._start_bulleted_list,
}
