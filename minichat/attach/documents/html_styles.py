"""The little of CSS that changes what a page says: hidden, raised, lowered and struck text.

Only an element's own `style` and rules for one class or id are read. Where another rule might
show an element again, it counts as shown.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple


class Appearance(NamedTuple):
    is_hidden: bool = False
    keeps_its_place: bool = False  # though it is hidden
    is_duplicate: bool = False  # a drawing of a formula, whose source stands beside it
    like_tags: tuple[str, ...] = ()  # tags that have the same effect, such as "sup"


PLAIN = Appearance()

_DRAWN_FORMULA = re.compile(r"\b(?:katex-html|mwe-math-fallback|MathJax(?:_[A-Z]\w+)?(?!\S))")
_SIMPLE_SELECTOR = re.compile(r"[a-z0-9]*[.#][\w-]+")
_DECLARATION = re.compile(r"(?<![\w-])([\w-]++)\s*:\s*([^;!]*)(!?)")
_READ = re.compile("display|visibility|vertical-align|text-decoration|white-space|opacity", re.I)
_ZERO = re.compile(r"0(?:\.0+)?(?:px|pt|r?em|%)?")
# Layouts give a box no opacity, and a script sets it again.
_HOLDS_ONLY_TEXT = {"span", "font", "p"}


class StyleSheet:
    """Owns the rules of a document's <style> elements."""

    def __init__(self) -> None:
        self._rules: dict[str, str] = {}  # declarations, by a selector such as "p.note"
        self._sometimes_shown: set[str] = set()  # classes and ids, as ".tab"

    def add(self, css: str) -> None:
        for selectors, declarations, is_conditional in rules(css):
            if _READ.search(declarations):
                self._add_rule(selectors, declarations, is_conditional=is_conditional)

    def _add_rule(self, selectors: str, declarations: str, *, is_conditional: bool) -> None:
        style = _declared(declarations)
        shows = style.get("display", "none") != "none" or style.get("visibility") == "visible"
        shows = shows or not _ZERO.fullmatch(style.get("opacity", "0"))
        for selector in map(str.strip, selectors.split(",")):
            if _SIMPLE_SELECTOR.fullmatch(selector) and not is_conditional:
                self._rules[selector] = f"{self._rules.get(selector, '')[-500:]};{declarations}"
            elif shows:
                subject = re.split(r"[\s>+~]", selector)[-1]
                self._sometimes_shown.update(re.findall(r"[.#][\w-]+", subject))

    def look_of(self, tag: str, attributes: Mapping[str, str]) -> Appearance:
        classes = attributes.get("class", "")
        if tag in ("html", "body") or "mwe-math-mathml" in classes:  # hidden only for a while
            return PLAIN
        if classes and tag in ("span", "div", "img") and _DRAWN_FORMULA.search(classes):
            return Appearance(is_duplicate=True)
        declarations = []
        if "hidden" in attributes and attributes["hidden"] != "until-found":
            declarations.append("display: none")
        if self._rules:
            names = [f".{name}" for name in classes.split()] + [f"#{attributes.get('id', '')}"]
            for name in names:
                declarations += [self._rules.get(name, ""), self._rules.get(tag + name, "")]
            if not self._sometimes_shown.isdisjoint(names):
                declarations.append("display: revert; visibility: visible; opacity: 1")
        declarations.append(attributes.get("style", ""))
        return _look(tag, ";".join(declarations))


def rules(css: str) -> Iterator[tuple[str, str, bool]]:
    """The selectors and declarations of each, and whether it stands inside another."""
    css = re.sub(r"/\*.*?(?:\*/|\Z)", "", css, flags=re.DOTALL)
    enclosing: list[str] = []  # the text before each open brace
    for before, brace in re.findall(r"([^{}]*)([{}]|\Z)", css):
        declarations, selectors = before, ""
        if brace == "{":
            declarations, _, selectors = before.rpartition(";")
        if enclosing:
            yield enclosing[-1], declarations, len(enclosing) > 1
        if brace == "{":
            enclosing.append(selectors.replace("<!--", ""))
        elif enclosing:
            enclosing.pop()


def settings(declarations: str) -> list[tuple[str, str, bool]]:
    """Each property with its value, and whether that is !important."""
    found = _DECLARATION.findall(declarations.lower())
    return [(name, value.strip(), bool(mark)) for name, value, mark in found]


def _declared(declarations: str) -> dict[str, str]:
    return {name.removesuffix("-line"): value for name, value, _ in settings(declarations)}


@lru_cache(maxsize=1024)
def _look(tag: str, declarations: str) -> Appearance:
    style = _declared(declarations)
    display = style.get("display", "")
    is_invisible = style.get("visibility") == "hidden"
    if tag in _HOLDS_ONLY_TEXT:
        is_invisible |= bool(_ZERO.fullmatch(style.get("opacity", "")))
    effects = {
        "div": display in ("block", "flex", "grid", "list-item", "table-row"),
        "label": display == "table-cell",
        "pre": style.get("white-space") in ("pre", "pre-wrap", "pre-line") and tag != "pre",
        "sup": style.get("vertical-align") == "super",
        "sub": style.get("vertical-align") == "sub",
        "s": "line-through" in style.get("text-decoration", ""),
    }
    look = Appearance(
        is_hidden=display == "none" or is_invisible,
        keeps_its_place=is_invisible and display != "none" and tag in ("td", "th"),
        like_tags=tuple(same_as for same_as, applies in effects.items() if applies),
    )
    return PLAIN if look == PLAIN else look
