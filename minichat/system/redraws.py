"""A command's output as a terminal would have left it, after progress bars and spinners."""

import re

# The escape sequences that move the cursor or erase. Carriage return and backspace do so too.
MOVE = r"\x1b\[(\d{0,9})([A-GJK])"
_CONTROL = re.compile(rf"([\r\n\x08])|{MOVE}")
_REDRAW = re.compile(rf"\r(?!\n)|\x08|{MOVE}")
_WIDTH = 200  # how far the cursor can be moved past the text, as the screen's edge would stop it


def final_lines(text: str) -> tuple[str, bool]:
    """The text that is left, and whether any other was overwritten or erased."""
    if not _REDRAW.search(text):
        return text, False
    screen = _Screen()
    read = 0
    for control in _CONTROL.finditer(text):
        screen.write(text[read : control.start()])
        character, number, command = control.groups()
        screen.obey(character or command, int(number or 0))
        read = control.end()
    screen.write(text[read:])
    return screen.text(), bool(screen.redrawn)


class _Screen:
    """It has no bottom and wraps no line. Each character takes one column."""

    def __init__(self) -> None:
        self._lines: list[list[str]] = [[]]
        self._row = self._column = 0
        self.redrawn: set[int] = set()  # rows

    def text(self) -> str:
        lines = ["".join(line) for line in self._lines]
        for row in self.redrawn:
            if row < len(lines):
                lines[row] = lines[row].rstrip()  # bars wipe themselves with spaces
        return "\n".join(lines)

    def write(self, text: str) -> None:
        if not text:
            return
        line = self._lines[self._row]
        if self._column < len(line):
            self.redrawn.add(self._row)
        line.extend(" " * (self._column - len(line)))
        line[self._column : self._column + len(text)] = text
        self._column += len(text)

    def obey(self, command: str, number: int) -> None:
        steps = number or 1
        match command:
            case "\n":
                if self._row == len(self._lines) - 1:
                    self._lines.append([])
                self._move(self._row + 1, 0)
            case "\r":
                self._move(self._row, 0)
            case "A":
                self._move(self._row - steps, self._column)
            case "B":
                self._move(self._row + steps, self._column)
            case "C":
                self._move(self._row, self._column + steps)
            case "D" | "\b":
                self._move(self._row, self._column - steps)
            case "E":
                self._move(self._row + steps, 0)
            case "F":
                self._move(self._row - steps, 0)
            case "G":
                self._move(self._row, steps - 1)
            case "K":
                self._erase_line(number)
            case "J" if number == 0:  # what `clear` wipes is still in the scrollback, and stays
                self._erase_below()

    def _move(self, row: int, column: int) -> None:
        self._row = min(max(row, 0), len(self._lines) - 1)
        self._column = min(max(column, 0), max(len(self._lines[self._row]), _WIDTH))

    def _erase_line(self, part: int) -> None:
        """0 is from the cursor on, 1 is up to the cursor, and 2 is all of it."""
        line = self._lines[self._row]
        start = self._column if part == 0 else 0
        if start < len(line):
            self.redrawn.add(self._row)
        if part == 1:
            line[: self._column + 1] = " " * (self._column + 1)
        else:
            del line[start:]

    def _erase_below(self) -> None:
        self._erase_line(0)
        if any(self._lines[self._row + 1 :]):
            self.redrawn.add(self._row)
        del self._lines[self._row + 1 :]
