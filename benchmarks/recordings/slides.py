"""Talks and meetings."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from PIL import Image, ImageDraw

from benchmarks.recordings import camera, terminal
from benchmarks.recordings.encoding import Shot, join, write_filtered, write_video
from benchmarks.recordings.style import Style, Words
from benchmarks.recordings.truth import NUMBER, Truth

FPS = 25


def _slide(words: Words, style: Style, page: int) -> list[Shot]:
    """Each step of a slide's build, with no duration yet. The right edge is left for an inset."""
    width, height = style.size
    colours, left, line = style.colours, width // 16, style.text * 2
    picture = Image.new("RGB", style.size, colours["back"])
    draw = ImageDraw.Draw(picture)
    steps: list[Shot] = []
    numbers: list[str] = []

    def write(x: float, y: float, text: str, times: float = 1, colour: str = "text") -> None:
        draw.text((x, y), text, colours[colour], style.font(times))
        numbers.extend(NUMBER.findall(text))

    def step() -> None:
        steps.append(Shot(picture.copy(), list(numbers), 0))

    draw.rectangle((0, 0, width, height // 7), colours["bar"])
    write(left, height // 28, f"How the {words.noun()} was {words.verb()}", 1.6, "accent")
    write(left, height * 0.94, f"Source: {words.noun()} {words.number()}, page {page}", 0.55, "dim")
    top = height // 5
    kind = words.choice(["points", "points", "table", "chart", "photo"])
    for row in range(words.randint(3, 6) if kind == "points" else 2):
        write(left, top + row * line, f"•  {words.fact().capitalize()}")
        step()
    top += 3 * line
    if kind == "table":
        for row in range(5):
            y = top + row * line * 0.7
            draw.line((left, y - 8, width * 0.7, y - 8), colours["bar"], 2)
            for column, cell in enumerate([words.noun(), words.number(), words.verb()]):
                write(left + column * width / 5, y, cell, 0.7)
        step()
    elif kind == "chart":
        for column in range(5):
            x, y = left + column * width / 8, words.uniform(top + line, height * 0.8)
            draw.rectangle((x, y, x + width / 12, height * 0.88), colours["accent"])
            write(x, y - style.text * 1.2, words.number(), 0.65)
        step()
    elif kind == "photo":
        picture.paste(camera.scenery(words, (width // 3, height * 3 // 8)), (left, top))
        write(left + width * 0.35, top, f"Plate {words.number()}", 0.7)
        step()
    return steps


def _lecture(words: Words, style: Style) -> Iterator[Shot]:
    finished: list[Shot] = []
    for page in count(1):
        steps = _slide(words, style, page)
        for step in steps:
            yield step._replace(seconds=words.uniform(3, 12) / style.pace)
        if page % 3 == 0:
            # Back to an earlier slide, and forward again.
            for step in (words.choice(finished), steps[-1]):
                yield step._replace(seconds=words.uniform(2, 8) / style.pace)
        if page % 5 == 0:
            # One that the speaker skips.
            yield _slide(words, style, page)[-1]._replace(seconds=0.8)
        finished.append(steps[-1])


def builds(path: Path, words: Words, style: Style, scratch: Path) -> Truth:
    """Slides that build and return, with the speaker in a corner."""
    deck, inset = scratch / "deck.mp4", scratch / "inset.mp4"
    truth = write_video(deck, _lecture(words, style), style.seconds, fps=FPS, variable_rate=True)
    width, height = style.size
    camera.write_speaker(inset, words, (width // 10 * 2, height // 10 * 2), 47, FPS)
    y = "20" if style.other_layout else "H-h-20"
    graph = f"[0]fps={FPS}[deck];[deck][1]overlay=W-w-20:{y}"
    inputs = ["-i", deck, "-stream_loop", -1, "-i", inset]
    write_filtered(path, *inputs, "-filter_complex", graph, "-t", style.seconds, key_frames=250)
    return replace(truth, file=path.name)


def talk(path: Path, words: Words, style: Style, scratch: Path) -> Truth:
    """Thirty slides, in pieces of one key frame each. A slide changes inside a piece."""
    length, pages = 4, 30
    total = style.seconds // length
    starts = [0, *sorted(words.sample(range(2, total, 2), pages - 1)), total]
    pieces: list[Truth] = []
    before = None
    for page in range(pages):
        slide = _slide(words, style, page + 1)[-1]._replace(seconds=length)
        change = [(before or slide)._replace(seconds=words.uniform(0.2, 3.8)), slide]
        first = write_video(scratch / f"{page}-change.mp4", change, length, fps=FPS)
        stay = write_video(scratch / f"{page}.mp4", [slide], length, fps=FPS)
        pieces += [first] + [stay] * (starts[page + 1] - starts[page] - 1)
        before = slide
    return join(path, pieces, scratch)


def _faces(words: Words, style: Style, across: int) -> Iterator[Shot]:
    width, height = style.size[0] // across, style.size[1] // across
    people = [camera.speaker(words, (width - 8, height - 8), FPS) for _ in range(across**2)]
    while True:
        picture = Image.new("RGB", style.size, "#111111")
        draw = ImageDraw.Draw(picture)
        for index, person in enumerate(people):
            x, y = index % across * width + 4, index // across * height + 4
            picture.paste(next(person), (x, y))
            draw.rectangle((x, y + height - 34, x + 90, y + height - 8), "#111111")
            draw.text((x + 8, y + height - 30), f"Guest {index + 1}", "white", style.font(0.6))
        yield Shot(picture, (), 1 / FPS)


def _shared(words: Words, style: Style, screen: Iterator[Shot]) -> Iterator[Shot]:
    """A shared screen, with a column of two small faces beside it."""
    width, height = style.size
    column = width // 6
    people = [camera.speaker(words, (column - 8, height // 6), FPS) for _ in range(2)]
    screen_x, faces_x = (column, 4) if style.other_layout else (0, width - column + 4)
    owed = 0.0
    for shot in screen:
        owed += shot.seconds * FPS
        back = Image.new("RGB", style.size, "#111111")
        scaled = shot.picture.resize((width - column, height * 5 // 6), Image.Resampling.LANCZOS)
        back.paste(scaled, (screen_x, height // 12))
        while owed >= 1:
            owed -= 1
            picture = back.copy()
            for index, person in enumerate(people):
                picture.paste(next(person), (faces_x, height // 3 + index * (height // 6 + 8)))
            yield Shot(picture, shot.numbers, 1 / FPS)


def _meeting(words: Words, style: Style) -> Iterator[Shot]:
    shell = replace(style, family="DejaVu Sans Mono", text=round(style.text * 0.75), dark=True)
    stretches = [
        (_faces(words, style, 2), 0.13),
        (_shared(words, style, _lecture(words, style)), 0.34),
        (_faces(words, style, 1), 0.12),
        (_shared(words, style, terminal.shots(words, shell)), 0.29),
        (_faces(words, style, 2), 0.13),
    ]
    if style.other_layout:
        stretches.reverse()
    for shots, share in stretches:
        for _ in range(round(share * style.seconds * FPS)):
            yield next(shots)


def meeting(path: Path, words: Words, style: Style, scratch: Path) -> Truth:
    """Faces and shared screens by turns, heavily compressed, with subtitles beside it."""

    def stamp(seconds: int) -> str:
        return f"00:{seconds // 60:02}:{seconds % 60:02},000"

    cues = [
        f"{index}\n{stamp(start)} --> {stamp(start + 4)}\nSo {words.filler()}.\n\n"
        for index, start in enumerate(range(1, style.seconds - 4, 5), 1)
    ]
    path.with_suffix(".srt").write_text("".join(cues))
    shots = _meeting(words, style)
    return write_video(path, shots, style.seconds, fps=FPS, key_seconds=10, kilobits=250)
