"""Names that look the same. macOS puts U+202F before "AM", and may store é as e and an accent."""

import os
from pathlib import Path
from unicodedata import normalize


def as_typed(name: str) -> str:
    """With plain spaces and composed letters, as a keyboard gives it."""
    if name.isascii():
        return name
    return normalize("NFC", name).replace("\u202f", " ").replace("\xa0", " ")


def as_stored(path: Path) -> Path:
    """Where a name along the path is missing, the one in its folder that looks the same."""
    if not _has_lookalikes(str(path)) or os.path.lexists(path):
        return path
    place = Path()
    for name in path.parts:
        if _has_lookalikes(name) and not os.path.lexists(place / name):
            name = _lookalike(name, place)
        place /= name
    return place


def _has_lookalikes(name: str) -> bool:
    typed = as_typed(name)
    return " " in typed or normalize("NFD", typed) != typed


def _lookalike(name: str, folder: Path) -> str:
    typed = as_typed(name)
    try:
        found = [other for other in os.listdir(folder) if as_typed(other) == typed]
    except (OSError, ValueError):
        return name
    return found[0] if len(found) == 1 else name
