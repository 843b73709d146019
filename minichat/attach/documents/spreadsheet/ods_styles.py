"""The styles of an OpenDocument spreadsheet, with its number formats turned into Excel's codes."""

import re
from xml.etree.ElementTree import Element

from minichat.attach.documents.colours import UNKNOWN, WHITE, blends
from minichat.attach.documents.rich_text.cropping import Crop
from minichat.attach.documents.spreadsheet.package import attribute, local_name
from minichat.attach.documents.spreadsheet.sheet import CellStyle, Font

_NUMBER_STYLES = ("number-style", "currency-style", "percentage-style", "boolean-style")
_FIELDS = ("page-number", "page-count", "sheet-name", "date", "time", "title", "file-name")
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72}
_BY_SIGN = {"value()>=0", "value()>0", "value()<0"}  # the conditions that Excel's sections imply


class SheetStyles:
    def __init__(self) -> None:
        self.hidden_sheets: set[str] = set()
        self.crops: dict[str, Crop] = {}
        self.margins: dict[str, list[tuple[str, str]]] = {}  # by the style of a page or a sheet
        self._colours: dict[str, tuple[str, str]] = {}  # of a style's text and its fill
        self._coloured_codes: set[str] = set()
        self._codes: dict[str, str] = {}
        self._styles: dict[str, CellStyle] = {}

    def add(self, root: Element) -> None:
        for one in root.iter():
            if local_name(one) in _NUMBER_STYLES:
                self._codes[attribute(one, "name")] = self._code(one)
                if one.find("{*}text-properties") is not None or one.find("{*}map") is not None:
                    self._coloured_codes.add(self._codes[attribute(one, "name")])
            elif local_name(one) == "master-page":
                self.margins[attribute(one, "name")] = [
                    (local_name(part).partition("-")[0], _margin_text(part))
                    for part in one
                    if local_name(part).startswith(("header", "footer"))
                    and attribute(part, "display") != "false"
                ]
        for one in root.iterfind(".//{*}style"):
            name = attribute(one, "name")
            values = {key.rpartition("}")[2]: value for part in one for key, value in part.items()}
            parent = self.cell(attribute(one, "parent-style-name"))
            code = self._codes.get(attribute(one, "data-style-name"), parent.code)
            ink, ground = self._colours.get(attribute(one, "parent-style-name"), (UNKNOWN, WHITE))
            ink = values.get("color", ink).lower().lstrip("#")
            ground = (
                values.get("background-color", ground)
                .lower()
                .lstrip("#")
                .replace("transparent", WHITE)
            )
            if values.get("use-window-font-color") == "true" or "condition" in values:
                ink = UNKNOWN
            self._colours[name] = ink, ground
            is_unseen = blends(ink, ground) and code not in self._coloured_codes
            self._styles[name] = CellStyle(code, _font(values), is_unseen)
            if page := attribute(one, "master-page-name"):
                self.margins[name] = self.margins.get(page, [])
            if values.get("display") == "false":
                self.hidden_sheets.add(name)
            clip = re.findall(r"(-?[\d.]+)(in|cm|mm|pt)", values.get("clip", ""))
            if len(clip) == 4:
                top, right, bottom, left = (float(size) / _PER_INCH[unit] for size, unit in clip)
                self.crops[name] = Crop(left, top, right, bottom, in_inches=True)

    def cell(self, name: str) -> CellStyle:
        return self._styles.get(name, CellStyle())

    def text(self, element: Element) -> str:
        pieces = [element.text or ""]
        for child in element:
            name = local_name(child)
            if name in ("s", "tab"):
                pieces.append(" ")
            elif name == "line-break":
                pieces.append("\n")
            else:
                font = self.cell(attribute(child, "style-name")).font
                pieces.append(font.applied(self.text(child)))
            pieces.append(child.tail or "")
        return "".join(pieces)

    def _code(self, style: Element) -> str:
        sections, own, condition = [], "", ""
        for part in style:
            name = local_name(part)
            if name == "map":
                sections.append(self._codes.get(attribute(part, "apply-style-name"), "General"))
                if attribute(part, "condition") not in _BY_SIGN:
                    condition = "[>0]"
            elif name in ("text", "currency-symbol") and part.text:
                text = part.text.replace('"', "")
                if local_name(style) == "percentage-style":
                    text = text.replace("%", '"%"')
                own += f'"{text}"'
            elif name == "boolean":
                own += '"TRUE";"TRUE";"FALSE"'
            elif name == "number":
                own += _number_code(part)
            elif name in ("scientific-number", "fraction"):
                own += "General"
        return condition + ";".join([*sections, own])


def _margin_text(element: Element) -> str:
    """Without its fields, such as the page number, which hold only a sample."""
    name = local_name(element)
    if name in _FIELDS:
        return " "
    text = (element.text or "") + "".join(_margin_text(one) + (one.tail or "") for one in element)
    return text if name == "span" else f" {text} "


def _number_code(number: Element) -> str:
    digits = "#" + "0" * min(int(attribute(number, "min-integer-digits") or 1), 30)
    decimals = attribute(number, "min-decimal-places") or attribute(number, "decimal-places")
    code = f"{digits}.{'0' * min(int(decimals or 0), 30)}#"
    # Text among the digits is how 万 is written, and like a factor it changes the scale.
    is_scaled = float(attribute(number, "display-factor") or 1) != 1 or len(number)
    return f"{code}," if is_scaled else code


def _font(values: dict[str, str]) -> Font:
    position = values.get("text-position", "0").split(" ")[0]
    is_lowered = position.startswith(("sub", "-"))
    return Font(
        is_struck=values.get("text-line-through-style", "none") != "none",
        is_raised=not is_lowered and position not in ("0", "0%"),
        is_lowered=is_lowered,
    )
