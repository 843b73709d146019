"""Web searches that the provider ran, read from the blocks that a turn keeps for replay.

Messages has one block for the query and one for its results. Responses has an item for the
query and its addresses, and describes the pages in the annotations of the text that follows.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from minichat.core.parts import Json, Opaque, Part, Text
from minichat.core.text import one_line, printable

TOOL_NAME = "web_search"


class WebSource(Struct, frozen=True):
    """A page that a search found. Its address is always http or https."""

    title: str
    url: str
    date: str = ""
    excerpt: str = ""

    @property
    def site(self) -> str:
        return (urlsplit(self.url).hostname or "").removeprefix("www.")


class Search(Struct, frozen=True):
    id: str
    query: str
    state: Literal["pending", "done", "failed"] = "pending"
    sources: tuple[WebSource, ...] = ()
    error: str = ""  # the server's code for a failure


def search_id(part: Part) -> str | None:
    """The search that a part belongs to, if it is a query or its results."""
    if not isinstance(part, Opaque):
        return None
    if part.native.get("type") == "web_search_tool_result":
        return _text(part.native, "tool_use_id")
    return _text(part.native, "id") if is_query(part) else None


def is_query(part: Part) -> bool:
    if not isinstance(part, Opaque):
        return False
    kind, name = part.native.get("type"), part.native.get("name")
    return kind == "web_search_call" or (kind, name) == ("server_tool_use", TOOL_NAME)


def searches_in(parts: Iterable[Part]) -> list[Search]:
    """Give the parts of a whole answer: results may come a round later than their query."""
    searches: list[Search] = []
    for part in parts:
        if isinstance(part, Opaque) and is_query(part):
            searches.append(_begun(part.native))
        elif isinstance(part, Opaque) and search_id(part) is not None:
            for n, search in enumerate(searches):
                if (search.id, search.state) == (search_id(part), "pending"):
                    searches[n] = _answered(search, part.native)
                    break
        elif isinstance(part, Text) and part.native and searches:
            searches = _described(searches, _annotations(part.native))
    return searches


def cites_pages(text: Text) -> bool:
    """Whether its native payload points at the results of a search."""
    return bool(text.native and (text.native.get("citations") or _annotations(text.native)))


def sources_of(searches: Iterable[Search]) -> list[WebSource]:
    """Each page once, in the order in which they were found."""
    by_url: dict[str, WebSource] = {}
    for search in searches:
        for source in search.sources:
            by_url.setdefault(source.url, source)
    return list(by_url.values())


def results_text(search: Search) -> str:
    """What a search found, for a model that can't be given the provider's own blocks."""
    if search.state == "failed":
        return f"The search failed. {search.error}".strip()
    pages = (
        "\n".join(filter(None, (source.title, source.url, source.date, source.excerpt)))
        for source in sources_of([search])
    )
    return "\n\n".join(pages) or "No pages were recorded for this search."


def _begun(block: Json) -> Search:
    action = block.get("input") or block.get("action")
    sources = tuple(_sources(_objects(action, "sources")))
    search = Search(_text(block, "id"), one_line(_text(action, "query"), 500), sources=sources)
    if block.get("status") == "completed":
        return replace(search, state="done")
    if block.get("status") == "failed":
        return replace(search, state="failed")
    return search


def _answered(search: Search, block: Json) -> Search:
    if isinstance(block.get("content"), dict):
        error = one_line(_text(block["content"], "error_code"), 80)
        return replace(search, state="failed", error=error)
    return replace(search, state="done", sources=tuple(_sources(_objects(block, "content"))))


def _annotations(item: Json) -> list[Json]:
    contents = _objects(item, "content")
    return [note for content in contents for note in _objects(content, "annotations")]


def _described(searches: list[Search], annotations: list[Json]) -> list[Search]:
    """Annotations fill in the addresses of each search. A page that none lists is the last's."""
    pages = {page.url: page for page in _sources(annotations)}
    listed = {source.url for search in searches for source in search.sources}
    unlisted = tuple(page for url, page in pages.items() if url not in listed)
    *earlier, last = (
        replace(search, sources=tuple(pages.get(each.url, each) for each in search.sources))
        for search in searches
    )
    return [*earlier, replace(last, sources=last.sources + unlisted)]


def _sources(entries: list[Json]) -> Iterator[WebSource]:
    for entry in entries:
        url = printable(_text(entry, "url")).strip().replace(" ", "%20")
        if _is_web_address(url):
            yield WebSource(
                title=one_line(_text(entry, "title")) or one_line(url),
                url=url,
                date=one_line(_text(entry, "page_age")),
                excerpt=_text(entry, "content"),
            )


def _is_web_address(url: str) -> bool:
    try:
        return bool(re.fullmatch(r"https?://\S+", url, re.IGNORECASE) and urlsplit(url).hostname)
    except ValueError:
        return False


def _text(holder: object, name: str) -> str:
    value = holder.get(name) if isinstance(holder, dict) else None
    return value if isinstance(value, str) else ""


def _objects(holder: object, name: str) -> list[Json]:
    entries = holder.get(name) if isinstance(holder, dict) else None
    if not isinstance(entries, list):
        return []
    return [each for each in entries if isinstance(each, dict)]
