"""How web searches look: a line for each query, and the sources under the answer."""

from collections.abc import Iterator, Sequence

from minichat.core.language import tr
from minichat.core.searches import Search, WebSource
from minichat.core.text import one_line
from minichat.render.layout import BLANK, spread
from minichat.render.rows import Span
from minichat.render.sections import Drawn, line
from minichat.render.transcript.turns import fold_mark

_MOST_SOURCES = 5


def query_line(search: Search, *, running: bool) -> Drawn:
    if search.state == "pending" and running:
        state = Span(tr("searching…"), "muted")
    elif search.state == "pending":
        state = Span(tr("✗ no result"), "warning")
    elif search.state == "failed":
        state = Span(f"{tr('✗ failed')} {search.error}".strip(), "error")
    else:
        state = Span("✓", "success")
    left = [Span("▹ ", "muted", ""), Span(tr("Web"), "bold"), Span(f" {search.query}", "muted")]
    return Drawn(lambda width: [spread(left, [state], width)], search.query)


def source_lines(sources: Sequence[WebSource], key: str, *, is_open: bool) -> Iterator[Drawn]:
    """Folded, each takes one row and names its site. Opened, all show, with their addresses."""
    if not sources:
        return
    yield Drawn(lambda _: [BLANK])
    shown = sources if is_open else sources[:_MOST_SOURCES]
    some = tr("{number:,} of {total:,}", number=len(shown), total=len(sources))
    count = f" · {some}" if len(shown) < len(sources) else ""
    head = line(fold_mark(is_open=is_open), Span(tr("Sources"), "bold"), Span(count, "muted"))
    head.target = key
    yield head
    for number, source in enumerate(shown, 1):
        yield _source_line(number, source, is_open=is_open)


def _source_line(number: int, source: WebSource, *, is_open: bool) -> Drawn:
    from minichat.render.markdown.inline import link_roles  # it loads the Markdown parser

    title = [Span(f"{number:>2}. ", "muted"), Span(source.title, link_roles(source.url))]
    if is_open:
        return line(*title, Span(f" {source.url}", "muted"))
    site = Span(one_line(source.site, 40), "muted", source.url)
    return Drawn(lambda width: [spread(title, [site], width)], source.title)
