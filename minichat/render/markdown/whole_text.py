"""A finished text as markdown-it's tokens, for the HTML export. Import it on first use.

The screen finds blocks with the splitter, since its text is still growing. Here markdown-it finds
them, and the text inside goes through the same inline parser.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.token import Token
from markdown_it.utils import EnvType

from minichat.core.markdown import FORMULA_CLOSERS
from minichat.render.markdown.parser import MARKUP, ModelMarkdown, inline_tokens

_DEEPEST = 40  # a quote counts as one level, and a list item as two
# The inline parser's time grows with the square of a paragraph, so a huge one is parsed in pieces.
# Each ends with a line if it can, and otherwise with a word.
_PIECE = re.compile(r".{1,8000}\Z|.{1,8000}\n|.{1,8000} |.{1,8000}", re.DOTALL)


def _display_formula(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A formula's lines may look like list items or underlines, and must share a paragraph."""
    first = _line(state, start)
    closer = FORMULA_CLOSERS.get(first[:2])
    if not closer or closer in first[2:] or state.is_code_block(start):
        return False
    for last in range(start + 1, end):
        line = _line(state, last)
        if not line or state.sCount[last] < state.blkIndent or line[:2] == "\\[":
            return False
        if closer in line:
            break
    else:
        return False
    if not silent:
        state.push("paragraph_open", "p", 1)
        source = state.getLines(start, last + 1, state.blkIndent, keepLastLF=False)
        state.push("inline", "", 0).content = source.strip()
        state.push("paragraph_close", "p", -1)
        state.line = last + 1
    return True


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it drops what is nested beyond its limit, so the marks become text before that."""
    return state.level >= _DEEPEST and paragraph(state, start, end, silent)


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _block_parser() -> MarkdownIt:
    parser = ModelMarkdown("commonmark", {"html": False, "maxNesting": _DEEPEST + 4})
    parser.enable("table").disable(["inline", "text_join"])
    parser.block.ruler.before("blockquote", "too_deep", _too_deep)
    parser.block.ruler.before("lheading", "formula", _display_formula, {"alt": ["paragraph"]})
    return parser


_BLOCKS = _block_parser()


def parse_whole(text: str) -> list[Token]:
    """The tokens of the blocks, with those of each paragraph, heading or cell in their place."""
    env: EnvType = {}  # gathers the link definitions
    tokens = []
    for token in _BLOCKS.parse(text, env):
        if token.type != "inline":
            tokens.append(token)
        elif MARKUP.search(token.content):
            for piece in _PIECE.findall(token.content):
                tokens += inline_tokens(piece, env)
        else:
            tokens.append(Token("text", "", 0, content=token.content))
    return tokens
