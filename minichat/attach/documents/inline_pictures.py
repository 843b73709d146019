"""Pictures that a notebook or a web page holds as base64, which as text would be noise."""

import binascii
import re

_DATA_URL = re.compile(r"data:image/[\w.+-]{1,20};base64,([A-Za-z0-9+/=]+)")


class InlinePictures:
    """Collects them, and gives a numbered marker to stand in the text for each."""

    def __init__(self) -> None:
        self.found: list[tuple[bytes, str]] = []  # each with its place, such as "cell 4"
        self._numbers: dict[bytes, int] = {}

    def add(self, encoded: str, place: str) -> str:
        try:
            data = binascii.a2b_base64(encoded)
        except ValueError:
            data = b""  # it is later named as one that can't be read
        return self.add_bytes(data, place)

    def add_bytes(self, data: bytes, place: str) -> str:
        if data not in self._numbers:
            self.found.append((data, place))
            self._numbers[data] = len(self.found)
        return f"[Picture {self._numbers[data]}]"

    def lift(self, text: str, place: str) -> str:
        """The text with a marker in place of each data URL."""
        return _DATA_URL.sub(lambda found: self.add(found[1], place), text)
