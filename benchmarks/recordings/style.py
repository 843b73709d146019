"""How a recording looks, and the words and numbers in it."""

import random
import subprocess
from dataclasses import dataclass
from functools import cache

from PIL import ImageFont

NOUNS = (
    "order invoice ticket build batch worker shard request session account parcel report "
    "upload queue record device release sample cluster payment"
)
VERBS = "queued checked merged shipped stored signed loaded retried closed moved cached sent"
ENDINGS = (
    "after the second try, by the night job, in the west region, with no warnings, "
    "before the deadline, from the old server, for the next review, under the new plan"
)
LIGHT = {"back": "#fbfbf8", "text": "#202124", "bar": "#dfe3ea", "dim": "#6b7078"}
LIGHT |= {"good": "#1a7f37", "bad": "#c5221f", "accent": "#1a56c4"}
DARK = {"back": "#1b1d23", "text": "#d8dadf", "bar": "#343946", "dim": "#8b919c"}
DARK |= {"good": "#7ccf7c", "bad": "#ff7b72", "accent": "#79b8ff"}


@dataclass(frozen=True)
class Style:
    size: tuple[int, int]
    seconds: int
    family: str = "Liberation Sans"
    # The height of ordinary text, in the recording's pixels.
    text: int = 16
    dark: bool = False
    # Above 1, everything but the brief messages happens sooner.
    pace: float = 1
    # Bars, panes and insets take their other place.
    other_layout: bool = False
    # Device pixels to a browser's pixel.
    scale: int = 1

    @property
    def colours(self) -> dict[str, str]:
        return DARK if self.dark else LIGHT

    def font(self, times: float = 1) -> ImageFont.FreeTypeFont:
        return _font(self.family, round(self.text * times))


@cache
def _font(family: str, pixels: int) -> ImageFont.FreeTypeFont:
    command = ["fc-match", "--format", "%{family[0]}\n%{file}", family]
    found, file = subprocess.check_output(command, text=True).splitlines()
    if found != family:
        raise SystemExit(f"Install the font {family}.")
    return ImageFont.truetype(file, pixels)


class Words(random.Random):
    """Seeded chance and text. No number is planted twice."""

    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self._planted: set[str] = set()

    def number(self) -> str:
        # Tesseract takes a slashed or dotted zero for an 8, however sharp it is.
        while (number := "".join(self.choices("123456789", k=6))) in self._planted:
            pass
        self._planted.add(number)
        return number

    def noun(self) -> str:
        return self.choice(NOUNS.split())

    def verb(self) -> str:
        return self.choice(VERBS.split())

    def ending(self) -> str:
        return self.choice(ENDINGS.split(", "))

    def fact(self) -> str:
        """A sentence with a planted number."""
        return f"{self.noun()} {self.number()} was {self.verb()} {self.ending()}"

    def filler(self) -> str:
        return f"the {self.noun()} was {self.verb()} {self.ending()}"
