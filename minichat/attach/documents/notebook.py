"""Jupyter notebooks: each cell and its output as text, and plots as images."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from minichat.attach.documents.builder import DocumentBuilder
from minichat.attach.documents.text import decoded, read_text
from minichat.attach.phrases import runs
from minichat.attach.reading import Reading
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase, plural
from minichat.core.markdown import fenced
from minichat.core.parts import Attachment

_Source = str | list[str]
_Bundle = dict[str, Any]  # one result in several forms, by media type

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_TEXT_TYPES = ("text/markdown", "text/latex", "text/plain")
_UNREADABLE_TYPE = re.compile("plotly|vega|bokeh|widget|^image/")
_BARE_OBJECT = re.compile(r"<[^\n]*>")  # such as <IPython.core.display.HTML object>


class _Output(Struct):
    text: _Source = ""
    data: _Bundle = {}
    traceback: list[str] = []
    ename: str = ""
    evalue: str = ""


class _Cell(Struct):
    cell_type: str
    source: _Source = ""
    outputs: list[_Output] = []
    attachments: dict[str, _Bundle] | None = None


class _Language(Struct):
    name: str = ""


class _Metadata(Struct):
    language_info: _Language = msgspec.field(default_factory=_Language)


class _Notebook(Struct):
    cells: list[_Cell]
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


def read_notebook(reading: Reading) -> list[Attachment]:
    source, changes, note = decoded(reading)
    try:
        notebook = msgspec.json.decode(source, type=_Notebook)
    except (ValueError, RecursionError) as error:
        if not reading.name.lower().endswith(".ipynb"):
            return read_text(reading)  # other JSON that speaks of cells
        raise AttachmentError(
            "{name} is a broken notebook, or one from before 2015. "
            "Save it again in Jupyter, or attach its source as {name}:1-.",
            name=reading.name,
        ) from error

    builder = DocumentBuilder(reading)
    language = notebook.metadata.language_info.name
    blocks: list[str] = []
    unread: list[int] = []
    for number, cell in enumerate(notebook.cells, 1):
        reading.work.report(
            phrase("Reading {name}", name=reading.name), number / len(notebook.cells)
        )
        place = f"cell {number}"
        body = _joined(cell.source)
        if cell.cell_type == "code":
            body = fenced(body.rstrip(), language)
        else:
            body = builder.inline_pictures.lift(body, place)
        blocks.append(f"[Cell {number}: {cell.cell_type}]\n{body}")
        for bundle in (cell.attachments or {}).values():
            blocks.append(_result(bundle, builder, place) or "[A picture that can't be read]")
        outputs = [_output(output, builder, place) for output in cell.outputs]
        if None in outputs:
            unread.append(number)
        if any(outputs):
            blocks.append("\n".join(["[Output]", *filter(None, outputs)]))
    if unread:
        builder.leave_out(
            plural(
                "interactive or vector output of cell {numbers}",
                "interactive or vector output of cells {numbers}",
                len(unread),
                numbers=runs(unread),
            )
        )
    text = builder.fit_text("\n\n".join(blocks))
    cells = plural("{count:,} cell", "{count:,} cells", len(notebook.cells))
    return builder.finish(text, [cells, *changes], note)


def _output(output: _Output, builder: DocumentBuilder, place: str) -> str | None:
    """None for one that has neither text nor a picture, such as a widget."""
    if output.data:
        return _result(output.data, builder, place)
    error = "\n".join(output.traceback) or (output.ename and f"{output.ename}: {output.evalue}")
    text = _COLOUR.sub("", error or _joined(output.text))
    # A progress bar redraws its line, and only the last state shows.
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")).rstrip()


def _result(bundle: _Bundle, builder: DocumentBuilder, place: str) -> str | None:
    for media_type in _PICTURE_TYPES:
        if media_type in bundle:
            return builder.inline_pictures.add(_joined(bundle[media_type]), place)
    if any(map(_UNREADABLE_TYPE.search, bundle)):
        return None
    text = next((_joined(bundle[kind]) for kind in _TEXT_TYPES if kind in bundle), "")
    if "text/html" in bundle and (not text or _BARE_OBJECT.fullmatch(text)):
        from minichat.attach.documents.html import to_markdown  # slow to load, seldom needed

        return to_markdown(_joined(bundle["text/html"]), builder) or None
    return _COLOUR.sub("", builder.inline_pictures.lift(text, place)) or None


def _joined(source: object) -> str:
    return "".join(map(str, source)) if isinstance(source, list) else str(source)
