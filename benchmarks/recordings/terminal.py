"""A shell session: typing, output that scrolls, a clock, and brief messages."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from pathlib import Path

from PIL import Image, ImageDraw

from benchmarks.recordings.encoding import Shot, join, write_gif, write_video
from benchmarks.recordings.style import Style, Words
from benchmarks.recordings.truth import NUMBER, Truth

# A row's text, and the names of its colour and its background.
Row = tuple[str, str, str]
PROMPT = "~/shop $ "


def _session(words: Words, pace: float) -> Iterator[tuple[list[Row], str, float]]:
    """The rows so far, the status bar's message, and for how long."""
    rows: list[Row] = []
    for turn in count():
        command = f"{PROMPT}shop show {words.noun()} {words.number()} --verbose"
        yield [*rows, (PROMPT, "accent", "back")], "", words.uniform(1, 3) / pace
        for typed in range(len(PROMPT) + 1, len(command) + 1):
            yield [*rows, (command[:typed], "accent", "back")], "", words.uniform(0.04, 0.16) / pace
        rows.append((command, "accent", "back"))
        yield rows, "", 0.6
        gap = words.choice([0.04, 0.12, 0.3]) / pace
        for _ in range(words.choice([4, 8, 14, 30])):
            level, colour = words.choice([("info", "text"), ("info", "text"), ("done", "good")])
            rows.append((f"{level}  {words.fact()}", colour, "back"))
            yield rows, "", gap * words.uniform(0.5, 1.5)
        yield rows, "", words.uniform(0.5, 2) / pace
        # Brief messages of both lengths come in both places.
        brief = (1.0, 0.6)[turn % 2]
        error = f"error: {words.noun()} {words.number()} timed out"
        if turn % 4 in (0, 3):
            yield rows, error, brief
        else:
            yield [*rows, (error, "bad", "back")], "", brief
        yield rows, "", words.uniform(0.5, 2) / pace
        if turn % 7 == 6:
            rows = []


def screens(
    words: Words, style: Style, columns: int, height: int
) -> Iterator[tuple[list[Row], float]]:
    """Every row of the screen, and for how long. The clock ticks and the cursor blinks."""
    clock = 0.0
    for rows, message, seconds in _session(words, style.pace):
        end = clock + seconds
        while clock < end:
            until = min(end, (int(clock * 2) + 1) / 2)
            shown = rows[-(height - 1) :]
            if shown and int(clock * 2) % 2 == 0:
                text, *colours = shown[-1]
                shown[-1] = (text + " █", *colours)
            shown += [("", "text", "back")] * (height - 1 - len(shown))
            time = f"14:{int(clock) // 60:02}:{int(clock) % 60:02} "
            bar = (f" [main] shell   {message}".ljust(columns - len(time)) + time, "text", "bar")
            shown.insert(0 if style.other_layout else len(shown), bar)
            yield shown, until - clock
            clock = until


def numbers_in(rows: list[Row]) -> list[str]:
    return NUMBER.findall("\n".join(text for text, _, _ in rows))


def _row_height(style: Style) -> int:
    return round(style.text * 1.35)


@lru_cache(200)
def _drawn_row(row: Row, style: Style) -> Image.Image:
    text, colour, back = row
    picture = Image.new("RGB", (style.size[0], _row_height(style)), style.colours[back])
    ImageDraw.Draw(picture).text((6, 1), text, style.colours[colour], style.font())
    return picture


def _drawn(rows: list[Row], style: Style) -> Image.Image:
    picture = Image.new("RGB", style.size, style.colours["back"])
    for index, row in enumerate(rows):
        picture.paste(_drawn_row(row, style), (0, index * _row_height(style)))
    return picture


def shots(words: Words, style: Style) -> Iterator[Shot]:
    columns = int((style.size[0] - 12) / style.font().getlength("m"))
    for rows, seconds in screens(words, style, columns, style.size[1] // _row_height(style)):
        yield Shot(_drawn(rows, style), numbers_in(rows), seconds)


def terminal(path: Path, words: Words, style: Style, scratch: Path) -> Truth:
    return write_video(path, shots(words, style), style.seconds)


def gif(path: Path, words: Words, style: Style, scratch: Path) -> Truth:
    return write_gif(path, shots(words, style), style.seconds)


def hours(path: Path, words: Words, style: Style, scratch: Path) -> Truth:
    """Every six minutes: the same busy minute, then five new screens that stay a minute each."""
    busy = write_video(scratch / "busy.mp4", shots(words, style), 60)
    pieces = []
    for minute in range(style.seconds // 60):
        if minute % 6 == 0:
            pieces.append(busy)
            continue
        rows = [(f"info  {words.fact()}", "text", "back") for _ in range(words.randint(6, 30))]
        prompts = [(PROMPT + cursor, "accent", "back") for cursor in ("█", "")]
        blink = [Shot(_drawn([*rows, prompt], style), numbers_in(rows), 0.5) for prompt in prompts]
        pieces += [write_video(scratch / f"{minute}.mp4", blink * 4, 4)] * 15
    return join(path, pieces, scratch)
