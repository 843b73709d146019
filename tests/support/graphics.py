"""Reading back what a terminal is sent for a picture."""

import base64
import io
import re

from PIL import Image

from minichat.render.pictures.kitty import MARKS, PLACEHOLDER


def held_by_kitty(output):
    """The pictures that the terminal holds after some output, by id."""
    held, data, first = {}, "", None
    for keys, payload in re.findall(r"\x1b_G([^;\x1b]*);?([^\x1b]*)\x1b\\", output):
        keys = dict(pair.split("=") for pair in keys.split(","))
        assert keys["q"] == "2" and len(payload) <= 4096
        if keys.get("a") == "d":
            del held[int(keys["i"])]
            continue
        if keys.get("a") == "p":
            assert int(keys["i"]) in held and keys["U"] == "1"
            continue
        first, data = first or keys, data + payload
        if keys["m"] == "0":
            held[int(first["i"])] = Image.open(io.BytesIO(base64.b64decode(data)))
            first, data = None, ""
    return held


def placed(output):
    """The ids that placeholders in some output name."""
    cells = re.findall(rf"\x1b\[38;5;(\d+)m{PLACEHOLDER}..(.)", output)
    return {MARKS.index(high) << 24 | int(colour) for colour, high in cells}


def from_sixel(sequence):
    found = re.fullmatch(r'\x1bP0;1q"1;1;(\d+);(\d+)(.*)\x1b\\', sequence)
    image, palette = Image.new("RGB", (int(found[1]), int(found[2])), (1, 2, 3)), {}
    x = y = 0
    steps = r"#(\d+)(?:;2;(\d+);(\d+);(\d+))?|(?:!(\d+))?([?-~])|([$-])"
    for number, red, green, blue, count, bits, move in re.findall(steps, found[3]):
        if red:
            palette[number] = tuple(round(int(each) * 2.55) for each in (red, green, blue))
        elif number:
            colour = palette[number]
        elif move:
            x, y = 0, y + 6 * (move == "-")
        else:
            for column in range(x, x + int(count or 1)):
                for row in (row for row in range(6) if ord(bits) - 63 >> row & 1):
                    image.putpixel((column, y + row), colour)
            x += int(count or 1)
    return image
