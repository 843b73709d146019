"""Answers and code as HTML. Tags in the text stay text, and images become links."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from html import escape
from typing import Any

import pyromark
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from minichat.core.moments import Moment, cited
from minichat.transfer.export.html_masks import Masked

# Pygments gets as many characters as it can do in about half a second. Later code has no colours.
HIGHLIGHTED_LIMIT = 60_000
_LEXER_COST = 4000  # loading a language takes as long as highlighting this much

_LINKABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
_TAGS = {
    "Paragraph": "p",
    "HtmlBlock": "p",
    "BlockQuote": "blockquote",
    "Item": "li",
    "Emphasis": "em",
    "Strong": "strong",
    "Strikethrough": "s",
}
_BREAKS = {"SoftBreak": "\n", "HardBreak": "<br>\n", "Rule": "<hr>\n"}

TimeLink = Callable[[Moment], str]  # the opening tag of a link to that moment, or ""


class Markup:
    """Owns what is left of one page's allowance for highlighting."""

    def __init__(self) -> None:
        self._to_highlight = HIGHLIGHTED_LIMIT
        self._languages: set[str] = set()
        self._formatter = HtmlFormatter(nowrap=True)

    def answer(self, text: str, time_link: TimeLink | None = None) -> str:
        body = "".join(_Answer(text, self.code, time_link).html())
        return f'<div class="answer" dir="auto">{body}</div>\n'

    def code(self, text: str, language: str) -> str:
        cost = len(text) + _LEXER_COST * (language not in self._languages)
        if language and cost <= self._to_highlight:
            self._to_highlight -= cost
            self._languages.add(language)
            lexer = _lexer(language)
            if lexer:
                return f"<pre><code>{highlight(text, lexer, self._formatter)}</code></pre>\n"
        return f"<pre><code>{escape(text, quote=False)}</code></pre>\n"


class _Answer:
    """Writes the parser's events itself, so that no tag in the text can reach the page."""

    def __init__(
        self, text: str, code: Callable[[str, str], str], time_link: TimeLink | None
    ) -> None:
        self._masked, self._code, self._time_link = Masked(text), code, time_link
        self._events: Iterator[Any] = iter(pyromark.events(self._masked.text, options=_OPTIONS))
        self._closers: list[str] = []
        self._link_depth = 0  # how many elements are open up to the link that is; 0 for none
        self._sides: tuple[str, ...] = ()
        self._cell_tag, self._column = "th", 0

    def html(self) -> Iterator[str]:
        for event in self._events:
            if isinstance(event, str):
                yield _BREAKS[event]
                continue
            kind, value = event.popitem()
            if kind == "End":
                if len(self._closers) == self._link_depth:
                    self._link_depth = 0
                yield self._closers.pop()
            elif kind == "Code":
                yield f"<code>{escape(self._masked.restored(value), quote=False)}</code>"
            elif kind != "Start":
                yield from self._text(value)
            elif isinstance(value, dict) and "CodeBlock" in value:
                yield self._code_block(value["CodeBlock"])
            else:
                opener, closer = self._element(*_named(value))
                self._closers.append(closer)
                yield opener

    def _text(self, parsed: str) -> Iterator[str]:
        for text, is_formula in self._masked.pieces(parsed):
            if is_formula:  # as its source, since a page with no script can't typeset it
                yield f'<code class="formula">{escape(text, quote=False)}</code>'
                continue
            at = 0
            if self._time_link and not self._link_depth:
                for start, stop, moment in cited(text):
                    opener = self._time_link(moment)
                    if opener:
                        yield f"{escape(text[at:start], quote=False)}{opener}{text[start:stop]}</a>"
                        at = stop
            yield escape(text[at:], quote=False)

    def _code_block(self, form: Any) -> str:
        lines = []
        for event in self._events:
            if "End" in event:
                break
            lines.append(event["Text"])
        info = form["Fenced"] if isinstance(form, dict) else ""
        return self._code(self._masked.restored("".join(lines)), next(iter(info.split()), ""))

    def _element(self, kind: str, facts: Any) -> tuple[str, str]:
        """What opens it, and what will close it."""
        if kind in ("Link", "Image"):
            return self._link(facts, kind == "Image")
        tag, attributes = _TAGS.get(kind, ""), ""
        if kind == "Heading":
            tag = facts["level"].lower()
        elif kind == "List":
            tag = "ul" if facts is None else "ol"
            attributes = "" if facts in (None, 1) else f' start="{facts}"'
        elif kind == "Table":
            tag, self._sides = "table", facts
        elif kind in ("TableHead", "TableRow"):
            tag, self._cell_tag, self._column = "tr", "th" if kind == "TableHead" else "td", 0
        elif kind == "TableCell":
            # As a class, since the page's policy forbids a style attribute.
            tag, side = self._cell_tag, self._sides[self._column].lower()
            attributes = f' class="{side}"' if side in ("center", "right") else ""
            self._column += 1
        return f"<{tag}{attributes}>", f"</{tag}>"

    def _link(self, facts: dict[str, str], is_image: bool) -> tuple[str, str]:
        address, title = (self._masked.restored(facts[key]) for key in ("dest_url", "title"))
        label = "Image: " if is_image else ""
        if self._link_depth or not _LINKABLE.match(address):
            return label, f" ({escape(address)})" if address else ""
        self._link_depth = len(self._closers) + 1
        tip = f' title="{escape(title)}"' if title else ""
        return f'<a href="{escape(address)}"{tip}>{label}', "</a>"


def link(url: str, label: str) -> str:
    return f'<a href="{escape(url)}">{label}</a>' if _LINKABLE.match(url) else label


def _named(tag: Any) -> tuple[str, Any]:
    """An element comes as its name alone, or as a mapping from its name to its facts."""
    return (tag, None) if isinstance(tag, str) else next(iter(tag.items()))


@lru_cache(64)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None
