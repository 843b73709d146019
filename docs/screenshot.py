"""Makes screenshot.png: the real app in a real terminal, answered by the scripted gateway.

It needs kitty 0.28 or later on X11, and ImageMagick. In the checkout, run:

    kitty -o font_family="DejaVu Sans Mono" -o font_size=14 -o remember_window_size=no \\
        -o initial_window_width=120c -o initial_window_height=35c python docs/screenshot.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
from PIL import Image, ImageDraw, ImageFont, ImageOps

from minichat.demo.script import Answer, Say, Think
from minichat.demo.server import serve
from tests.support.gateway import Gateway

PROMPT = "I missed this meeting. What did they decide, and where should I look?"
THOUGHT = (
    "The subtitles give the decisions and the frames give the figures. The chart at 4:32 is the "
    "evidence for the cache. They agree on June at 9:40, and the last slide has the same date."
)
ANSWER = """They are keeping the **new cache**, and the launch moves to **June 12**.

| When | What happens |
|---|---|
| 1:05 | Checkout is slow for one visitor in twenty |
| 4:32 | The chart: p95 latency falls from 840 ms to 190 ms |
| 7:15–7:40 | A live demo, which fails once on a cold cache |
| 9:40 | The launch moves, to make time for a load test |

## Still to do

- [x] Turn the cache on for staff
- [ ] Run the load test. It comes up at 11:20, but nobody takes it on."""
SUBTITLES = """1
00:04:32,000 --> 00:04:36,000
With the new cache, we are down to 190 milliseconds.

2
00:09:40,000 --> 00:09:44,000
So we launch on the twelfth of June.
"""
SECONDS = 12 * 60
INK, PAPER = "#2c3563", "#f6f1e7"
CORAL, AMBER, GREEN, BLUE = "#ff8f7a", "#f2c14e", "#5fbf9b", "#6c9ef8"


def slide(title: str, background: str, colour: str) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    """A shared screen, with the people in the call beside it."""
    picture = Image.new("RGB", (1280, 720), background)
    draw = ImageDraw.Draw(picture)
    draw.text((64, 48), title, colour, ImageFont.load_default(96))
    draw.rectangle((1000, 0, 1280, 720), "#171b30")
    for number, person in enumerate((BLUE, AMBER, GREEN)):
        top = 30 + number * 230
        draw.rounded_rectangle((1024, top, 1256, top + 200), 18, "#343c63")
        draw.ellipse((1104, top + 40, 1176, top + 112), person)
        draw.pieslice((1070, top + 126, 1210, top + 274), 180, 360, person)
    return picture, draw


def problem() -> Image.Image:
    picture, draw = slide("Slow checkouts", PAPER, INK)
    draw.arc((64, 230, 484, 650), 0, 360, BLUE, 90)
    draw.arc((64, 230, 484, 650), -90, -72, CORAL, 90)
    draw.text((560, 440), "5%", INK, ImageFont.load_default(220), "lm")
    return picture


def chart() -> Image.Image:
    picture, draw = slide("p95 latency", INK, PAPER)
    bars = ((840, CORAL), (790, CORAL), (520, AMBER), (310, GREEN), (190, GREEN))
    for number, (value, colour) in enumerate(bars):
        left, top = 66 + number * 180, 660 - value * 0.45
        draw.rounded_rectangle((left, top, left + 144, 660), 14, colour)
        draw.text((left + 72, top - 14), str(value), PAPER, ImageFont.load_default(60), "ms")
    return picture


def demo() -> Image.Image:
    picture, draw = slide("Live demo", GREEN, INK)
    draw.rounded_rectangle((66, 220, 930, 660), 28, PAPER)
    for number, length in enumerate((620, 440, 540)):
        top = 270 + number * 72
        draw.rounded_rectangle((116, top, 116 + length, top + 36), 18, "#cfd2e3")
    draw.rounded_rectangle((520, 510, 880, 620), 24, INK)
    draw.text((700, 565), "Pay now", PAPER, ImageFont.load_default(68), "mm")
    return picture


def roadmap() -> Image.Image:
    picture, draw = slide("Road to launch", PAPER, INK)
    steps = (("Cache", BLUE), ("Load test", AMBER), ("June 12", CORAL))
    for number, (name, colour) in enumerate(steps):
        left, top = 66 + number * 220, 230 + number * 150
        draw.rounded_rectangle((left, top, left + 430, top + 120), 60, colour)
        draw.text((left + 56, top + 60), name, INK, ImageFont.load_default(72), "lm")
    return picture


def write_meeting(folder: Path) -> None:
    (folder / "review.srt").write_text(SUBTITLES, encoding="utf-8")
    slides = (problem(), chart(), demo(), roadmap())
    frames = [av.VideoFrame.from_image(each).reformat(format="yuv420p") for each in slides]
    with av.open(folder / "review.mp4", "w") as video:
        stream = video.add_stream("libx264", rate=1, options={"preset": "ultrafast", "g": "30"})
        stream.codec_context.width, stream.codec_context.height = slides[0].size
        for second in range(SECONDS):
            frame = frames[second * len(frames) // SECONDS]
            frame.pts = second
            video.mux(stream.encode(frame))
        video.mux(stream.encode())


def shoot(folder: Path, gateway: Gateway, origin: str) -> None:
    command = [sys.executable, "-m", "minichat", "--provider", "minimax", "--base-url", origin]
    command += ["--effort", "high", "-a", "review.mp4", "--", PROMPT]
    settings = {"MINICHAT_HOME": str(folder / "home"), "MINICHAT_API_KEY": "scripted"}
    with subprocess.Popen(command, cwd=folder, env=os.environ | settings) as app:
        try:
            while not gateway.requests and app.poll() is None:
                time.sleep(0.2)
            time.sleep(6)  # for the reply to stream and the pictures to be drawn
            picture = Path(__file__).with_suffix(".png")
            subprocess.run(["import", "-window", os.environ["WINDOWID"], picture], check=True)
            with Image.open(picture) as window:
                inside = ImageOps.crop(window.convert("RGB"), 1)
            ImageOps.expand(inside, 24, inside.getpixel((0, 0))).save(picture, optimize=True)
        finally:
            app.terminate()


if __name__ == "__main__":
    scripted = Gateway()
    scripted.script(Answer(Think(THOUGHT), Say(ANSWER), rate=90))
    with tempfile.TemporaryDirectory() as scratch, serve(scripted) as address:
        write_meeting(Path(scratch))
        shoot(Path(scratch), scripted, address)
