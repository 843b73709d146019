"""Office's equations as LaTeX. anydoc translates them, but only inside a Word file."""

import io
import zipfile
from xml.etree.ElementTree import Element, tostring

import anydoc

MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_DOCUMENT = (
    '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
    "<w:body><w:p>{}</w:p></w:body></w:document>"
)


def as_latex(equation: Element) -> str:
    """Between dollar signs, or empty if it can't be read."""
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr("word/document.xml", _DOCUMENT.format(tostring(equation, "unicode")))
    try:
        return anydoc.to_markdown_bytes(package.getvalue(), "docx").strip()
    except anydoc.ConvertError:
        return ""
