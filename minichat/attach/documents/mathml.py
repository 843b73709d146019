"""MathML as LaTeX, one element at a time from the inside out."""

import re
from collections.abc import Mapping

_END = "\x04"  # follows each element, so that its parent can tell its children apart
_SOURCE = "\x05"  # begins the LaTeX that the formula was made from, where it is given
_TEMPLATES = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msup": "{0}^{{{1}}}",
    "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munder": r"\underset{{{1}}}{{{0}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
}
_TAKES_SCRIPTS = {"msup", "msub", "msubsup", "munderover"}
_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")


def delimited(latex: str, *, is_block: bool) -> str:
    latex = latex.strip()
    if not latex:
        return ""
    return f"\n\n$${latex}$$\n\n" if is_block else f"${latex}$"


def as_latex(tag: str, attributes: Mapping[str, str], content: str, *, is_outermost: bool) -> str:
    """`content` is the element's text, or what this returned for each of its children."""
    children = content.removesuffix(_END).split(_END)
    latex = _element(tag.rpartition(":")[2], attributes, children)
    if not is_outermost:
        return latex + _END
    latex = attributes.get("alttext") or _INVISIBLE_OPERATORS.sub(" ", latex)
    return delimited(latex.replace(_SOURCE, ""), is_block=attributes.get("display") == "block")


def _element(tag: str, attributes: Mapping[str, str], children: list[str]) -> str:
    whole = _in_a_row(children)
    if tag == "mfrac" and re.fullmatch(r"0[a-z]*", attributes.get("linethickness", "")):
        return "{" + r" \atop ".join(children) + "}"
    if tag in _TEMPLATES:
        first, rest = children[0], [*children[1:], "", ""]
        if tag in _TAKES_SCRIPTS and len(first) > 1 and not first.isalnum():
            first = f"{{{first}}}"
        return _TEMPLATES[tag].format(first, *rest)
    match tag:
        case "msqrt":
            return rf"\sqrt{{{whole}}}"
        case "mtext":
            return rf"\text{{{whole}}}" if whole else " "
        case "mo":
            return re.sub("([{}%&#$])", r"\\\1", whole)
        case "mspace":
            return " "
        case "mfenced":
            inner = attributes.get("separators", ",")[:1].join(children)
            return attributes.get("open", "(") + inner + attributes.get("close", ")")
        case "mtable":
            return r"\begin{matrix}" + r" \\ ".join(children) + r"\end{matrix}"
        case "mtr" | "mlabeledtr":
            return " & ".join(children)
        case "mprescripts":
            return "\\prescripts"
        case "mmultiscripts":
            return _with_scripts(children)
        case "annotation" if "tex" in attributes.get("encoding", "").lower().replace("text", ""):
            return _SOURCE + whole
        case "annotation" | "annotation-xml" | "mphantom":
            return ""
        case "semantics":
            return next((one[1:] for one in children if one.startswith(_SOURCE)), whole)
    return whole


def _in_a_row(children: list[str]) -> str:
    """Two numbers side by side stay two."""
    pieces: list[str] = []
    for child in filter(None, children):
        if pieces and pieces[-1][-1].isdigit() and child[0].isdigit():
            pieces.append(r"\,")
        pieces.append(child)
    return "".join(pieces)


def _with_scripts(children: list[str]) -> str:
    """A base, pairs of lowered and raised scripts after it, and then those before it."""
    latex, scripts = children[0], children[1:]
    split = scripts.index("\\prescripts") if "\\prescripts" in scripts else len(scripts)
    after, before = scripts[:split], scripts[split + 1 :]
    for low, high in zip(after[::2], after[1::2], strict=False):
        latex += f"_{{{low}}}^{{{high}}}"
    for low, high in zip(before[::2], before[1::2], strict=False):
        latex = f"{{}}_{{{low}}}^{{{high}}}{latex}"
    return latex
