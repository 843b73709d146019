"""Pygments tokens as style roles. Importing this is slow: do it on first use."""

from functools import cache, lru_cache
from threading import Lock

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Token, _TokenType

from minichat.render.rows import Span

# Pygments searches every installed package for a name that it lacks, so ask only for its own.
_LANGUAGES = {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}
_ALIASES = {"yml": "yaml", "jsonc": "json", "h": "c", "kt": "kotlin", "svg": "xml", "env": "sh"}
# A lexer's first use compiles rules into its class, which two threads must not do at once.
_COMPILING = Lock()

_ROLES = {
    Token.Comment: "comment",
    Token.Comment.Preproc: "keyword",
    Token.Comment.PreprocFile: "string",
    Token.Keyword: "keyword",
    Token.Keyword.Constant: "number",
    Token.Keyword.Type: "type",
    Token.Operator.Word: "keyword",
    Token.String: "string",
    Token.String.Escape: "number",
    Token.String.Interpol: "number",
    Token.Number: "number",
    Token.Name.Attribute: "type",
    Token.Name.Builtin: "type",
    Token.Name.Class: "type",
    Token.Name.Constant: "number",
    Token.Name.Decorator: "function",
    Token.Name.Exception: "type",
    Token.Name.Function: "function",
    Token.Name.Tag: "function",
    Token.Generic.Deleted: "error",
    Token.Generic.Emph: "italic",
    Token.Generic.Error: "error",
    Token.Generic.Heading: "bold",
    Token.Generic.Inserted: "success",
    Token.Generic.Prompt: "comment",
    Token.Generic.Strong: "bold",
    Token.Generic.Subheading: "function",
}


def highlight(language: str, text: str) -> list[list[Span]]:
    """The spans of each line. The text ends with a newline, as lexers expect."""
    lexer = _lexer(language)
    tokens = list(lexer.get_tokens_unprocessed(text)) if lexer else []
    if "".join([value for _, _, value in tokens]) != text:  # some lexers drop what they can't read
        tokens = [(0, Token.Text, text)]

    runs: list[list[str]] = []
    for _, kind, value in tokens:
        style = _style(kind)
        if runs and runs[-1][1] == style:
            runs[-1][0] += value
        else:
            runs.append([value, style])

    lines: list[list[Span]] = [[]]
    for value, style in runs:
        for index, part in enumerate(value.split("\n")):
            if index:
                lines.append([])
            if part:
                lines[-1].append(Span(part, style))
    return lines


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    language = _ALIASES.get(language, language)
    if language not in _LANGUAGES:
        return None
    with _COMPILING:
        return get_lexer_by_name(language, startinline=True)  # PHP seldom comes with its "<?php"


@cache
def _style(kind: _TokenType) -> str:
    if kind in _ROLES:
        return f"surface {_ROLES[kind]}"
    return _style(kind.parent) if kind.parent else "surface"
