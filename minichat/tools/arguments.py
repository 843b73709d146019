"""The built-in tools as the model sees them, and the types that check its arguments."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from minichat.core.parts import Json, ToolSpec

Positive = Annotated[int, Meta(ge=1)]


class ReadArguments(Struct, forbid_unknown_fields=True):
    path: str
    start_line: Positive = 1
    end_line: Positive | None = None
    pages: str | int = ""


class ListArguments(Struct, forbid_unknown_fields=True):
    path: str = "."
    glob: str = ""
    depth: Positive | None = None


class SearchArguments(Struct, forbid_unknown_fields=True):
    pattern: Annotated[str, Meta(min_length=1)]
    path: str = "."
    glob: str = ""
    ignore_case: bool = False


def _object(*required: str, **properties: tuple[str, str]) -> Json:
    described = {
        name: {"type": kind, "description": text} for name, (kind, text) in properties.items()
    }
    return {"type": "object", "properties": described, "required": list(required)}


_START = ("string", "A folder or file in the working folder. Default: all of it.")
_GLOB = ("string", "Only files that match a glob: *.py (at any depth) or src/**/*.ts.")

BUILT_IN: list[ToolSpec] = [
    ToolSpec(
        "read_file",
        "Read a file in the working folder: text, a PDF, an Office document, mail, a web page "
        "or an image.",
        _object(
            "path",
            path=("string", "The file, relative to the working folder."),
            start_line=("integer", "The first line to read, counted from 1."),
            end_line=("integer", "The last line to read. Default: the end of the file."),
            pages=("string", "For a PDF or slides, in place of lines: 138, or 3-5."),
        ),
    ),
    ToolSpec(
        "list_files",
        "List the files in the working folder and its subfolders, nearest first. "
        "Hidden files, git-ignored files and keys are skipped.",
        _object(
            path=_START,
            glob=_GLOB,
            depth=("integer", "How many levels to list; 1 is the folder itself. Default: all."),
        ),
    ),
    ToolSpec(
        "search_files",
        "Find lines in the working folder's text files and documents, as path:line:text, "
        "or path:page N:text. "
        "Hidden files, git-ignored files and keys are skipped.",
        _object(
            "pattern",
            pattern=("string", "A Python regular expression, tried on each line."),
            path=_START,
            glob=_GLOB,
            ignore_case=("boolean", "Ignore the case of letters. Default: false."),
        ),
    ),
]


def _for_unsent(spec: ToolSpec, description: str) -> ToolSpec:
    path = {"type": "string", "description": "The name of an attached file or folder."}
    properties = spec.parameters["properties"] | {"path": path}
    parameters = spec.parameters | {"properties": properties}
    return replace(spec, description=description, parameters=parameters)


# In place of those, in a chat whose file tools are off.
FOR_UNSENT: list[ToolSpec] = [
    _for_unsent(
        BUILT_IN[0], "Read a file that the user attached, but that had no room or was cut."
    ),
    _for_unsent(BUILT_IN[1], "List the attached files that had no room or were cut."),
    _for_unsent(
        BUILT_IN[2],
        "Find lines in the attached files that had no room or were cut, as path:line:text or "
        "path:page N:text. Files that you were sent whole are not searched.",
    ),
]

ARGUMENTS: dict[str, type[ReadArguments | ListArguments | SearchArguments]] = {
    "read_file": ReadArguments,
    "list_files": ListArguments,
    "search_files": SearchArguments,
}
