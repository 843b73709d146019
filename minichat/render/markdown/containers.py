"""Quotes and list items: the marks at the start of a line that say what it belongs to."""

import re

from msgspec import Struct

ITEM = re.compile(r"(?:([-+*])|([0-9]{1,9})([.)]))(?: {1,4}(?=[^ ])| |$)(?:(\[[ xX]\]) +(?=\S))?")
_QUOTE_MARK = re.compile(" {0,3}> ?")


class Container(Struct, frozen=True, gc=False):
    """A list item, or with the marker ">" a quote."""

    marker: str  # the bullet, or what follows the number
    indent: str = ""  # the spaces that continue an item on a later line
    task: str = ""
    number: int | None = None
    written: int | None = None  # differs from the number in a list of "1." items


QUOTE = Container(">")


def continued(containers: tuple[Container, ...], line: str) -> tuple[int, int]:
    """How many of the containers a line stays in, and the column after their marks."""
    at = 0
    for depth, container in enumerate(containers):
        if container is QUOTE:
            mark = _QUOTE_MARK.match(line, at)
            if not mark:
                return depth, at
            at = mark.end()
        elif line.startswith(container.indent, at):
            at += len(container.indent)
        elif line[at:].strip(" "):
            return depth, at
        else:
            at = len(line)
    return len(containers), at


def list_item(match: re.Match[str], offset: int, previous: Container | None) -> Container:
    """A repeated number counts on. Any other is shown as written, since it may be a fact."""
    bullet, digits, delimiter, task = match.groups("")
    if task:
        marker_width = match.start(4)
    else:  # an empty item has no space after its marker, yet its text would start past one
        marker_width = max(match.end(), len(bullet + digits + delimiter) + 1)
    indent = " " * (offset + marker_width)
    if bullet:
        return Container(bullet, indent, task)
    number = written = int(digits)
    if previous and previous.marker == delimiter and previous.written == written:
        number = (previous.number or 0) + 1
    return Container(delimiter, indent, task, number, written)


def from_column(line: str, column: int) -> str:
    """The line from a column on. The part of a tab that lies beyond it becomes spaces."""
    if "\t" not in line:
        return line[column:]
    at = 0
    for index, character in enumerate(line):
        if at >= column:
            return " " * (at - column) + line[index:]
        at += 4 - at % 4 if character == "\t" else 1
    return " " * (at - column)
