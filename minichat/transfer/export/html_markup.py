"""Answers and code as HTML. Tags in the text stay text, and images become links."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from html import escape

from markdown_it.token import Token
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from minichat.core.moments import Moment, cited
from minichat.render.markdown.whole_text import parse_whole
from minichat.transfer.export.mathml import formula
from minichat.transfer.export.portable_markdown import portable_stretches

# Pygments gets as many characters as it can do in about half a second. Later code has no colours.
HIGHLIGHTED_LIMIT = 60_000
_LEXER_COST = 4000  # loading a language takes as long as highlighting this much

_LINKABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_BREAKS = {"softbreak": "\n", "hardbreak": "<br>\n", "hr": "<hr>\n"}
# As classes, since the page's policy forbids a style attribute.
_ALIGNMENTS = {"text-align:center": ' class="center"', "text-align:right": ' class="right"'}

TimeLink = Callable[[Moment], str]  # the opening tag of a link to that moment, or ""


class Markup:
    """Owns what is left of one page's allowance for highlighting."""

    def __init__(self) -> None:
        self._to_highlight = HIGHLIGHTED_LIMIT
        self._languages: set[str] = set()
        self._formatter = HtmlFormatter(nowrap=True)

    def answer(self, text: str, time_link: TimeLink | None = None) -> str:
        portable = "".join(stretch.source for stretch in portable_stretches(text))
        body = "".join(_Writer(self.code, time_link).html(parse_whole(portable)))
        return f'<div class="answer" dir="auto">{body}</div>\n'

    def code(self, text: str, language: str) -> str:
        cost = len(text)
        if language not in self._languages:
            cost += _LEXER_COST
        if language and cost <= self._to_highlight:
            self._to_highlight -= cost
            self._languages.add(language)
            lexer = _lexer(language)
            if lexer:
                return f"<pre><code>{highlight(text, lexer, self._formatter)}</code></pre>\n"
        return f"<pre><code>{escape(text, quote=False)}</code></pre>\n"


class _Writer:
    """Writes the parser's tokens itself, so that no tag in the text can reach the page."""

    def __init__(self, code: Callable[[str, str], str], time_link: TimeLink | None) -> None:
        self._code = code
        self._time_link = time_link
        self._link_closers: list[str] = []  # for the links and images that are open

    def html(self, tokens: Sequence[Token]) -> Iterator[str]:
        for token in tokens:
            match token.type:
                case "text":
                    yield self._text(token.content)
                case "text_special" | "address":
                    yield escape(token.content, quote=False)
                case "code_inline":
                    yield f"<code>{escape(token.content, quote=False)}</code>"
                case "math" | "display_math":
                    display = token.type == "display_math"
                    yield formula(token.content, token.markup, display=display)
                case "fence":
                    language = next(iter(token.info.split()), "")
                    yield self._code(token.content, language)
                case "code_block":
                    yield self._code(token.content.removesuffix("\n"), "")
                case "link_open":
                    yield self._open_link(token, str(token.attrs["href"]))
                case "link_close":
                    yield self._link_closers.pop()
                case "image":
                    yield self._open_link(token, str(token.attrs["src"])) + "Image: "
                    yield from self.html(token.children or ())
                    yield self._link_closers.pop()
                case "softbreak" | "hardbreak" | "hr":
                    yield _BREAKS[token.type]
                case _:
                    yield _tag(token)

    @property
    def _in_link(self) -> bool:
        return "</a>" in self._link_closers

    def _text(self, text: str) -> str:
        pieces = []
        at = 0
        if self._time_link and not self._in_link:
            for start, stop, moment in cited(text):
                if opener := self._time_link(moment):
                    before = escape(text[at:start], quote=False)
                    pieces.append(f"{before}{opener}{text[start:stop]}</a>")
                    at = stop
        pieces.append(escape(text[at:], quote=False))
        return "".join(pieces)

    def _open_link(self, token: Token, address: str) -> str:
        """One that is not to the web, or is inside another, stays text and shows its address."""
        if _LINKABLE.match(address) and not self._in_link:
            self._link_closers.append("</a>")
            title = token.attrs.get("title")
            tip = f' title="{escape(str(title))}"' if title else ""
            return f'<a href="{escape(address)}"{tip}>'
        if token.markup == "autolink":  # such as <std::vector>
            self._link_closers.append("&gt;")
            return "&lt;"
        self._link_closers.append(f" ({escape(address)})" if address else "")
        return ""


def _tag(token: Token) -> str:
    """The start or end of an element that needs no more than its tag."""
    if token.hidden or token.tag in ("thead", "tbody"):  # a tight list hides its paragraphs
        return ""
    if token.nesting < 0:
        return f"</{token.tag}>"
    if "start" in token.attrs:
        return f'<ol start="{token.attrs["start"]}">'
    alignment = _ALIGNMENTS.get(str(token.attrs.get("style")), "")
    return f"<{token.tag}{alignment}>"


def link(url: str, label: str) -> str:
    return f'<a href="{escape(url)}">{label}</a>' if _LINKABLE.match(url) else label


@lru_cache(64)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None
