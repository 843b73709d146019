"""The words around a search match as they read, without their Markdown."""

from collections.abc import Iterator, Sequence

from markdown_it.token import Token

from minichat.chat.history.excerpts import excerpt, search_pattern
from minichat.core.markdown import fenced_blocks
from minichat.core.parts import Text
from minichat.core.turns import Turn
from minichat.render.markdown.latex import to_unicode
from minichat.render.markdown.whole_text import parse_whole

_REACH = 400  # characters that are parsed on each side of the match


def plain_excerpt(turns: Sequence[Turn], typed: str) -> str:
    pattern = search_pattern(typed)
    for turn in turns:
        for text in (turn.text, turn.reasoning):
            if found := pattern.search(text):
                plain = Turn(turn.role, (Text(_plain_around(text, found.start())),))
                # A match inside the markup, such as a link's address, is shown as written.
                return excerpt([plain], typed) or excerpt(turns, typed)
    return ""


def _plain_around(text: str, at: int) -> str:
    for block in fenced_blocks(text):
        if block.code_start <= at < block.code_end:
            return text[block.code_start : block.code_end]
    paragraph = text.rfind("\n\n", 0, at) + 1
    start = max(paragraph, at - _REACH)
    return "".join(_words(parse_whole(text[start : at + _REACH])))


def _words(tokens: Sequence[Token]) -> Iterator[str]:
    for token in tokens:
        if token.type in ("math", "display_math"):
            yield " ".join(to_unicode(token.content)) or token.content
        elif token.children:
            yield from _words(token.children)
        elif token.block or token.type in ("softbreak", "hardbreak"):
            yield f" {token.content} "
        else:
            yield token.content
