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
    name = [Span(one_line(item.file.name), "accent bold")]
    if place := _place(item, spot, drawing):
        name.append(Span(f"  {place}", "bold"))
    count = []
    if len(drawer.items) > 1:
        number = tr("{number:,} of {total:,}", number=spot.item + 1, total=len(drawer.items))
        count.append(Span(number, "muted"))

    source = []
    if drawing and drawing.spot.as_model:
        source.append(Span(_model_view(drawer, drawing), "warning"))
    elif drawing:
        source.append(Span(_own_view(item, drawing), "muted"))
    if spot.zoom > 1:
        source.append(Span(" · " + tr("zoom {factor}×", factor=spot.zoom), "muted"))
    advice = [Span(translated(_PASSTHROUGH), "muted")] if blocked_by_tmux else []
    return [spread(name, count, width), spread(source, advice, width)]


def _place(item: Viewable, spot: Spot, drawing: Drawing | None) -> str:
    """Where in its file the picture is: a document's note on it, a page, or a time."""
    if item.kind == "image":
        if item.file.at is not None:
            return clock(item.file.at)
        is_of_document = item.chip.more or item.file.page
        return one_line(translated(item.file.note), 80) if is_of_document else ""
    if item.kind == "pdf":
        if not drawing:
            return ""
        return tr("page {page:g} of {last:g}", page=drawing.spot.at, last=drawing.last)
    if not math.isfinite(spot.at):
        return ""
    seconds, hundredths = divmod(round(spot.at * 100), 100)
    return f"{clock(seconds)}.{hundredths:02}" if hundredths else clock(seconds)


def _model_view(drawer: Drawer, drawing: Drawing) -> str:
    if not drawing.sent:
        return tr("As the model gets it: text only")
    size = _size(drawing)
    if drawing.sent.at is not None:
        at = clock(drawing.sent.at)
        return tr("As the model gets it: the still of {time}, {size}", time=at, size=size)
    if drawer.vision is None:
        return tr("As it is sent: {size}. This model may scale it further", size=size)
    if drawing.sent.kind == "video":
        fps = drawing.sent.options.fps or DEFAULT_FPS
        return tr("As the model gets it: {size}, at {fps:g} fps", size=size, fps=fps)
    return tr("As the model gets it: {size}", size=size)


def _own_view(item: Viewable, drawing: Drawing) -> str:
    if item.kind == "pdf":
        return tr("Your file")
    size = _size(drawing)
    if drawing.is_original:
        return tr("Your file: {size}", size=size)
    if item.file.original:
        return tr("The stored copy: {size}. Your file is gone or changed", size=size)
    return tr("The stored copy: {size}", size=size)


def _size(drawing: Drawing) -> str:
    width, height = drawing.size
    return f"{width}×{height}"
