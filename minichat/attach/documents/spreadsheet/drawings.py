"""The charts, pictures and text boxes of an Excel sheet. They are XML in .xlsb too."""

from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

from minichat.attach.documents.charts import chart_as_markdown
from minichat.attach.documents.rich_text.cropping import WHOLE, Crop
from minichat.attach.documents.spreadsheet.addresses import Area
from minichat.attach.documents.spreadsheet.package import (
    Package,
    Relation,
    attribute,
    is_on,
    local_name,
)
from minichat.attach.documents.spreadsheet.sheet import CellStyle, Sheet, SheetDrawing, Workbook


def add_drawings(sheet: Sheet, package: Package, member: str) -> None:
    for relation in package.relations(member).values():
        if relation.kind in ("oleObject", "package", "ctrlProp"):
            sheet.drawings.append(SheetDrawing("object"))
        elif relation.kind == "drawing":
            relations = package.relations(relation.target)
            for anchor in package.tree(relation.target):
                sheet.drawings += _shapes(anchor, SheetDrawing("object"), package, relations)


def _shapes(
    holder: Element, placed: SheetDrawing, package: Package, relations: dict[str, Relation]
) -> Iterator[SheetDrawing]:
    """`placed` has the area and the visibility of the anchor or group that holds these."""
    name = local_name(holder)
    if name.endswith("Anchor"):
        placed = placed._replace(area=_area(holder))
    if any(is_on(one.get("hidden")) for one in holder.iterfind("*/{*}cNvPr")):
        placed = placed._replace(is_hidden=True)

    if name == "sp":
        paragraphs = holder.iterfind(".//{*}p")
        lines = ("".join(t.text or "" for t in p.iterfind(".//{*}t")) for p in paragraphs)
        text = " ".join(" ".join(lines).split())
        if text:
            yield placed._replace(kind="text box", text=text)
    elif name == "pic":
        for image in holder.iterfind("{*}blipFill/{*}blip"):
            relation = relations.get(attribute(image, "embed"))
            member = relation.target if relation else ""
            yield placed._replace(kind="picture", member=member, crop=_crop(holder))
    elif name == "graphicFrame":
        link = holder.find(".//{*}chart")
        if link is not None and attribute(link, "id") in relations:
            xml = package.read(relations[attribute(link, "id")].target)
            yield placed._replace(kind="chart", chart=partial(chart_as_markdown, xml))
        else:
            yield placed
    elif name != "Fallback":  # which only tells older programs that they can't show the thing
        for child in holder:
            yield from _shapes(child, placed, package, relations)


def _area(anchor: Element) -> Area | None:
    start = anchor.find("{*}from")
    if start is None:
        return None
    end = anchor.find("{*}to")
    if end is None:
        end = start
    top, left, bottom, right = (
        int(corner.findtext(name) or 0) + 1
        for corner in (start, end)
        for name in ("{*}row", "{*}col")
    )
    # What ends on the edge of a cell doesn't reach into it.
    if end.findtext("{*}rowOff") == "0":
        bottom = max(top, bottom - 1)
    if end.findtext("{*}colOff") == "0":
        right = max(left, right - 1)
    return Area(top, left, bottom, right)


def _crop(picture: Element) -> Crop:
    cut = picture.find("{*}blipFill/{*}srcRect")
    if cut is None:
        return WHOLE
    left, top, right, bottom = (int(cut.get(side, "0")) / 100_000 for side in "ltrb")
    return Crop(left, top, right, bottom)


def add_pictures_in_cells(
    book: Workbook, package: Package, cells: list[tuple[Sheet, int, int, int]]
) -> None:
    """Such a cell holds #VALUE! and a number, which leads through three lists to its picture."""
    # WPS Office keeps its own list, and the cells name their pictures in a formula.
    book.unread["picture"] += len(package.related("xl/cellimages.xml", "image"))
    if not cells:
        return
    blocks = package.tree("xl/metadata.xml").findall("{*}valueMetadata/{*}bk/{*}rc")
    values = package.tree("xl/richData/rdrichvalue.xml").findall("{*}rv")
    structures = package.tree("xl/richData/rdrichvaluestructure.xml").findall("{*}s")
    links = package.tree("xl/richData/richValueRel.xml").findall("{*}rel")
    relations = package.relations("xl/richData/richValueRel.xml")
    for sheet, row, column, number in cells:
        try:
            value = values[int(blocks[number - 1].get("v", ""))]
            keys = [key.get("n") for key in structures[int(value.get("s", ""))]]
            link = links[int(value[keys.index("_rvRel:LocalImageIdentifier")].text or "")]
            member = relations[attribute(link, "id")].target
        except (LookupError, ValueError):  # another kind of value, such as a share price
            continue
        sheet.put(row, column, "[Picture]", CellStyle())
        sheet.drawings.append(
            SheetDrawing("picture", Area(row, column, row, column), member=member)
        )
