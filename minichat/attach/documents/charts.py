"""An Office chart as its title, its kind and a table of its data."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from minichat.attach.documents.numbers_and_dates import written

Points = dict[int, str]  # by their place in the series
# From a reference such as Sales!B2:B9 and the chart's own copy of those cells, to what is sent.
LookUp = Callable[[str, Points], Points]


class Series(NamedTuple):
    kind: str
    name: str
    labels: Points  # the categories, or the x of a scatter chart
    values: Points
    sizes: Points  # of bubbles


def chart_as_markdown(xml: bytes, look_up: LookUp | None = None) -> str:
    """Empty if the chart holds no data, which the caller should then name as left out."""
    try:
        root = ElementTree.fromstring(xml)
    except ElementTree.ParseError:
        return ""
    chart = _Chart(root, look_up)
    title = chart.text(root.find("{*}chart/{*}title"))
    axes = [chart.text(one) for one in root.iterfind(".//{*}plotArea/*/{*}title")]
    return series_as_markdown(title, axes, chart.classic_series() + chart.newer_series())


def series_as_markdown(title: str, axes: list[str], series: list[Series]) -> str:
    series = [one for one in series if one.values]
    if not series:
        return ""
    kinds = list(dict.fromkeys(one.kind for one in series))
    heading = f"Chart ({', '.join(kinds)})"
    if title:
        heading += f": {title}"
    if any(axes):
        heading += f"; axes: {', '.join(filter(None, axes))}"
    names = [one.name or f"Series {number}" for number, one in enumerate(series, 1)]

    labels = series[0].labels
    has_x = bool({"scatter", "bubble"} & set(kinds))
    if has_x or any(one.labels not in (labels, {}) for one in series):
        rows = [["series", "x", "y", "size"]]
        for name, one in zip(names, series, strict=True):
            for place, value in sorted(one.values.items()):
                rows.append([name, _label(one.labels, place), value, one.sizes.get(place, "")])
        if not any(one.sizes for one in series):
            rows = [row[:3] for row in rows]
    else:
        rows = [["", *names]]
        for place in sorted({place for one in series for place in one.values}):
            rows.append([_label(labels, place), *(one.values.get(place, "") for one in series)])
    lines = [table_row(row) for row in rows]
    lines.insert(1, table_row(["---"] * len(rows[0])))
    return "\n".join([f"[{heading}]", "", *lines])


def table_row(cells: Iterable[str]) -> str:
    escaped = (cell.replace("|", "\\|").replace("\n", "<br>") for cell in cells)
    return f"| {' | '.join(escaped)} |"


def _label(labels: Points, place: int) -> str:
    return labels.get(place, "") if labels else str(place + 1)


class _Chart:
    def __init__(self, root: Element, look_up: LookUp | None) -> None:
        self._root = root
        self._look_up = look_up
        epoch = root.find("{*}date1904")
        self._from_1904 = epoch is not None and epoch.get("val", "1") in ("1", "true")

    def classic_series(self) -> list[Series]:
        found = []
        for plot in self._root.iterfind(".//{*}plotArea/*"):
            kind = re.sub(r".*\}|(3D)?Chart$", "", plot.tag)
            grouping = plot.find("{*}grouping")
            if grouping is not None and "stacked" in grouping.get("val", "").lower():
                kind = f"stacked {kind}"
            # A series that the author filtered out lies deeper, in an extension.
            for one in plot.iterfind("{*}ser"):
                labels = self._points(one.find("{*}cat")) or self._points(one.find("{*}xVal"))
                values = self._points(one.find("{*}val")) or self._points(one.find("{*}yVal"))
                sizes = self._points(one.find("{*}bubbleSize"))
                found.append(Series(kind, self.text(one.find("{*}tx")), labels, values, sizes))
        return found

    def newer_series(self) -> list[Series]:
        """Waterfalls, treemaps and the other kinds of Office 2016 keep their data apart."""
        data = {one.get("id"): one for one in self._root.iterfind("{*}chartData/{*}data")}
        found = []
        for one in self._root.iterfind(".//{*}plotAreaRegion/{*}series"):
            link = one.find("{*}dataId")
            if link is None or link.get("val") not in data or one.get("hidden") in ("1", "true"):
                continue
            labels = self._points(data[link.get("val")].find("{*}strDim"))
            values = self._points(data[link.get("val")].find("{*}numDim"))
            name = self.text(one.find("{*}tx"))
            found.append(Series(one.get("layoutId", ""), name, labels, values, {}))
        return found

    def text(self, holder: Element | None) -> str:
        """A title or a name, which is typed in or comes from a cell."""
        if holder is None:
            return ""
        paragraphs = holder.iterfind(".//{*}p")
        typed = " ".join("".join(t.text or "" for t in p.iterfind(".//{*}t")) for p in paragraphs)
        stored = " ".join(one.text or "" for one in holder.iterfind(".//{*}v"))
        reference = holder.findtext(".//{*}f")
        if reference and self._look_up:
            return " ".join(self._look_up(reference, {0: stored} if stored else {}).values())
        return " ".join((typed.strip() or stored).split())

    def _points(self, holder: Element | None) -> Points:
        if holder is None:
            return {}
        tags = {one.tag.rpartition("}")[2] for one in [holder, *holder]}
        is_numeric = bool(tags & {"numRef", "numLit", "numDim"})
        code = holder.findtext(".//{*}formatCode") or ""
        points: Points = {}
        for point in holder.iterfind(".//{*}pt"):
            place = int(point.get("idx", "0"))
            text = (point.findtext("{*}v") or point.text or "").strip()
            if is_numeric and re.fullmatch(r"-?\d*\.?\d+([eE][-+]?\d+)?", text):
                text = written(
                    float(text), point.get("formatCode", code), from_1904=self._from_1904
                )
            # Categories in several levels come innermost first.
            points[place] = f"{text} / {points[place]}" if place in points else text
        reference = holder.findtext(".//{*}f")
        if reference and self._look_up:
            return self._look_up(reference, points)
        return points
