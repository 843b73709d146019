"""Markdown as it reads, without its markup, for a row of a list."""

from collections.abc import Iterator, Sequence

from markdown_it.token import Token

from minichat.render.markdown.latex import to_unicode
from minichat.render.markdown.whole_text import parse_whole


def plain_text(markdown: str) -> str:
    return "".join(_words(parse_whole(markdown)))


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
