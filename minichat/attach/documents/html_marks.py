"""How each HTML element is written in Markdown, given the text that it holds.

Browsers ignore most white space, so `tidy` removes it. What must survive that is held as a
control character until `finished` puts it back.
"""

import re
from collections.abc import Callable, Mapping
from functools import partial

from minichat.attach.documents.numerals import numeral
from minichat.core.markdown import fenced

_KEPT_SPACE = "\x01"
_KEPT_NEWLINE = "\x02"
_ITEM_LABEL = "\x03"  # stands for an item's number, until its list ends
LINE_BREAK = "\n"

_TRACKING = re.compile(
    r"(?:utm_\w+|fbclid|gclid|dclid|msclkid|yclid|igshid|mc_[ce]id|_hsenc|_hsmi|mkt_tok|spm)=",
    re.IGNORECASE,
)


def tidy(text: str) -> str:
    """Single spaces, none around a line, and at most one blank line in a row."""
    if "  " in text:
        text = re.sub("  +", " ", text)
    if "\n" in text:
        text = text.replace(" \n", "\n").replace("\n ", "\n")
        text = re.sub("\n\n\n+", "\n\n", text)
    return text.strip()


def finished(text: str) -> str:
    text = tidy(text.replace("\xa0", " ").replace("\xad", ""))  # the second is a soft hyphen
    return text.replace(_KEPT_SPACE, " ").replace(_KEPT_NEWLINE, "\n").replace(_ITEM_LABEL, "-")


def verbatim(text: str) -> str:
    return text.replace(_ITEM_LABEL, "").replace(" ", _KEPT_SPACE).replace("\n", _KEPT_NEWLINE)


def on_one_line(text: str) -> str:
    """For a cell of a table."""
    return re.sub(f"[\n{_KEPT_NEWLINE}]+", "<br>", text)


def around(text: str, before: str, after: str) -> str:
    """Markdown's marks must touch the words, so outer spaces stay outside."""
    words = text.strip()
    if not words:
        return text
    start = len(text) - len(text.lstrip())
    return text[:start] + before + words + after + text[start + len(words) :]


def _emphasised(mark: str, text: str) -> str:
    if "\n\n" in text.strip():  # no mark reaches across paragraphs
        return text
    return around(text, mark, mark)


def _struck(text: str) -> str:
    return "\n\n".join(around(paragraph, "~~", "~~") for paragraph in text.split("\n\n"))


def _heading(level: int, text: str) -> str:
    words = tidy(text.replace("\n", " "))
    return f"\n\n{'#' * level} {words}\n\n" if words else "\n\n"


def _indented(text: str, indent: str) -> str:
    """Each line but the first."""
    indent = verbatim(indent)
    return text.replace("\n", "\n" + indent).replace(_KEPT_NEWLINE, _KEPT_NEWLINE + indent)


def _quoted(text: str) -> str:
    text = tidy(text)
    return f"\n\n> {_indented(text, '> ')}\n\n" if text else "\n\n"


def code_block(code: str) -> str:
    code = code.replace("\n\n", "\n").replace("\n", _KEPT_NEWLINE).strip(_KEPT_NEWLINE)
    return f"\n\n{fenced(code)}\n\n" if code else "\n\n"


def link(text: str, address: str) -> str:
    """An address that leads nowhere outside the page is dropped, as are tracking parameters."""
    address = "".join(address.strip().replace(" ", "%20").split())
    if not address or address.lower().startswith(("#", "javascript:", "data:")):
        return text
    rest, hash_sign, fragment = address.partition("#")
    path, _, query = rest.partition("?")
    query = "&".join(pair for pair in query.split("&") if not _TRACKING.match(pair))
    address = path + ("?" + query if query else "") + hash_sign + fragment
    if text.strip() == address.removeprefix("mailto:") or "\n\n" in text.strip():
        return text
    return around(text, "[", f"]({address})")


def list_item(text: str) -> str:
    text = tidy(text).replace("\n\n", "\n")
    return f"\n{_ITEM_LABEL} {_indented(text, '   ')}"


def numbered(items: str, attributes: Mapping[str, str], values: list[str]) -> str:
    """A whole list, with the labels that a browser gives. `values` has each item's own number."""
    step = -1 if "reversed" in attributes else 1
    number = integer(attributes.get("start", ""), len(values) if step < 0 else 1)
    style = attributes.get("type", "1")
    before, *bodies = items.split(_ITEM_LABEL)
    pieces = [before]
    for index, body in enumerate(bodies):
        if index < len(values):
            number = integer(values[index], number)
        if body.strip():
            pieces.append(_label(number, style) + body)
        number += step
    return f"\n\n{''.join(pieces)}\n\n"


def _label(number: int, style: str) -> str:
    if style == "disc":
        return "-"
    return numeral(number, style if style in ("i", "I") or number <= 26 else "1") + "."


def integer(value: str, default: int) -> int:
    """As a browser reads an attribute, where "2px" is 2."""
    found = re.match(r"\s*([+-]?[0-9]{1,9})", value)
    return int(found[1]) if found else default


def boxed(text: str) -> str:
    """A field or a button, which must not run into the words beside it."""
    return f" [{text.strip()}] " if text.strip() else " "


def form_field(attributes: Mapping[str, str]) -> str:
    kind = attributes.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return " [x] " if "checked" in attributes else " [ ] "
    if kind in ("hidden", "password"):
        return " "
    return boxed(" ".join(attributes.get("value", "").split()))


def _spaced(text: str) -> str:
    return f" {text} "


HEADINGS = {f"h{level}": partial(_heading, level) for level in range(1, 7)}
BY_TAG: dict[str, Callable[[str], str]] = {
    **HEADINGS,
    **dict.fromkeys(("b", "strong"), partial(_emphasised, "**")),
    **dict.fromkeys(("i", "em"), partial(_emphasised, "*")),
    **dict.fromkeys(("code", "kbd", "samp"), partial(_emphasised, "`")),
    **dict.fromkeys(("s", "del", "strike"), _struck),
    **dict.fromkeys(("button", "textarea"), boxed),
    **dict.fromkeys(("label", "text", "tspan"), _spaced),  # the last two are SVG's
    "sup": partial(around, before="<sup>", after="</sup>"),
    "sub": partial(around, before="<sub>", after="</sub>"),
    "ins": partial(around, before="<ins>", after="</ins>"),
    "q": partial(around, before="“", after="”"),
    "rt": partial(around, before="(", after=")"),  # the reading above a CJK character
    "rp": lambda _: "",  # the brackets for a browser that can't put it there
    "blockquote": _quoted,
    "hr": lambda _: "\n\n---\n\n",
}
