"""A phone's screen: a feed that is flicked, at a variable frame rate."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw

from benchmarks.recordings import camera
from benchmarks.recordings.encoding import Shot, write_video
from benchmarks.recordings.style import Style, Words
from benchmarks.recordings.truth import Truth

FPS = 60
TOP_BAR, BOTTOM_BAR = 280, 250


def _feed(words: Words, style: Style, length: int) -> tuple[Image.Image, dict[str, range]]:
    """The whole feed, and the rows that each number takes."""
    width, colours, line = style.size[0], style.colours, round(style.text * 1.4)
    feed = Image.new("RGB", (width, length), colours["back"])
    draw = ImageDraw.Draw(feed)
    places, y = {}, TOP_BAR + 40
    while y < length:
        draw.ellipse((40, y, 150, y + 110), tuple(words.randint(70, 200) for _ in range(3)))
        draw.text((190, y), f"{words.noun().title()} desk", colours["accent"], style.font())
        number = words.number()
        text = f"{words.noun().title()} {number} was {words.verb()}"
        draw.text((190, y + line), text, colours["text"], style.font())
        _, top, _, bottom = style.font().getbbox(number)
        places[number] = range(y + line + top, y + line + bottom)
        draw.text((190, y + 2 * line), words.ending(), colours["text"], style.font())
        y += 3 * line + 30
        if words.random() < 0.3:
            feed.paste(camera.scenery(words, (width - 240, 520)), (190, y))
            y += 560
        draw.line((0, y, width, y), colours["bar"], 3)
        y += 40
    return feed, places


def _shots(words: Words, style: Style) -> Iterator[Shot]:
    width, height = style.size
    length = round(style.seconds * style.pace * 700) + height
    feed, places = _feed(words, style, length)

    def shot(offset: int, seconds: float) -> Shot:
        picture = feed.crop((0, offset, width, offset + height))
        draw = ImageDraw.Draw(picture)
        draw.rectangle((0, 0, width, TOP_BAR - 1), style.colours["bar"])
        draw.rectangle((0, height - BOTTOM_BAR, width, height), style.colours["bar"])
        draw.text((90, 50), "9:41", style.colours["text"], style.font())
        draw.text((40, 170), "Updates", style.colours["text"], style.font(1.4))
        for index, tab in enumerate(["Home", "Search", "Saved", "Profile"]):
            place = (width * (index + 0.5) / 4, height - 150)
            draw.text(place, tab, style.colours["dim"], style.font(0.8), anchor="mm")
        top, bottom = offset + TOP_BAR, offset + height - BOTTOM_BAR
        numbers = [key for key, rows in places.items() if top <= rows.start and rows.stop <= bottom]
        return Shot(picture, numbers, seconds)

    offset = 0
    while True:
        yield shot(offset, words.uniform(0.6, 3) / style.pace)
        start, frames = offset, words.randint(35, 70)
        distance = words.choice([600, 1100, 1600, 2800, -700])
        for frame in range(1, frames + 1):
            # A flick starts fast and slows down.
            offset = start + round(distance * (1 - (1 - frame / frames) ** 3))
            offset = max(0, min(offset, length - height))
            yield shot(offset, 1 / FPS)


def phone(path: Path, words: Words, style: Style, scratch: Path) -> Truth:
    shots = _shots(words, style)
    return write_video(path, shots, style.seconds, fps=FPS, key_seconds=1, variable_rate=True)
