"""Fitting spans to a width. Wrapping loses nothing: the rows and their ends join to the text."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from rich.cells import cell_len, get_character_cell_size, split_graphemes

from minichat.render.rows import Row, Span
from minichat.render.widths import measure_spacing_marks

measure_spacing_marks()

TAB = 4

# Chinese and Japanese typesetting keeps these off the start, and off the end, of a row.
_CLOSERS = frozenset("，。、；：？！）］｝〕〉》」』】〗”’…‥・ー々％,.;:?!)]}%")
_OPENERS = frozenset("（［｛〔〈《「『【〖“‘([{")
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")


def wrap(spans: Sequence[Span], width: int) -> list[Row]:
    """At least one row. A span's `source` stays with its first piece."""
    width = max(width, 1)
    text = "".join([span.text for span in spans])
    offsets = _offsets(spans, text)
    if offsets[-1] <= width:
        return [Row(tuple(spans))]

    rows = []
    index = position = 0  # the span being read, and where it starts in the text
    for start, stop, following in _breaks(text, offsets, width):
        pieces = []
        end = "\n" if stop == len(text) else text[stop:following]
        while index < len(spans) and position < following:
            words, style, source = span = spans[index]
            after = position + len(words)
            if start <= position and after <= stop:
                pieces.append(span)
            else:
                part = words[max(start - position, 0) : stop - position]
                if source is not None:
                    if position < start:  # an earlier row has the source
                        source = ""
                    if after > stop:  # the source already holds the space at this break
                        end = ""
                if part or source:
                    pieces.append(Span(part, style, source))
            if after > following:
                break
            index += 1
            position = after
        if offsets[stop] - offsets[start] > width:  # a wide character, at a width of one cell
            pieces = [Span("…", pieces[0].style, copied(pieces))]
        if following == len(text) and end != "\n":  # a final space is copied, but not shown
            pieces.append(Span("", "", end))
            end = "\n"
        rows.append(Row(tuple(pieces), end))
    return rows


def fit(spans: Sequence[Span], width: int) -> Row:
    """One row, cut with an ellipsis if need be."""
    offsets = _offsets(spans, "".join([span.text for span in spans]))
    if offsets[-1] <= width:
        return Row(tuple(spans))
    if width < 1:
        return Row()
    room = bisect_right(offsets, width - 1) - 1
    kept = []
    for span in spans:
        if len(span.text) > room:
            kept.append(span._replace(text=span.text[:room] + "…"))
            break
        kept.append(span)
        room -= len(span.text)
    return Row(tuple(kept))


def cells(spans: Iterable[Span]) -> int:
    return sum([len(text) if text.isascii() else cell_len(text) for text, _, _ in spans])


def copied(spans: Iterable[Span]) -> str:
    return "".join([text if source is None else source for text, _, source in spans])


def expand_tabs(spans: Iterable[Span]) -> list[Span]:
    """Show the tabs of one line as spaces that copy as tabs."""
    expanded = []
    column = 0
    for span in spans:
        for part in filter(None, re.split("(\t)", span.text)):
            if part == "\t":
                expanded.append(Span(" " * (TAB - column % TAB), span.style, "\t"))
            else:
                expanded.append(span._replace(text=part))
            column += cell_len(expanded[-1].text)
    return expanded


def _offsets(spans: Sequence[Span], text: str) -> Sequence[int]:
    """The cell at which each character starts. A grapheme's width is on its first character."""
    if text.isascii():
        return range(len(text) + 1)
    if "\u200d" in text or "\ufe0f" in text:
        sizes = []
        for span in spans:  # each span is measured alone when it is painted
            # The space keeps split_graphemes and cell_len in agreement on a leading joiner.
            for start, stop, size in split_graphemes(f" {span.text}")[0]:
                if start > 0:
                    sizes.append(size)
                sizes += [0] * (stop - start - 1)
    else:
        sizes = list(map(get_character_cell_size, text))
    for flag in _FLAG.finditer(text):
        sizes[flag.start() : flag.end()] = cell_len(flag[0]), 0
    return list(accumulate(sizes, initial=0))


def _breaks(text: str, offsets: Sequence[int], width: int) -> Iterator[tuple[int, int, int]]:
    """For each row: where it starts, where it stops, and where the next one starts."""
    narrow = isinstance(offsets, range)  # ASCII, with one cell for each character
    start = 0
    while offsets[-1] - offsets[start] > width:
        limit = start + width if narrow else bisect_right(offsets, offsets[start] + width) - 1
        if offsets[limit] == offsets[start]:  # not even one character fits, so take one anyway
            limit = bisect_right(offsets, offsets[limit + 1]) - 1
            if limit == len(text):
                break
        space = text.rfind(" ", start, limit + 1)
        if space <= start or text[start:space].isspace() or offsets[space] == offsets[space + 1]:
            space = start  # don't break in indentation, or at a space inside a grapheme
        between = 0 if narrow else _between_wide(text, offsets, space + 1, limit)
        if between or space == start:
            stop = following = between or limit
        else:
            stop, following = space, space + 1
        yield start, stop, following
        if following == len(text):
            return
        start = following
    yield start, len(text), len(text)


def _between_wide(text: str, offsets: Sequence[int], low: int, high: int) -> int:
    """The last break beside a wide character in (low, high], or 0."""
    for at in range(high, low, -1):
        size = offsets[at + 1] - offsets[at]
        beside = size == 2 or (size == 1 and offsets[at] - offsets[at - 1] == 2)
        if beside and text[at] not in _CLOSERS and text[at - 1] not in _OPENERS:
            return at
    return 0
