"""Times and pages in rows. Their roles are `time:START-END` and `page:NUMBER`.

Each is a link only where a video or a PDF holds it.
"""

from collections.abc import Iterator, Sequence

from minichat.core.moments import Moment, cited, video_at
from minichat.core.pages import cited_pages
from minichat.core.parts import Attachment
from minichat.render.rows import Row, Span


def with_times(text: str, style: str) -> list[Span]:
    """Prose as spans, with a span of its own for each time and page."""
    roles = [(a, b, f"time:{moment.start}-{moment.end or ''}") for a, b, moment in cited(text)]
    roles += [(start, stop, f"page:{page}") for start, stop, page in cited_pages(text)]
    if not roles:
        return [Span(text, style)] if text else []
    spans = []
    at = 0
    for start, stop, role in sorted(roles):
        if start < at:
            continue
        spans += [Span(text[at:start], style), Span(text[start:stop], f"{style} {role}".strip())]
        at = stop
    return [span for span in (*spans, Span(text[at:], style)) if span.text]


def role_value(span: Span, name: str) -> str:
    """What follows the colon in a role such as `file:2`, or "" if the span has no such role."""
    roles = (role.partition(":") for role in span.style.split())
    return next((value for kind, _, value in roles if kind == name), "")


def moment_of(span: Span) -> Moment | None:
    if "time:" not in span.style:
        return None
    start, _, end = role_value(span, "time").partition("-")
    if not start:
        return None
    return Moment(float(start), float(end) if end else None)


def pages_in(row: Row) -> Iterator[tuple[int, int, int]]:
    """The cited pages in a row, after the offsets at which they start and stop."""
    at = 0
    for span in row.spans:
        if "page:" in span.style and (page := role_value(span, "page")):
            yield at, at + len(span.text), int(page)
        at += len(span.text)


def links_in(row: Row, videos: Sequence[Attachment]) -> Iterator[tuple[int, int, Moment]]:
    """The times in a row that a video holds, after the offsets at which they start and stop."""
    at = 0
    for span in row.spans:
        moment = moment_of(span)
        if moment and video_at(videos, moment.start):
            yield at, at + len(span.text), moment
        at += len(span.text)
