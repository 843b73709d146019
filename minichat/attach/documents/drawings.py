"""What Word and PowerPoint store alike: pictures, charts, SmartArt and equations."""

from collections import defaultdict
from xml.etree.ElementTree import Element

from minichat.attach.documents.charts import chart_as_markdown
from minichat.attach.documents.rich_text.blocks import BULLET, HtmlBlock, paragraph
from minichat.attach.documents.rich_text.cropping import Crop
from minichat.attach.documents.rich_text.equations import MATH, as_latex
from minichat.attach.documents.rich_text.spans import (
    Style,
    TextRun,
    private_as_drawn,
    script_at,
)
from minichat.attach.documents.rich_text.tree import child, integer, is_true, load, number
from minichat.attach.documents.rich_text.writer import HIDDEN_TEXT, Writer
from minichat.attach.documents.zip_package import ZipPackage

_KINDS = ("image", "chart", "chartEx", "diagramData")


class Drawings:
    """Those of one member, such as a slide or a header, which has its own references."""

    def __init__(self, package: ZipPackage, name: str, writer: Writer) -> None:
        self._package = package
        self._writer = writer
        self._members = package.related(name, *_KINDS)
        self._addresses = package.links(name)
        self.unseen_runs: set[Element] = set()

    def address(self, reference: str | None) -> str:
        return self._addresses.get(reference or "", "")

    def member(self, reference: str | None) -> str:
        name = self._members.get(reference or "", "")
        return name if name in self._package.names else ""

    def picture(self, fill: Element, words: str = "") -> list[TextRun]:
        """`fill` is a blipFill."""
        if fill.find("blip") is None:
            return []
        cut = child(fill, "srcRect")
        left, top, right, bottom = (_fraction(cut.get(side, "")) for side in "ltrb")
        member = self.member(child(fill, "blip").get("r:embed"))
        return self._writer.picture(member, words, Crop(left, top, right, bottom))

    def chart(self, reference: Element) -> list[HtmlBlock]:
        member = self.member(reference.get("r:id"))
        markdown = chart_as_markdown(self._package.read(member)) if member else ""
        if not markdown:
            self._writer.omit("chart")
            return []
        return paragraph([self._writer.verbatim(markdown)])

    def diagram(self, references: Element) -> list[HtmlBlock]:
        """SmartArt, as the nested list that its author typed."""
        model = load(self._package, self.member(references.get("r:dm")))
        points = {point.get("modelId"): point for point in model.iter("pt")}
        children = defaultdict(list)
        for link in sorted(model.iter("cxn"), key=lambda link: integer(link.get("srcOrd"))):
            if link.get("type", "parOf") == "parOf":
                children[link.get("srcId")].append(link.get("destId"))

        def items(key: str | None, level: int) -> list[HtmlBlock]:
            point = points.pop(key, None)
            if point is None:
                return []
            blocks = []
            for text in point.iterfind("t/p"):
                blocks += paragraph(self.spans(text), label=BULLET, level=level)
            for each in children[key]:
                blocks += items(each, level + 1)
            return blocks

        roots = [key for key, point in points.items() if point.get("type") == "doc"]
        return [block for key in [*roots, *points] for block in items(key, 0)]

    def equation(self, element: Element) -> list[TextRun]:
        is_hidden = element.find(".//{*}vanish") is not None
        if is_hidden and not self._writer.builder.hidden(HIDDEN_TEXT):
            return []
        equation = Element(f"{MATH}oMath")
        equation.extend(element)
        latex = as_latex(equation)
        if latex:
            return [self._writer.verbatim(latex)]
        if "".join(element.itertext()).strip():
            self._writer.omit("equation")
        return []

    def spans(self, element: Element) -> list[TextRun]:
        """The text of a paragraph in a shape."""
        spans = []
        for one in element:
            if one.tag in ("r", "fld"):
                spans += self._run(one)
            elif one.tag == "br":
                spans.append(TextRun("\n"))
            elif one.tag == "oMath":
                spans += self.equation(one)
            else:
                spans += self.spans(one)
        return spans

    def _run(self, run: Element) -> list[TextRun]:
        properties = child(run, "rPr")
        has_no_ink = properties.find("noFill") is not None
        style = Style(
            bold=is_true(properties.get("b")),
            italic=is_true(properties.get("i")),
            struck=properties.get("strike", "noStrike") != "noStrike",
            script=script_at(number(properties.get("baseline"))),
            hidden=has_no_ink and properties.find("ln/solidFill") is None,
            unseen=run in self.unseen_runs,
            font=child(properties, "latin").get("typeface", ""),
            link=self.address(child(properties, "hlinkClick").get("r:id")),
        )
        symbol_font = child(properties, "sym").get("typeface", "")
        return self._writer.text(private_as_drawn(run.findtext("t", ""), symbol_font), style)


def description(properties: Element) -> str:
    """The words that a picture has for those who can't see it."""
    return properties.get("descr") or properties.get("title", "")


def _fraction(value: str) -> float:
    return number(value) / (100 if value.endswith("%") else 100_000)
