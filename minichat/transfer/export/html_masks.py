"""Hiding from a CommonMark parser what it would misread: formulas, tags and CJK emphasis.

Each becomes one of Unicode's noncharacters, which no text may hold, until it has been parsed.
"""

import re
from collections.abc import Iterator

from minichat.core.markdown import CODE_SPAN, FORMULA
from minichat.transfer.export.portable_markdown import portable_stretches

_FORMULA, _LETTER, _TILDE = "\ufdd0", "\ufdd1", "\ufdd2"
_ANGLE = "\u2e3c\ufdd3\u2e3c"  # between punctuation marks, so that emphasis treats it as one
_MASKS = re.compile("[\ufdd0-\ufdd3]")
_TRICKY = re.compile(r"[$\\<~]|\*\*")
_CJK_MARK = r"[\u3000-\u303f\uff00-\uffef“”]"
_PIECE = re.compile(
    rf"""(?=[`$\\<~*]) (?: {CODE_SPAN} | (?P<formula>{FORMULA}) | \\.
    | <(?i:https?://|mailto:)[^\s<>]*> | (?<=\]\()< | ~~+ | (?P<single>[<~])
    | \*\*(?P<strong>[^\s*][^*`$\\<~\n]{{0,200}})(?<!\s)\*\* )""",
    re.VERBOSE | re.DOTALL,
)
# No formula or code span runs past a blank line, or into a list item, a heading or a table row.
_BLOCK_END = re.compile(r"(\n(?=[ \t>]*(?:\n|\||[-*+] |\d{1,9}[.)] |#{1,6} )))")
_CELL_END = re.compile(r"((?<!\\)\|)")
_CJK_EDGE = re.compile(rf"^{_CJK_MARK}|{_CJK_MARK}$")


class Masked:
    def __init__(self, text: str) -> None:
        self._formulas: list[str] = []
        stretches = portable_stretches(_MASKS.sub("\ufffd", text))
        self.text = "".join(
            self._prose(source) if code is None else source for source, code, _ in stretches
        )

    def pieces(self, parsed: str) -> Iterator[tuple[str, bool]]:
        """Text from the parser as it was written, in pieces, each with whether it is a formula."""
        if not _MASKS.search(parsed):
            yield parsed, False
            return
        parsed = parsed.replace(_ANGLE, "<").replace(_LETTER, "").replace(_TILDE, "~")
        for n, piece in enumerate(re.split(f"{_FORMULA}([0-9]+){_FORMULA}", parsed)):
            is_formula = bool(n % 2) and len(piece) < 10 and int(piece) < len(self._formulas)
            yield self._formulas[int(piece)] if is_formula else piece, is_formula

    def restored(self, parsed: str) -> str:
        return "".join(piece for piece, _ in self.pieces(parsed))

    def _prose(self, prose: str) -> str:
        blocks = _BLOCK_END.split(prose)
        return "".join(self._block(each) if _TRICKY.search(each) else each for each in blocks)

    def _block(self, block: str) -> str:
        if not block.lstrip(" \t>").startswith("|"):
            return _PIECE.sub(self._mask, block)
        known = len(self._formulas)
        row = "".join(_PIECE.sub(self._mask, cell) for cell in _CELL_END.split(block))
        self._formulas[known:] = [each.replace("\\|", "|") for each in self._formulas[known:]]
        return row

    def _mask(self, found: re.Match[str]) -> str:
        if found["formula"]:
            self._formulas.append(re.sub(r"\n[ \t]*>[ >]*", "\n", found[0]))
            return f"{_FORMULA}{len(self._formulas) - 1}{_FORMULA}"
        if found["single"]:
            return _ANGLE if found[0] == "<" else _TILDE
        if found["strong"] and _CJK_EDGE.search(found["strong"]):
            # CommonMark wants a space beside punctuation in emphasis, and CJK text has none.
            return f"**{_LETTER}{found['strong']}{_LETTER}**"
        return found[0]
