"""LaTeX formulas as Unicode. Importing this loads pylatexenc: do it on first use.

pylatexenc supplies the symbols and alphabets. Its own converter is not used, since it has no
superscripts, drops the macros that it doesn't know, and writes the fraction (a+b)/c as a+b/c.
"""

import re
import unicodedata
from functools import lru_cache

from pylatexenc.latex2text import fmt_math_text_style, get_default_latex_context_db

_TOKEN = re.compile(r"\\(?:begin|end) *\{[^{}]*\}|\\[A-Za-z]+|\\\\(?:\[\d\w*\])?|\\.|\s+|.", re.S)
_DEEPEST = 24

_SCRIPTS = {
    "^": dict(
        zip(
            "0123456789+-−=()abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVW⊤∘′*†",
            "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂᵀ°′*†",
            strict=True,
        )
    ),
    "_": dict(
        zip("0123456789+-−=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)
    ),
}
_ACCENTS = {
    "hat": "\u0302", "widehat": "\u0302", "tilde": "\u0303", "widetilde": "\u0303",
    "bar": "\u0304", "overline": "\u0305", "dot": "\u0307", "ddot": "\u0308", "vec": "\u20d7",
    "underline": "\u0332", "not": "\u0338",
}  # fmt: skip
_ALPHABETS = {
    "mathbb": "doublestruck",
    "mathcal": "script",
    "mathscr": "script",
    "mathfrak": "fraktur",
}
_BRACKETS = {
    "pmatrix": "()",
    "bmatrix": "[]",
    "Bmatrix": "{}",
    "vmatrix": "||",
    "Vmatrix": "‖‖",
    "cases": "{ ",
}
_TEXT = re.compile("text(?:bf|it|rm|tt|sf)?|mbox|operatorname")
_FONT = re.compile("math(?:rm|bf|it|sf|tt|op)|boldsymbol|bm|(?:under|over)brace")
_SILENT = re.compile(
    "left|right|middle|[bB]igg?[lrm]?|(?:display|text)style|(?:no)?limits|nonumber|!"
)
_FUNCTION = re.compile(
    "(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|log|ln|lg|exp|lim|max|min|sup|inf|arg|det|dim|gcd|deg|ker|mod|Pr"
)
_SYMBOLS = {
    spec.macroname: spec.simplify_repl
    for spec in reversed(list(get_default_latex_context_db().iter_macro_specs()))
    if isinstance(spec.simplify_repl, str) and len(spec.simplify_repl) == 1
} | {
    "implies": "⟹", "impliedby": "⟸", "iff": "⟺", "to": "→", "gets": "←", "ne": "≠", "neq": "≠",
    "le": "≤", "ge": "≥", "lt": "<", "gt": ">", "land": "∧", "lor": "∨", "neg": "¬", "mid": "|",
    "|": "‖", "lVert": "‖", "rVert": "‖", "lvert": "|", "rvert": "|", "top": "⊤", "bot": "⊥",
    "dots": "…", "cdots": "⋯", "prime": "′", "circ": "∘", "bmod": " mod ", "colon": ":",
    "quad": "\u00a0 ", "qquad": "\u00a0\u00a0 ", ",": " ", ";": " ", ":": " ", " ": " ", "\n": " ",
}  # fmt: skip
# A numerator that is one term, or a denominator that is one factor, needs no brackets.
_TERM = re.compile(r"(?:[\w.√∂∞′!\u0300-\u036f]|\([^()]*\))*")
_BINDS = re.compile(r"[\w^(]|\\(?:pi|sqrt|left|[dt]?frac)")
_FACTOR = re.compile(r"(?:[\d.]+|[d∂√]?\w|\([^()]*\))[⁰¹²³⁴-⁹ⁿ₀-₉ᵢₙ!]*")


@lru_cache(maxsize=512)
def to_unicode(latex: str, *, display: bool = False) -> tuple[str, ...]:
    """The formula's lines: one unless it is displayed, and none if it cannot be shown."""
    try:
        text = _Reader(latex).until("")
    except RecursionError:
        return ()
    lines = [re.sub("[ \t]+", " ", line).strip(" ") for line in text.split("\n") if line.strip()]
    if lines and not display:
        return ("; ".join(lines),)
    return tuple(lines)


class _Reader:
    def __init__(self, latex: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(latex)[::-1]  # the next one is last
        self._depth = 0
        self._in_text = False

    def until(self, closer: str) -> str:
        parts: list[str] = []
        while self._tokens and not (closer and self._tokens[-1].startswith(closer)):
            if parts and parts[-1][-1:].isalnum() and _FUNCTION.fullmatch(self._tokens[-1][1:]):
                parts.append(" ")
            parts.append(self._next())
        del self._tokens[-1:]  # the closer, if it came
        return "".join(parts)

    def _peek(self) -> str:
        """The next token that is not space."""
        if self._tokens and self._tokens[-1].isspace():
            self._tokens.pop()
        return self._tokens[-1] if self._tokens else ""

    def _argument(self) -> str:
        return self._next() if self._peek() else ""

    def _next(self) -> str:
        if self._depth > _DEEPEST:
            raise RecursionError
        self._depth += 1
        text = self._convert(self._tokens.pop())
        self._depth -= 1
        return text

    def _convert(self, token: str) -> str:
        if token == "{":
            return self.until("}")
        if token in _SCRIPTS and not self._in_text:
            return _script(token, self._argument().strip())
        if token.isspace() or token in "&~":
            return " "
        if token.startswith("\\\\"):
            return "\n"
        if token.startswith("\\begin") and token.endswith("}"):
            return self._environment(token[:-1].partition("{")[2])
        if token.startswith("\\") and len(token) > 1:
            return self._macro(token[1:])
        return token

    def _environment(self, name: str) -> str:
        if name == "array":
            self._argument()  # the columns' alignment
        body = self.until("\\end").strip()
        if name not in _BRACKETS:
            return body
        rows = "; ".join(line.strip() for line in body.split("\n"))
        return _BRACKETS[name][0] + rows + _BRACKETS[name][1]

    def _macro(self, name: str) -> str:
        if name in ("frac", "dfrac", "tfrac", "cfrac"):
            text = f"{_grouped(self._argument(), _TERM)}/{_grouped(self._argument(), _FACTOR)}"
            # Without brackets, a factor that follows would seem to be part of the denominator.
            bound = self._tokens and _BINDS.fullmatch(self._tokens[-1])
            return f"({text})" if bound else text
        if name == "sqrt":
            degree = ""
            if self._peek() == "[":
                self._tokens.pop()
                degree = _script("^", self.until("]"))
            return f"{degree}√{_grouped(self._argument(), _FACTOR)}"
        if name in ("binom", "dbinom"):
            return f"C({self._argument()}, {self._argument()})"
        if name == "pmod":
            return f" (mod {self._argument()})"
        if name == "boxed":
            return f"[ {self._argument()} ]"
        if name in _ACCENTS:
            marked = "".join(letter + _ACCENTS[name] for letter in self._argument())
            return unicodedata.normalize("NFC", marked)
        if name in _ALPHABETS:
            return str(fmt_math_text_style(self._argument(), _ALPHABETS[name]))
        if _TEXT.fullmatch(name):
            was_in_text = self._in_text
            self._in_text = True
            text = self._argument()
            self._in_text = was_in_text
            return text
        if _FONT.fullmatch(name):
            return self._argument()
        if _SILENT.fullmatch(name):
            if name in ("left", "right") and self._peek() == ".":
                self._tokens.pop()
            return ""
        if _FUNCTION.fullmatch(name):
            return name if self._peek() in ("(", "_", "^", "\\left", "") else f"{name} "
        if name in _SYMBOLS or not name.isalpha():
            return str(_SYMBOLS.get(name, name))
        arguments = ""
        while self._tokens[-1:] == ["{"]:
            arguments += f"{{{self._next()}}}"
        return f"\\{name}{arguments}"


def _script(mark: str, text: str) -> str:
    letters = text.replace(" ", "")
    if letters and all(letter in _SCRIPTS[mark] for letter in letters):
        return "".join(_SCRIPTS[mark][letter] for letter in letters)
    return mark + (text if len(text) < 2 else f"({text})")


def _grouped(text: str, single: re.Pattern[str]) -> str:
    text = text.strip()
    return text if single.fullmatch(text) else f"({text})"
