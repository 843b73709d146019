"""A preview as rows of half blocks: each cell shows two pixels, which makes them square."""

from itertools import groupby

from minichat.core.parts import Preview
from minichat.render.rows import Row, Span


def thumbnail(preview: Preview, width: int, height: int) -> list[Row]:
    """As large as fits in `width` cells and `height` rows, and no larger than the preview."""
    whole = len(preview.rgb) == 3 * preview.width * preview.height  # an import may be damaged
    if not whole or min(width, height, preview.width, preview.height) < 1:
        return []
    scale = min(width / preview.width, 2 * height / preview.height, 1)
    columns = _boxes(preview.width, max(1, round(preview.width * scale)))
    lines = _boxes(preview.height, 2 * max(1, round(preview.height * scale / 2)))
    rows = []
    for upper, lower in zip(lines[::2], lines[1::2], strict=True):
        styles = (
            f"fg:{_average(preview, column, upper)} bg:{_average(preview, column, lower)}"
            for column in columns
        )
        spans = (Span("▀" * len(list(run)), style, "") for style, run in groupby(styles))
        rows.append(Row(tuple(spans), ""))
    return rows


def _boxes(pixels: int, count: int) -> list[range]:
    edges = [pixels * index // count for index in range(count + 1)]
    return [range(edges[i], max(edges[i + 1], edges[i] + 1)) for i in range(count)]


def _average(preview: Preview, columns: range, lines: range) -> str:
    starts = [3 * (y * preview.width + x) for y in lines for x in columns]
    sums = (sum(preview.rgb[start + channel] for start in starts) for channel in range(3))
    return "#" + bytes(round(total / len(starts)) for total in sums).hex()
