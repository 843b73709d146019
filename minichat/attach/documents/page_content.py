"""Taking the menus, footers and sidebars off a web page.

Nothing is picked out as the article, since a wrong pick would lose it. What looks like
furniture is removed, and all else stays.
"""

import re
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from minichat.attach.documents.html import NEVER_SHOWN

_MOST_TAGS = 300_000  # a larger page is data, and its tree would take too much memory
_LEAST_ARTICLE = 500  # characters outside links; with fewer, the links may be the content
_ARTICLE_SHARE = 0.6  # of the page's prose
_FURNITURE_SHARE = 0.3  # one piece of furniture has less of it than this
_BOXES = {"div", "section", "ul", "ol", "dl", "form", "nav", "aside", "header", "footer", "menu"}
_ARTICLE_BOXES = {*_BOXES, "article", "main", "td"} - {"ul", "ol", "dl"}
_MENU_ROLES = {"navigation", "menu", "menubar", "search"}
_EDGE_ROLES = {"banner", "contentinfo", "complementary", "dialog"}
_FURNITURE_NAME = re.compile(
    r"(?<![a-z])(?:nav(?:bar|igation)?|menu|footer|masthead|side-?bar|breadcrumbs?|share|sharing"
    r"|social|related|recommended|trending|popular|promo|newsletter|subscribe|cookies?|consent"
    r"|ads?|advert\w*|sponsored|modal|popup|login|signup|toolbar|widget)(?![a-z])",
    re.IGNORECASE,
)
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


class Content(NamedTuple):
    html: str
    had_furniture: bool = False
    was_revealed: bool = False  # its article was hidden until a script ran


class _Size(NamedTuple):
    prose: int  # characters outside links
    links: int  # and inside them


def content_of(html: str) -> Content:
    if html.count("<") > _MOST_TAGS:
        return Content(html)
    # Browsers read on after these, where lxml's tree would end.
    unended = re.sub(r"</(?:body|html)\s*>", "", html, flags=re.IGNORECASE)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(unended.encode(errors="replace"), parser)
    if root is None or parser.error_log.filter_from_fatals():
        return Content(html)  # too deep for a tree
    page = _Page(root)
    was_revealed = page.reveal_article()
    had_furniture = page.remove_furniture()
    if not (had_furniture or was_revealed):
        return Content(html)
    return Content(
        etree.tostring(root, method="html", encoding="unicode"), had_furniture, was_revealed
    )


class _Page:
    """Owns a page's tree, and how much text each element holds."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._sizes: dict[Element, _Size] = {}
        for element in reversed(list(root.iter())):  # children before their parent
            self._sizes[element] = self._measure(element)
        self._prose = self._sizes[root].prose
        self._to_article = self._path_to_article()

    def _measure(self, element: Element) -> _Size:
        if not isinstance(element.tag, str) or element.tag in NEVER_SHOWN:  # a comment, a script
            return _Size(0, 0)
        prose, links = _length(element.text), 0
        for child in element:
            prose += self._sizes[child].prose + _length(child.tail)
            links += self._sizes[child].links
        if element.tag == "a" and element.get("href"):
            return _Size(0, prose + links)
        return _Size(prose, links)

    def _path_to_article(self) -> list[Element]:
        """From the root to the innermost element that holds most of the prose."""
        path = [self._root]
        while len(path[-1]):
            largest = max(path[-1], key=lambda child: self._sizes[child].prose)
            if self._sizes[largest].prose <= _ARTICLE_SHARE * self._prose:
                break
            path.append(largest)
        # What stands beside a long table or paragraph belongs to the same article.
        while len(path) > 1 and path[-1].tag not in _ARTICLE_BOXES:
            path.pop()
        return path

    def reveal_article(self) -> bool:
        """Some sites hide the whole article until their script has laid it out."""
        if self._prose < _LEAST_ARTICLE or self._root.find(".//script") is None:
            return False
        was_hidden = False
        for element in self._to_article:
            style, found = _HIDING.subn("", element.get("style") or "")
            if found or "hidden" in element.attrib:
                element.set("style", style)
                element.attrib.pop("hidden", "")
                was_hidden = True
        return was_hidden

    def remove_furniture(self) -> bool:
        """Whether any text went."""
        removed = False
        to_visit = [(self._root, False)]
        while to_visit:
            element, is_in_article = to_visit.pop()
            if self._is_furniture(element, is_in_article=is_in_article):
                removed = removed or any(self._sizes[element])
                styles = list(element.iter("style"))  # which apply to the whole page
                element.clear(keep_tail=True)  # type: ignore[call-arg]
                element.extend(styles)
                continue
            is_in_article = is_in_article or self._is_article(element)
            to_visit += [(child, is_in_article) for child in element]
        return removed

    def _is_article(self, element: Element) -> bool:
        if element.tag in ("html", "body") or self._prose < _LEAST_ARTICLE:
            return False
        if element.tag == "article":
            return self._sizes[element].prose >= _LEAST_ARTICLE
        return element is self._to_article[-1]

    def _is_furniture(self, element: Element, *, is_in_article: bool) -> bool:
        if element.tag not in _BOXES:
            return False
        prose, links = self._sizes[element]
        if prose > _FURNITURE_SHARE * self._prose and prose > links / 4:
            return False
        if element.tag == "nav" or element.get("role") in _MENU_ROLES:
            return True
        is_named = bool(_FURNITURE_NAME.search(f"{element.get('class')} {element.get('id')}"))
        is_mostly_links = links > prose
        if is_in_article:
            return is_named and is_mostly_links
        if element.find(".//h1") is not None or element.find(".//table") is not None:
            return False
        if element.tag == "footer" or element.get("role") in _EDGE_ROLES:
            return is_mostly_links or self._prose >= _LEAST_ARTICLE
        if self._prose < _LEAST_ARTICLE:
            return is_named and is_mostly_links
        is_list_page = self._sizes[self._root].links > 3 * self._prose
        return is_named or element.tag == "aside" or (is_mostly_links and not is_list_page)


def _length(text: str | None) -> int:
    return len("".join(text.split())) if text else 0
