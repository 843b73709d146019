"""Captures of xterm: a shell session, and Vim with two panes."""

import os
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple

import psutil
from PIL import Image, ImageColor

from benchmarks.recordings import terminal
from benchmarks.recordings.desktop import Desktop, open_desktop, running
from benchmarks.recordings.encoding import Shot, write_video
from benchmarks.recordings.style import Style, Words
from benchmarks.recordings.truth import NUMBER, Truth

# Vim takes each command from one pipe, and answers on another with the text on its screen.
VIM_LOOP = """
while 1
  execute readfile('commands')[0]
  redraw
  let Row = {_, row -> join(map(range(1, &columns), {_, col -> screenstring(row, col)}), '')}
  call writefile(map(range(1, &lines - 1), Row), 'screen', 'S')
endwhile
"""


class Xterm(NamedTuple):
    desktop: Desktop
    tty: BinaryIO
    columns: int
    # Those that are recorded. One more is the strip.
    rows: int

    def capture(self) -> Image.Image:
        colour = 107 if self.desktop.turn_strip() else 40
        self.tty.write(f"\x1b7\x1b[{self.rows + 1}H\x1b[0;{colour}m\x1b[K\x1b8".encode())
        return self.desktop.capture()


@contextmanager
def _open_xterm(style: Style, scratch: Path) -> Iterator[Xterm]:
    style.font()  # xterm would quietly take another font
    colours = ["-bg", style.colours["back"], "-fg", style.colours["text"]]
    font = ["-fa", f"{style.family}:pixelsize={style.text}"]
    command = ["xterm", *colours, *font, "-b", "0", "-bw", "0", "-geometry", "80x24"]
    command += ["-e", "sleep", "infinity"]
    with open_desktop(style.size, scratch) as desktop, running(command, env=desktop.env) as process:
        window = desktop.xdotool("search", "--sync", "--onlyvisible", "--class", "xterm").strip()
        geometry = desktop.xdotool("getwindowgeometry", window).split()[-1]
        across, down = map(int, geometry.split("x"))
        across, down = across // 80, down // 24
        columns, rows = style.size[0] // across, style.size[1] // down
        desktop.xdotool("windowmove", window, 0, style.size[1] - rows * down)
        desktop.xdotool("windowsize", "--sync", window, columns * across, (rows + 1) * down)
        desktop.xdotool("mousemove", style.size[0] - 60, style.size[1] // 2)
        while (
            not (children := psutil.Process(process.pid).children()) or not children[0].terminal()
        ):
            time.sleep(0.05)
        with open(children[0].terminal(), "r+b", buffering=0) as tty:
            while termios.tcgetwinsize(tty) != (rows + 1, columns):
                time.sleep(0.05)
            yield Xterm(desktop, tty, columns, rows)


def _shell_shots(xterm: Xterm, words: Words, style: Style) -> Iterator[Shot]:
    rgb = {
        name: "{};{};{}".format(*ImageColor.getrgb(hex_)) for name, hex_ in style.colours.items()
    }
    xterm.tty.write(b"\x1b[?25l")
    for rows, seconds in terminal.screens(words, style, xterm.columns - 1, xterm.rows):
        for index, (text, colour, back) in enumerate(rows, 1):
            paint = f"\x1b[{index}H\x1b[38;2;{rgb[colour]};48;2;{rgb[back]}m{text}\x1b[K"
            xterm.tty.write(paint.encode())
        yield Shot(xterm.capture(), terminal.numbers_in(rows), seconds)


def shell(path: Path, words: Words, style: Style, scratch: Path) -> Truth:
    with _open_xterm(style, scratch) as xterm:
        return write_video(path, _shell_shots(xterm, words, style), style.seconds, key_seconds=8)


def _source(words: Words, *, wide: bool) -> str:
    lines = []
    for _ in range(60):
        noun = words.noun()
        lines += [f"def find_{noun}(store):", f"    # {words.filler()}"]
        for _ in range(words.randint(1, 3)):
            line = f"    {words.noun()} = {words.number()} + store.{words.verb()}"
            if wide:
                line += f"  # {words.filler()}, {words.filler()} and {words.fact()}"
            lines.append(line)
        lines += [f"    return {noun}", ""]
    return "\n".join(lines)


def _edits(words: Words, style: Style) -> Iterator[tuple[str, float]]:
    """Vim's commands, each with the time for which its result stays."""

    def keys(key: str, times: int, gap: float) -> list[tuple[str, float]]:
        return [(f'execute "normal! {key}"', gap / style.pace)] * times

    def rest() -> tuple[str, float]:
        return "", words.uniform(0.7, 2.2) / style.pace

    for turn in count():
        yield rest()
        yield "1wincmd w", 0.2
        yield from keys(r"\<C-E>", words.randint(15, 45), 0.05)
        yield rest()
        yield "2wincmd w", 0.2
        yield from keys(r"3\<C-E>", words.randint(4, 12), 0.1)
        yield rest()
        yield from keys("4zl", 30, 0.04)
        yield rest()
        yield from keys("12zh", 10, 0.04)
        # Both panes at once, in opposite directions.
        for _ in range(12):
            yield r'1wincmd w | exe "normal! \<C-Y>" | 2wincmd w | exe "normal! \<C-E>"', 0.08
        yield rest()
        yield "1wincmd w | normal! Mo", 0.3
        for letter in f"    limit = {words.number()} + 1":
            yield f"call setline('.', getline('.') . '{letter}')", 0.1 / style.pace
        yield rest()
        error = f"E: {words.noun()} {words.number()} is locked"
        yield f"let &l:statusline = '%#ErrorMsg# {error} '", (0.6, 1.0)[turn % 2]
        yield "let &l:statusline = ''", 0.3
        yield from keys(r"\<C-F>", 1, 1)


def _editor_shots(xterm: Xterm, words: Words, style: Style, scratch: Path) -> Iterator[Shot]:
    for command, seconds in _edits(words, style):
        (scratch / "commands").write_text(command + "\n")
        numbers = NUMBER.findall((scratch / "screen").read_text())
        yield Shot(xterm.capture(), numbers, seconds)


def editor(path: Path, words: Words, style: Style, scratch: Path) -> Truth:
    (scratch / "orders.py").write_text(_source(words, wide=False))
    (scratch / "stock.py").write_text(_source(words, wide=True))
    (scratch / "loop.vim").write_text(VIM_LOOP)
    for pipe in ("commands", "screen"):
        os.mkfifo(scratch / pipe)
    background = "dark" if style.dark else "light"
    settings = f"set nowrap number ruler nomore scrolloff=0 virtualedit=all background={background}"
    panes = "-o" if style.other_layout else "-O"
    command = ["vim", "--clean", "-n", panes, "orders.py", "stock.py", "--cmd", settings]
    command += ["-c", "autocmd VimEnter * ++nested source loop.vim"]
    with _open_xterm(style, scratch) as xterm:
        env = xterm.desktop.env | {"TERM": "xterm-256color"}
        with running(command, stdin=xterm.tty, stdout=xterm.tty, env=env, cwd=scratch):
            shots = _editor_shots(xterm, words, style, scratch)
            return write_video(path, shots, style.seconds, key_seconds=2)
