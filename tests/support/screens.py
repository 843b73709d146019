"""Drawn screen recordings, and a check of which lines of text their stills hold."""

import io
import random
from fractions import Fraction
from functools import cache
from itertools import pairwise

import av
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageStat

SIZE = 800, 450
ROWS, ROW_HEIGHT, MARGIN = 20, 20, 20
_RATE = 20
_WORDS = ["build", "failed", "module", "warning", "linking", "object", "request", "timeout"]
_FONT = ImageFont.load_default(14)


def line(number):
    """Text that no other number gives."""
    chance = random.Random(number)
    words = chance.choices(_WORDS, k=chance.randint(3, 7))
    return " ".join([f"{chance.randrange(10**6):06}", *words])


def page(first, count=ROWS):
    return tuple(line(number) for number in range(first, first + count))


@cache
def screen(lines, dark=True, pointer=None, clock=None):
    paper, ink = ("#14161c", "#d8d8d8") if dark else ("white", "#202020")
    image = Image.new("RGB", SIZE, paper)
    draw = ImageDraw.Draw(image)
    for row, text in enumerate(lines):
        draw.text((MARGIN, MARGIN + row * ROW_HEIGHT), text, ink, _FONT)
    if pointer:
        x, y = pointer
        draw.polygon([(x, y), (x + 9, y + 9), (x, y + 13)], ink)
    if clock is not None:
        draw.text((SIZE[0] - 70, 4), f"10:42:{clock:02}", ink, _FONT)
    return image


def footage(number):
    """Soft and grainy, as a camera's picture is, and unlike that of any other number."""
    coarse = random.Random(number).randbytes(40 * 23 * 3)
    scene = Image.frombytes("RGB", (40, 23), coarse).resize(SIZE, Image.Resampling.BILINEAR)
    return scene.filter(ImageFilter.BoxBlur(1))


def record(path, shown, seconds, key_every=12):
    """`shown` has each picture with the time at which it comes up."""
    with av.open(str(path), "w", "mp4") as container:
        stream = container.add_stream("libx264", rate=_RATE)
        encoder = stream.codec_context
        encoder.width, encoder.height = SIZE
        encoder.options = {"preset": "ultrafast", "crf": "16", "g": str(key_every)}
        for time, picture in [*shown, (seconds - 1 / _RATE, shown[-1][1])]:
            frame = av.VideoFrame.from_image(picture)
            frame.pts, frame.time_base = round(time * _RATE), Fraction(1, _RATE)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def record_pages(path, pages, seconds, **style):
    """`pages` has the lines on the screen, by the time at which they come up."""
    shown = [(time, screen(lines, **style)) for time, lines in pages.items()]
    return record(path, shown, seconds)


def slides(path, count=3, each=3):
    pages = {each * number: page(100 * number, 6) for number in range(count)}
    return record_pages(path, pages, each * count)


def lines_in(chip, blobs, pages, **style):
    """The lines that some still has, whole and sharp, at its own time and in its own place."""
    found = set()
    for still in chip.stills:
        lines = pages[max(time for time in pages if time <= still.at + 0.001)]
        left, top, _, _ = still.region or (0, 0, 1000, 1000)
        pixels = Image.open(io.BytesIO(blobs.read(still.sha256))).convert("L")
        origin = left * SIZE[0] / 1000, top * SIZE[1] / 1000
        truth = screen(lines, **style).convert("L")
        found |= {text for row, text in enumerate(lines) if _has(pixels, origin, truth, row, text)}
    return found


def _has(pixels, origin, truth, row, text):
    top = MARGIN + row * ROW_HEIGHT
    place = MARGIN, top, MARGIN + round(_FONT.getlength(text)), top + 16
    wanted = truth.crop(place)
    # A region is in thousandths, so its corner is known only to the pixel.
    corners = [(int(origin[0]) + x, int(origin[1]) + y) for x in (0, 1) for y in (0, 1)]
    for x, y in corners:
        got = pixels.crop((place[0] - x, place[1] - y, place[2] - x, place[3] - y))
        if ImageStat.Stat(ImageChops.difference(got, wanted)).rms[0] < 9:
            return True
    return False


def lines_that_stayed(pages, seconds):
    """Those that were on one page for half a second or more."""
    spans = pairwise([*pages, seconds])
    return {text for start, end in spans if end - start >= 0.5 for text in pages[start]}
