"""Pictures that behave as a camera's do: texture everywhere, motion and sensor noise."""

import math
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw, ImageFilter

from benchmarks.recordings.encoding import Shot, write_filtered, write_video
from benchmarks.recordings.style import Style, Words
from benchmarks.recordings.truth import Truth

Size = tuple[int, int]


def _noise(words: Words, size: Size, grain: int) -> Image.Image:
    small = (size[0] // grain + 1, size[1] // grain + 1)
    dots = Image.frombytes("L", small, words.randbytes(small[0] * small[1]))
    return dots.resize(size, Image.Resampling.BICUBIC).convert("RGB")


def _textured(words: Words, picture: Image.Image, strength: float) -> Image.Image:
    for grain in (90, 25, 7, 2):
        rough = ImageChops.overlay(picture, _noise(words, picture.size, grain))
        picture = Image.blend(picture, rough, strength)
    return picture


def scenery(words: Words, size: Size, *, roughness: float = 0.3) -> Image.Image:
    width, height = size
    picture = Image.new("RGB", size, (150, 160, 165))
    draw = ImageDraw.Draw(picture)
    for index in range(160):
        reach = max(size) / (4 + index / 4)
        x, y = words.uniform(-reach, width), words.uniform(-reach, height)
        box = (x, y, x + reach * words.uniform(0.3, 1), y + reach * words.uniform(0.3, 1))
        light = words.randint(50, 190)
        colour = tuple(light + words.randint(-30, 30) for _ in range(3))
        words.choice([draw.rectangle, draw.ellipse])(box, colour)
    return _textured(words, picture.filter(ImageFilter.GaussianBlur(1.2)), roughness)


def speaker(words: Words, size: Size, fps: int) -> Iterator[Image.Image]:
    """Frames of someone who sways, talks and blinks before a still camera."""
    width, height = size
    room = scenery(words, size, roughness=0.1).filter(ImageFilter.GaussianBlur(height / 300))
    unit = height / 100

    def box(x: float, y: float, across: float, down: float) -> list[float]:
        """Around a point, in hundredths of the height from the top's middle."""
        x, y = width / 2 + x * unit, y * unit
        return [x - across * unit, y - down * unit, x + across * unit, y + down * unit]

    light = words.uniform(0.55, 1)
    skin = tuple(round(light * part) for part in (230, 180, 150))
    shirt = tuple(words.randint(40, 160) for _ in range(3))
    body = Image.new("RGBA", size)
    draw = ImageDraw.Draw(body)
    draw.ellipse(box(0, 105, 42, 36), shirt)
    draw.ellipse(box(0, 66, 8, 12), skin)
    draw.ellipse(box(0, 34, 19, 21), (60, 42, 30))
    draw.ellipse(box(0, 43, 16, 22), skin)
    outline = body.getchannel("A").filter(ImageFilter.GaussianBlur(1))
    body = _textured(words, body.convert("RGB"), 0.15)
    grains = [_noise(words, size, 1).point(lambda value: value // 32) for _ in range(7)]
    start = words.uniform(0, 100)
    for index in count():
        time = start + index / fps
        figure = body.copy()
        draw = ImageDraw.Draw(figure)
        for side in (-6, 6):
            draw.ellipse(box(side, 39, 2.4, 0.3 if time % 3.7 < 0.15 else 1.4), (40, 30, 30))
        mouth = 0.4 + 2.2 * abs(math.sin(time * 9) * math.sin(time * 1.3))
        draw.ellipse(box(0, 54, 4.5, mouth), (100, 35, 40))
        x = unit * (3 * math.sin(time * 0.7) + 1.2 * math.sin(time * 2.3))
        y = unit * (1.5 + math.sin(time * 1.1) + 0.5 * math.sin(time * 3.1))
        frame = room.copy()
        frame.paste(figure, (round(x), round(y)), outline)
        yield ImageChops.add(frame, words.choice(grains), offset=-4)


def write_speaker(path: Path, words: Words, size: Size, seconds: int, fps: int) -> None:
    shots = (Shot(frame, (), 1 / fps) for frame in speaker(words, size, fps))
    write_video(path, shots, seconds, fps=fps)


def _film(path: Path, style: Style, source: list[object], filters: str) -> Truth:
    """With a sensor's noise, at a phone's bit rate."""
    words = ["-vf", f"{filters},noise=alls=7:allf=t", "-t", style.seconds, "-b:v", "6M"]
    write_filtered(path, *source, *words, key_frames=60)
    return Truth(path.name, *style.size, style.seconds)


def pan(path: Path, words: Words, style: Style, scratch: Path) -> Truth:
    width, height = style.size
    scenery(words, (width * 3, height * 3 // 2)).save(scratch / "scenery.bmp")
    # A hand pans unevenly, and shakes.
    x = f"40+(iw-ow-80)*t/{style.seconds}+30*sin(t*0.9)+3*sin(t*7)"
    y = "(ih-oh)*(0.5+0.4*sin(t/7))+3*sin(t*5.3)"
    filters = f"format=yuv420p,loop=-1:1,setpts=N/30/TB,crop={width}:{height}:{x}:{y}:exact=1"
    return _film(path, style, ["-framerate", 30, "-i", scratch / "scenery.bmp"], filters)


def head(path: Path, words: Words, style: Style, scratch: Path) -> Truth:
    width, height = style.size
    write_speaker(scratch / "head.mp4", words, (width // 2, height // 2), style.seconds, 30)
    return _film(path, style, ["-i", scratch / "head.mp4"], f"scale={width}:{height}")
