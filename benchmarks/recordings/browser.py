"""A capture of Chromium: a local page that scrolls smoothly, a pointer, and brief toasts."""

import json
import math
import os
import subprocess
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.recordings import camera
from benchmarks.recordings.desktop import STRIP, Desktop, open_desktop, running
from benchmarks.recordings.encoding import Shot, write_video
from benchmarks.recordings.style import Style, Words
from benchmarks.recordings.truth import NUMBER, Truth

FPS = 30
FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --no-default-browser-check --test-type "
    "--remote-debugging-pipe --window-position=0,0"
)
CSS = """
body { margin: 0; background: var(--back); color: var(--text); font: var(--font); line-height: 1.6 }
header, nav, #toast, #strip { position: fixed; box-sizing: border-box }
header { inset: 0 0 auto; padding: 14px 24px; background: var(--bar) }
nav { top: 70px; width: 220px; padding: 0 24px; color: var(--dim) }
main { margin: 80px 260px }
h2 { color: var(--accent) }
td { padding: 4px 50px 4px 8px; border-bottom: 1px solid var(--bar) }
tr:hover { background: var(--bar) }
#toast { padding: 16px 24px; border-radius: 8px; background: #b3261e; color: white }
#toast:empty { display: none }
#strip { inset: auto 0 0; background: black }
"""
# Shows one step, and returns the numbers that nothing covers, the pointer included.
SCRIPT = """
function step(offset, message, x, y, white) {
  scrollTo(0, offset);
  document.getElementById("toast").innerHTML = message;
  document.getElementById("strip").style.background = white ? "white" : "black";
  return [...document.querySelectorAll("span")].filter(span => {
    const {left, top, right, bottom} = span.getBoundingClientRect();
    if (x + 14 > left && x - 8 < right && y + 20 > top && y - 10 < bottom) return false;
    // A hit test rounds its point, so one at the very edge may find the neighbour.
    const corners = [left + 2, right - 2].flatMap(x => [[x, top + 2], [x, bottom - 2]]);
    return corners.every(corner => document.elementFromPoint(...corner) === span);
  }).map(span => span.textContent);
}
"""


def _marked(text: str) -> str:
    return NUMBER.sub(r"<span>\g<0></span>", text)


def _write_page(page: Path, words: Words, style: Style) -> None:
    parts = []
    for section in range(50):
        parts.append(f"<h2>Where the {words.noun()} was {words.verb()}</h2>")
        for _ in range(2):
            sentences = [words.filler(), words.fact(), words.filler(), words.filler()]
            parts.append(f"<p>{'. '.join(map(str.capitalize, sentences))}.</p>")
        if section % 2:
            cells = [(words.noun(), words.number(), words.verb()) for _ in range(4)]
            parts += ["<table>", *(f"<tr><td>{'<td>'.join(row)}" for row in cells), "</table>"]
        if section % 5 == 2:
            camera.scenery(words, (560, 260)).save(page.with_name(f"{section}.jpg"))
            parts.append(f"<img src={section}.jpg width=560 height=260>")
    menu = "".join(f"<p>{words.noun().title()}s</p>" for _ in range(8))
    variables = "".join(f"--{name}: {colour};" for name, colour in style.colours.items())
    font = f"{style.text // style.scale}px '{style.family}'"
    places = "nav { left: 0 } #toast { right: 30px; bottom: 110px }"
    if style.other_layout:
        places = "nav { right: 0 } #toast { left: 40%; top: 70px }"
    page.write_text(
        f"<!doctype html><title>Shop</title><style>:root {{ {variables} --font: {font} }} {CSS}"
        f"{places} #strip {{ height: {STRIP // style.scale}px }}</style><script>{SCRIPT}</script>"
        f"<main>{_marked(''.join(parts))}</main><nav>{menu}</nav><header>Shop handbook</header>"
        "<div id=toast></div><div id=strip></div>"
    )


class _Page:
    """The browser's one tab, through the DevTools protocol on its standard input and output."""

    def __init__(self, browser: subprocess.Popen[bytes]) -> None:
        self._browser, self._ids, self._session = browser, count(1), {}
        tabs = []
        while not tabs:
            targets = self._call("Target.getTargets")["targetInfos"]
            tabs = [target["targetId"] for target in targets if target["title"] == "Shop"]
        self._session = self._call("Target.attachToTarget", targetId=tabs[0], flatten=True)
        while self.evaluate("document.readyState") != "complete":
            pass

    def _call(self, method: str, **params: object) -> Any:
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._browser.stdin.write(json.dumps(request).encode() + b"\0")
        self._browser.stdin.flush()
        while True:
            message = bytearray()
            while (byte := self._browser.stdout.read(1)) != b"\0":
                if not byte:
                    raise SystemExit("Chromium stopped.")
                message += byte
            reply = json.loads(message)
            if reply.get("id") == request["id"]:
                return reply["result"]

    def evaluate(self, expression: str) -> Any:
        reply = self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        return reply["result"]["value"]


def _frames(words: Words, style: Style) -> Iterator[tuple[int, str]]:
    """The page's offset and the toast, for each frame."""
    offset = 0
    for turn in count():
        yield from [(offset, "")] * round(words.uniform(0.8, 3) * FPS / style.pace)
        if turn % 4 == 1:
            toast = _marked(f"Could not save {words.noun()} {words.number()} just now")
            yield from [(offset, toast)] * round(FPS * (0.6 if turn % 8 == 1 else 1))
            yield from [(offset, "")] * 15
        # Turns of the wheel, a slow steady scroll, a fling, and a look back.
        moves = [(350, 0.5), (600, 0.8), (900, 5), (1500, 1), (-400, 0.6)]
        distance, seconds = words.choice(moves)
        start, frames = offset, round(seconds * FPS / style.pace)
        for frame in range(1, frames + 1):
            offset = max(0, start + round(distance * (1 - math.cos(math.pi * frame / frames)) / 2))
            yield offset, ""


def _shots(desktop: Desktop, page: _Page, words: Words, style: Style) -> Iterator[Shot]:
    width, height = style.size
    # The tabs and the address bar are above the page.
    top = (height + STRIP) // style.scale - page.evaluate("innerHeight")
    wandered, before = words.uniform(0, 100), None
    for frame, (offset, toast) in enumerate(_frames(words, style)):
        if frame / FPS % 5 < 3:
            wandered += 1 / FPS
        x = round(width * (0.5 + 0.3 * math.sin(wandered * 0.9) + 0.08 * math.sin(wandered * 2.9)))
        y = round(height * (0.55 + 0.3 * math.sin(wandered * 0.6)))
        if (offset, toast, x, y) != before:
            before = offset, toast, x, y
            desktop.xdotool("mousemove", x, y)
            step = [offset, toast, x / style.scale, y / style.scale - top, desktop.turn_strip()]
            numbers = page.evaluate(f"step(...{json.dumps(step)})")
            shot = Shot(desktop.capture(), numbers, 1 / FPS)
        yield shot


def browser(path: Path, words: Words, style: Style, scratch: Path) -> Truth:
    style.font()  # Chromium would quietly take another font
    page = scratch / "handbook.html"
    _write_page(page, words, style)
    width, height = style.size[0] // style.scale, (style.size[1] + STRIP) // style.scale
    flags = [*FLAGS.split(), f"--user-data-dir={scratch / 'profile'}"]
    flags += [f"--window-size={width},{height}", f"--force-device-scale-factor={style.scale}"]
    if style.dark:
        flags.append("--force-dark-mode")
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    # Chromium takes its protocol on descriptors 3 and 4.
    command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null', "sh", *flags, page.as_uri()]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        open_desktop(style.size, scratch) as desktop,
        running(command, env=desktop.env, **pipes) as process,
    ):
        return write_video(path, _shots(desktop, _Page(process), words, style), style.seconds)
