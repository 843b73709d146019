"""The built-in tools as the model sees them, and the types that check its arguments."""

from typing import Annotated

from msgspec import Meta, Struct

from minichat.core.parts import Json, ToolSpec

Positive = Annotated[int, Meta(ge=1)]


class ReadArguments(Struct, forbid_unknown_fields=True):
    path: str
    start_line: Positive = 1
    end_line: Positive | None = None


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
        "Read a UTF-8 text file, or look at an image file, in the working folder.",
        _object(
            "path",
            path=("string", "The file, relative to the working folder."),
            start_line=("integer", "The first line to read, counted from 1."),
            end_line=("integer", "The last line to read. Default: the end of the file."),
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
        "Find lines in the working folder's text files, as path:line:text. "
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

ARGUMENTS: dict[str, type[ReadArguments | ListArguments | SearchArguments]] = {
    "read_file": ReadArguments,
    "list_files": ListArguments,
    "search_files": SearchArguments,
}
