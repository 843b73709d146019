"""A virtual X screen, captured one step at a time so that a busy machine changes nothing.

Below the recorded area is a strip that the program turns black and white by turns. It is painted
last, so when it has turned, the step is on the screen.
"""

import os
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

STRIP = 80
PATIENCE = 60


@contextmanager
def running(command: list[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, **{"stderr": subprocess.DEVNULL} | options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Desktop:
    def __init__(self, size: tuple[int, int], display: str, scratch: Path) -> None:
        self.size = size
        self.env = os.environ | {"DISPLAY": display, "HOME": str(scratch), "LC_ALL": "C.UTF-8"}
        self._framebuffer = scratch / "Xvfb_screen0"
        self._white = False

    def xdotool(self, *words: object) -> str:
        command = ["xdotool", *map(str, words)]
        return subprocess.check_output(command, env=self.env, text=True, timeout=PATIENCE)

    def turn_strip(self) -> bool:
        """Whether the program must now paint the strip white."""
        self._white = not self._white
        return self._white

    def capture(self) -> Image.Image:
        """The recorded area, once the strip has turned and the screen is at rest."""
        width, height = self.size
        deadline, before = time.monotonic() + PATIENCE, None
        with self._framebuffer.open("rb", buffering=0) as file:
            # An XWD file: a header, a table of colours at 12 bytes each, and then the pixels.
            header = struct.unpack(">25I", file.read(100))
            start, stride = header[0] + header[19] * 12, header[12]
            mark = start + (height + 4) * stride + width // 2 * 4
            while time.monotonic() < deadline:
                time.sleep(0.003)
                if (os.pread(file.fileno(), 1, mark)[0] > 127) != self._white:
                    continue
                pixels = os.pread(file.fileno(), height * stride, start)
                if pixels == before:
                    return Image.frombytes("RGB", self.size, pixels, "raw", "BGRX", stride)
                before = pixels
        raise SystemExit("The program on the virtual screen didn't paint its step.")


@contextmanager
def open_desktop(size: tuple[int, int], scratch: Path) -> Iterator[Desktop]:
    screen = f"{size[0]}x{size[1] + STRIP}x24"
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", screen, "-fbdir", str(scratch)]
    with running([*command, "-nolisten", "tcp", "-noreset"], stdout=subprocess.PIPE) as server:
        yield Desktop(size, ":" + server.stdout.readline().decode().strip(), scratch)
