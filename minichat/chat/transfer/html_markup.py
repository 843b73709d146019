"""Answers and code as HTML. Tags in the text stay text, and images become links."""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from minichat.chat.transfer.fences import stretches
from minichat.chat.transfer.portable import portable_stretches
from minichat.core.markdown import FORMULA

# Both libraries are pure Python, so each gets as many characters as it can do in about half a
# second. What comes after is laid out more simply, and no text is lost.
PARSED_LIMIT, HIGHLIGHTED_LIMIT = 200_000, 60_000
_LEXER_COST = 4000  # loading a language takes as long as highlighting this much

_LINKABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_FORMULA = re.compile(FORMULA, re.VERBOSE | re.DOTALL)
_CJK_STRONG = re.compile(r"\*\*([^*`$\\\[\n]*[\u3000-\u303f\uff00-\uffef”][^*`$\\\[\n]*)\*\*")
_SIMPLE = re.compile(r"`([^`\n]+)`|\*\*([^*\n]+)\*\*|^#{1,6} (.+)", re.MULTILINE)


class Markup:
    def __init__(self) -> None:
        self._to_parse, self._to_highlight = PARSED_LIMIT, HIGHLIGHTED_LIMIT
        self._languages: set[str] = set()
        self._formatter = HtmlFormatter(nowrap=True)
        self._parser = MarkdownIt("js-default", {"maxNesting": 20})
        self._parser.inline.ruler.before("escape", "formula", _formula)
        self._parser.inline.ruler.before("emphasis", "cjk_strong", _cjk_strong)
        self._parser.validateLink = lambda url: bool(_LINKABLE.match(url))  # type: ignore[method-assign]
        self._parser.add_render_rule("image", _image)
        self._parser.add_render_rule("th_open", _cell)
        self._parser.add_render_rule("td_open", _cell)
        self._parser.add_render_rule("fence", lambda _, tokens, n, *rest: self._fence(tokens[n]))

    def answer(self, text: str) -> str:
        if len(text) > self._to_parse:
            body = "".join(
                _simple(source) if code is None else self.code(code, language)
                for source, code, language in stretches(text)
            )
        else:
            self._to_parse -= len(text)
            body = self._parser.render("".join(each.source for each in portable_stretches(text)))
        return f'<div class="answer" dir="auto">{body}</div>\n'

    def code(self, text: str, language: str) -> str:
        cost = len(text) + _LEXER_COST * (language not in self._languages)
        if language and cost <= self._to_highlight:
            self._to_highlight -= cost
            self._languages.add(language)
            if lexer := _lexer(language):
                return f"<pre><code>{highlight(text, lexer, self._formatter)}</code></pre>\n"
        return f"<pre><code>{escape(text, quote=False)}</code></pre>\n"

    def _fence(self, token: Token) -> str:
        return self.code(token.content, next(iter(token.info.split()), ""))


def link(url: str, label: str) -> str:
    return f'<a href="{escape(url)}">{label}</a>' if _LINKABLE.match(url) else label


@lru_cache(64)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


def _simple(prose: str) -> str:
    """Lines as they were written, with only code, bold and headings marked."""

    def mark(found: re.Match[str]) -> str:
        return f"<code>{found[1]}</code>" if found[1] else f"<b>{found[2] or found[3]}</b>"

    words = _SIMPLE.sub(mark, escape(prose.strip("\n"), quote=False))
    return f'<p class="plain">{words}</p>\n' if words else ""


def _formula(state: StateInline, silent: bool) -> bool:
    """Show LaTeX as its source. Read as Markdown, it would lose backslashes and asterisks."""
    found = _FORMULA.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        token = state.push("code_inline", "code", 0)
        token.content, token.attrs = found[0], {"class": "formula"}
    state.pos = found.end()
    return True


def _cjk_strong(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space beside punctuation in emphasis, and CJK text has none."""
    found = _CJK_STRONG.match(state.src, state.pos, min(state.posMax, state.pos + 200))
    if silent or not found or state.src.count("**", 0, state.pos) % 2:
        return False
    state.push("strong_open", "strong", 1)
    state.push("text", "", 0).content = found[1]
    state.push("strong_close", "strong", -1)
    state.pos = found.end()
    return True


def _image(renderer: Any, tokens: Sequence[Token], n: int, *rest: Any) -> str:
    address = str(tokens[n].attrs["src"])
    return link(address, escape(f"Image: {tokens[n].content or address}"))


def _cell(renderer: Any, tokens: Sequence[Token], n: int, *rest: Any) -> str:
    """Alignment comes as a style attribute, which the page's policy forbids."""
    side = str(tokens[n].attrs.get("style", "")).partition(":")[2]
    return f'<{tokens[n].tag} class="{side}">' if side else f"<{tokens[n].tag}>"
