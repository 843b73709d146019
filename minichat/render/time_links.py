"""Times in rows. Each has the role `time:START-END`, and is a link where a video holds it."""

from collections.abc import Iterator, Sequence

from minichat.core.moments import Moment, cited, may_cite, video_at
from minichat.core.parts import Attachment
from minichat.render.rows import Row, Span


def with_times(text: str, style: str) -> list[Span]:
    """Prose as spans, with a span of its own for each time."""
    if not may_cite(text):
        return [Span(text, style)] if text else []
    spans = []
    at = 0
    for start, stop, moment in cited(text):
        role = f"time:{moment.start}-{moment.end or ''}"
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


def links_in(row: Row, videos: Sequence[Attachment]) -> Iterator[tuple[int, int, Moment]]:
    """The times in a row that a video holds, after the offsets at which they start and stop."""
    at = 0
    for span in row.spans:
        moment = moment_of(span)
        if moment and video_at(videos, moment.start):
            yield at, at + len(span.text), moment
        at += len(span.text)
