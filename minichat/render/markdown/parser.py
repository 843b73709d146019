"""markdown-it's inline parser, set up for what models write. Import it on first use."""

import re

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_inline.state_inline import Scanned, StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType

from minichat.core.markdown import FORMULA, escaped_path, replace_paths
from minichat.render.rows import Definitions

# Text with none of these needs no parsing.
MARKUP = re.compile(r"[*_`\[\\$&<~\t\n]|://")

_CJK = re.compile(
    "[\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef"
    "\U00020000-\U0003ffff]"
)
_MATH = re.compile(FORMULA, re.VERBOSE | re.DOTALL)
# "\[1\]" and "\[see below\]" are escaped brackets rather than formulas.
_BRACKETED_WORDS = re.compile(r"\d+|\w{2,}[\w ,.']*")
_SCHEME = re.compile(r"(?<![A-Za-z0-9])https?$", re.IGNORECASE)
_ADDRESS = re.compile(
    r"://(?:[^\s<>()\[\]`\"\u2018-\u201f\u3000-\u303f\uff00-\uffef]|\([^\s()]*\))+"
)


class ModelMarkdown(MarkdownIt):
    """Destinations stay as written, because they are shown. Only http(s) ones become links."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


class _State(StateInline):
    def scanDelims(self, start: int, canSplitWord: bool) -> Scanned:
        """CommonMark wants a space beside punctuation in emphasis, and CJK text has none."""
        scanned = super().scanDelims(start, canSplitWord)
        stop = start + scanned.length
        before = self.src[start - 1] if start else " "
        after = self.src[stop] if stop < self.posMax else " "
        if canSplitWord and _CJK.search(before + after):
            return Scanned(not after.isspace(), not before.isspace(), scanned.length)
        return scanned


def _math(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\":
        return False
    match = _MATH.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    latex = match[match.lastgroup or 0]
    if not latex.strip():
        return False
    if match.lastgroup == "brackets" and _BRACKETED_WORDS.fullmatch(latex):
        return False
    if not silent:
        display = match.lastgroup in ("dollars", "brackets")
        token = state.push("display_math" if display else "math", "", 0)
        token.content, token.markup = latex, match[0]
    state.pos = match.end()
    return True


def _bare_address(state: StateInline, silent: bool) -> bool:
    """Take an address whole, before its underscores can turn into emphasis."""
    if silent or state.linkLevel or state.src[state.pos] != ":":
        return False
    scheme = _SCHEME.search(state.pending[-6:])
    if not scheme:
        return False
    rest = _ADDRESS.match(state.src, state.pos, state.posMax)
    if not rest:
        return False
    address = rest[0].rstrip(".,:;!?*_~'")
    state.pending = state.pending[: -len(scheme[0])]
    state.push("address", "", 0).content = scheme[0] + address
    state.pos += len(address)
    return True


def _plain_brackets(state: StateInline, silent: bool) -> bool:
    """Looking for a link at each bracket of a matrix is slow, and needless if there is none."""
    if state.src[state.pos] not in "[!" or silent or state.env or "](" in state.src:
        return False
    state.pending += state.src[state.pos]
    state.pos += 1
    return True


_PARSER = ModelMarkdown("commonmark", {"html": False, "maxNesting": 6}).enable("strikethrough")
_PARSER.inline.ruler.before("escape", "math", _math)
_PARSER.inline.ruler.before("escape", "bare_address", _bare_address)
_PARSER.inline.ruler.before("escape", "plain_brackets", _plain_brackets)
# Rules are compiled on first use, which is not safe while another thread warms the parser up.
_PARSER.inline.ruler.getRules("")
_PAIRING_RULES = _PARSER.inline.ruler2.getRules("")


def parse(text: str, definitions: Definitions) -> list[Token]:
    """The inline tokens of one paragraph or cell."""
    env: EnvType = {}
    if definitions and "[" in text:
        # In reverse, so that the first definition of a label counts.
        env["references"] = {
            normalizeReference(label): {"href": destination, "title": ""}
            for label, destination in reversed(definitions)
        }
    return inline_tokens(text, env)


def inline_tokens(text: str, env: EnvType) -> list[Token]:
    """`env` has the link definitions, as markdown-it keeps them."""
    state = _State(replace_paths(text, escaped_path), _PARSER, env, [])
    _PARSER.inline.tokenize(state)
    for rule in _PAIRING_RULES:
        rule(state)
    return state.tokens
