"""The two rows above the viewer's picture: which place it is, and where its pixels come from."""

import math

from minichat.attach.viewing.drawing import Drawer, Drawing, Spot, Viewable
from minichat.config.vision import DEFAULT_FPS
from minichat.core.language import phrase, tr, translated
from minichat.core.text import clock, one_line
from minichat.render.layout import spread
from minichat.render.rows import Row, Span

_PASSTHROUGH = phrase("Sharper with: tmux set -g allow-passthrough on")


def heading_rows(
    drawer: Drawer, spot: Spot, drawing: Drawing | None, blocked_by_tmux: bool, width: int
) -> list[Row]:
    item = drawer.items[spot.item]
    place = _place(item, spot, drawing)
    name = [Span(one_line(item.file.name), "accent bold"), Span(place and f"  {place}", "bold")]
    number = tr("{number:,} of {total:,}", number=spot.item + 1, total=len(drawer.items))
    count = [Span(number, "muted")] * (len(drawer.items) > 1)
    source = [_source(item, drawing, drawer.vision is not None)] if drawing else []
    if spot.zoom > 1:
        source.append(Span(" · " + tr("zoom {factor}×", factor=spot.zoom), "muted"))
    advice = [Span(translated(_PASSTHROUGH), "muted")] * blocked_by_tmux
    return [spread(name, count, width), spread(source, advice, width)]


def _place(item: Viewable, spot: Spot, drawing: Drawing | None) -> str:
    if item.kind == "image":
        return one_line(translated(item.file.note), 80) if item.chip.more else ""
    if item.kind == "pdf":
        return (
            tr("page {page:g} of {last:g}", page=drawing.spot.at, last=drawing.last)
            if drawing
            else ""
        )
    if not math.isfinite(spot.at):
        return ""
    seconds, hundredths = divmod(round(spot.at * 100), 100)
    return f"{clock(seconds)}.{hundredths:02}" if hundredths else clock(seconds)


def _source(item: Viewable, drawing: Drawing, knows_sight: bool) -> Span:
    size = "×".join(map(str, drawing.size))
    if drawing.spot.as_model:
        if not drawing.sent:
            return Span(tr("As the model gets it: text only"), "warning")
        if not knows_sight:
            return Span(
                tr("As it is sent: {size}. This model may scale it further", size=size), "warning"
            )
        if drawing.sent.kind == "video":
            fps = drawing.sent.options.fps or DEFAULT_FPS
            return Span(
                tr("As the model gets it: {size}, at {fps:g} fps", size=size, fps=fps), "warning"
            )
        return Span(tr("As the model gets it: {size}", size=size), "warning")
    if item.kind == "pdf":
        return Span(tr("Your file"), "muted")
    if drawing.is_original:
        return Span(tr("Your file: {size}", size=size), "muted")
    if item.file.original:
        return Span(tr("The stored copy: {size}. Your file is gone or changed", size=size), "muted")
    return Span(tr("The stored copy: {size}", size=size), "muted")
