import datetime
import zipfile

import pptx
import pytest
from pptx.chart.data import BubbleChartData, CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE

from minichat.attach.documents.charts import chart_as_markdown


@pytest.fixture
def chart(tmp_path):
    def chart(kind, data, title=""):
        deck = pptx.Presentation()
        shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
        added = shapes.add_chart(kind, 0, 0, 99, 99, data).chart
        if title:
            added.chart_title.text_frame.text = title
        deck.save(tmp_path / "a")
        with zipfile.ZipFile(tmp_path / "a") as package:
            xml = package.read(added.part.partname.lstrip("/"))
        return chart_as_markdown(xml).splitlines()

    return chart


def test_a_chart_has_its_kind_title_dates_and_gaps(chart):
    data = CategoryChartData(number_format="0%")
    data.categories = [datetime.date(2026, 3, 9), datetime.date(2026, 3, 10)]
    data.add_series("North", [0.004, None])
    data.add_series("South", [-0.5, 1])
    assert chart(XL_CHART_TYPE.BAR_STACKED, data, "Growth") == [
        "[Chart (stacked bar): Growth]",
        "",
        "|  | North | South |",
        "| --- | --- | --- |",
        "| 2026-03-09 | 0.4% | -50% |",
        "| 2026-03-10 |  | 100% |",
    ]


def test_scatter_and_bubble_charts_have_every_point(chart):
    scatter, bubble = XyChartData(), BubbleChartData()
    scatter.add_series("A").add_data_point(11, 71.5)
    scatter.add_series("B").add_data_point(-2, 3)
    bubble.add_series("C").add_data_point(1, 2, 30)
    assert chart(XL_CHART_TYPE.XY_SCATTER, scatter)[4:] == ["| A | 11 | 71.5 |", "| B | -2 | 3 |"]
    assert chart(XL_CHART_TYPE.BUBBLE, bubble)[4:] == ["| C | 1 | 2 | 30 |"]


def test_a_waterfall_is_read_and_a_chart_without_data_is_not():
    xml = b"""<chartSpace xmlns="x"><chartData><data id="0">
        <strDim><lvl><pt idx="0">Tax</pt></lvl></strDim>
        <numDim><lvl><pt idx="0">-40</pt></lvl></numDim></data></chartData>
        <chart><plotArea><plotAreaRegion><series layoutId="waterfall"><dataId val="0"/></series>
        </plotAreaRegion></plotArea></chart></chartSpace>"""
    text = chart_as_markdown(xml)
    assert text.startswith("[Chart (waterfall)]") and text.endswith("| Tax | -40 |")
    assert chart_as_markdown(b"<chartSpace/>") == chart_as_markdown(b"<cut") == ""
