"""kitty's graphics protocol, with pictures placed by Unicode placeholders.

A placeholder is a text cell that the terminal fills with a piece of a picture, so pictures scroll
and clip as text does. Marks on the cell give its row and column, and its colour names the picture.

Dimming or selecting a row would change that colour. So rows hold a private character for each
picture, and `with_placeholders` swaps in the real thing as they are written to the terminal.
"""

import base64
import re
from functools import lru_cache

from minichat.render.rows import Row, Span

PLACEHOLDER = "\U0010eeee"
NUMBERS = 24_000  # how many pictures can be told apart

# The combining marks that the protocol counts with, from zero.
_MARK_RANGES = """305 30d-30e 310 312 33d-33f 346 34a-34c 350-352 357 35b 363-36f 483-487 592-595
    597-599 59c-5a1 5a8-5a9 5ab-5ac 5af 5c4 610-617 657-65b 65d-65e 6d6-6dc 6df-6e2 6e4 6e7-6e8
    6eb-6ec 730 732-733 735-736 73a 73d 73f-741 743 745 747 749-74a 7eb-7f1 7f3 816-819 81b-823
    825-827 829-82d 951 953-954 f82-f83 f86-f87 135d-135f 17dd 193a 1a17 1a75-1a7c 1b6b 1b6d-1b73
    1cd0-1cd2 1cda-1cdb 1ce0 1dc0-1dc1 1dc3-1dc9 1dcb-1dcc 1dd1-1de6 1dfe 20d0-20d1 20d4-20d7
    20db-20dc 20e1 20e7 20e9 20f0 2cef-2cf1 2de0-2dff a66f a67c-a67d a6f0-a6f1 a8e0-a8f1 aab0
    aab2-aab3 aab7-aab8 aabe-aabf aac1 fe20-fe26 10a0f 10a38 1d185-1d189 1d1aa-1d1ad 1d242-1d244"""
MARKS = "".join(
    chr(code)
    for ends in (each.split("-") for each in _MARK_RANGES.split())
    for code in range(int(ends[0], 16), int(ends[-1], 16) + 1)
)
_FIRST = 0x104000  # past the private characters that Apple's fonts use
_PRIVATE = f"[{chr(_FIRST)}-{chr(_FIRST + NUMBERS - 1)}]"
_CHUNK = 4096
_COLOURS = 240  # of the 256, less the first 16, which tmux may write in another form


def rows(number: int, columns: int, lines: int, style: str = "") -> list[Row]:
    """The cells that a picture covers."""
    cell = chr(_FIRST + number)
    high = MARKS[_id(number) >> 24]  # the third mark gives the high byte of the picture's id
    texts = ("".join(cell + y + x + high for x in MARKS[:columns]) for y in MARKS[:lines])
    return [Row((Span(text, style, ""),), "") for text in texts]


def numbers_in(text: str) -> list[int]:
    """The pictures that have cells in some text, in order."""
    return list(dict.fromkeys(ord(run[1]) - _FIRST for run in _runs().finditer(text)))


def with_placeholders(output: str) -> str:
    def placed(run: re.Match[str]) -> str:
        colour = _id(ord(run[1]) - _FIRST) & 0xFF
        return f"\x1b[38;5;{colour}m{run[0].lstrip(MARKS).replace(run[1], PLACEHOLDER)}"

    return _runs().sub(placed, output)


def transmit(number: int, png: bytes, columns: int, lines: int, *, tmux: bool) -> str:
    """Hand the terminal a picture, which it fits into its cells wherever they are."""
    data = base64.b64encode(png).decode()
    keys = f"a=t,f=100,i={_id(number)},"
    commands = []
    for at in range(0, len(data), _CHUNK):
        more = int(at + _CHUNK < len(data))
        commands.append(_command(f"{keys}q=2,m={more};{data[at : at + _CHUNK]}", tmux=tmux))
        keys = ""
    # As a command of its own, or kitty wouldn't repaint the cells that are on screen already.
    commands.append(_command(f"a=p,U=1,i={_id(number)},c={columns},r={lines},q=2", tmux=tmux))
    return "".join(commands)


def delete(number: int, *, tmux: bool) -> str:
    return _command(f"a=d,d=I,i={_id(number)},q=2", tmux=tmux)


@lru_cache(1)
def _runs() -> re.Pattern[str]:
    # A row that was cut in two may start with the marks of the cell before the cut.
    return re.compile(rf"(?:(?<=m)[{MARKS}]{{1,3}})?({_PRIVATE})(?:\1|[{MARKS}])*+")


def _id(number: int) -> int:
    """Its low byte is one of 256 colours and its high byte a mark, so true colour isn't needed."""
    high, low = divmod(number, _COLOURS)
    colour = low + 256 - _COLOURS
    return ((high + 1) << 24) | colour


def _command(body: str, *, tmux: bool) -> str:
    command = f"\x1b_G{body}\x1b\\"
    if tmux:  # its passthrough wants each escape doubled
        return "\x1bPtmux;" + command.replace("\x1b", "\x1b\x1b") + "\x1b\\"
    return command
