"""A picture as Sixel: bands of six rows, each drawn once for every colour in it."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

_BAND = 6
_CHARACTERS = bytes((value + 63) % 256 for value in range(256))
_RUNS = re.compile(rb"(\?\?\?\?+|~~~~+)")
# For each bit of a colour's number: a table that gives 1 where that bit is set.
_BITS = [bytes(value >> bit & 1 for value in range(256)) for bit in range(8)]


def sixel(picture: "Image", colours: int = 256) -> str:
    """The escape sequence that draws an RGB picture at the cursor."""
    from PIL.Image import Quantize

    indexed = picture.quantize(min(colours, 256), Quantize.FASTOCTREE)
    width, height = indexed.size
    pixels = indexed.tobytes()
    percents = [round(value * 100 / 255) for value in indexed.getpalette() or ()]
    used = sorted(set(pixels))
    palette = "".join("#{};2;{};{};{}".format(n, *percents[3 * n : 3 * n + 3]) for n in used)
    step = width * _BAND
    bands = b"-".join(_band(pixels[at : at + step], width) for at in range(0, len(pixels), step))
    # Runs of empty or full columns are written as a count and one character.
    pieces = _RUNS.split(bands)
    short = {run: b"!%d%c" % (len(run), run[0]) for run in set(pieces[1::2])}
    pieces[1::2] = map(short.__getitem__, pieces[1::2])
    return f'\x1bP0;1q"1;1;{width};{height}{palette}{b"".join(pieces).decode()}\x1b\\'


def _band(pixels: bytes, width: int) -> bytes:
    """A loop over pixels would take seconds, so a set of pixels is one large integer.

    It has a byte for each column and a bit for each row, just as Sixel does. Splitting the band
    by each bit of the colour's number in turn leaves one set for each colour.
    """
    rows = [pixels[at : at + width] for at in range(0, len(pixels), width)]
    sets = [(0, int.from_bytes(bytes([2 ** len(rows) - 1]) * width))]
    for bit, table in enumerate(_BITS):
        having = sum(int.from_bytes(row.translate(table)) << y for y, row in enumerate(rows))
        split = []
        for colour, members in sets:
            inside = members & having
            if inside:
                split.append((colour | 1 << bit, inside))
            if inside != members:
                split.append((colour, members ^ inside))
        sets = split
    return b"$".join(
        b"#%d%s" % (colour, members.to_bytes(width).rstrip(b"\0").translate(_CHARACTERS))
        for colour, members in sets
    )
