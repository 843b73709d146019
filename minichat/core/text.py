"""Making text safe to store and to show, and numbers short enough to read."""

import re
import time

from minichat.core.language import phrase

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Drop what a terminal would obey: controls but tab and newline, and bidi overrides."""
    return _CONTROLS.sub("", text)


def one_line(text: str, limit: int = 200) -> str:
    words = " ".join(printable(text[: limit * 8]).split())
    return words if len(words) <= limit else words[: limit - 1].rstrip() + "…"


def well_formed(text: str) -> str:
    """Join surrogate halves and replace lone ones, which JSON and SQLite refuse."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def short_count(count: float) -> str:
    for unit, size in (("M", 1_000_000), ("K", 1_000)):
        if count >= size * 0.9995:
            return f"{count / size:.3g}{unit}"
    return f"{count:.0f}"


def short_size(size: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("KB", 10**3)):
        if size >= scale * 0.9995:
            return f"{size / scale:.3g} {unit}"
    return f"{size} B"


def short_time(seconds: float) -> str:
    if seconds < 60:
        return phrase("{seconds:.1f} s", seconds=seconds)
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def short_date(moment: float) -> str:
    """The time if it was today, and otherwise the day."""
    then = time.localtime(moment)
    is_today = then[:3] == time.localtime()[:3]
    return time.strftime("%H:%M" if is_today else "%Y-%m-%d", then)


def clock(seconds: float) -> str:
    """A time as it is written in a range, such as 1:10, 0:02.5 or 1:02:10."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    head = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{head}:{tenths / 10:04.1f}".removesuffix(".0")


def short_cost(dollars: float) -> str:
    return f"${dollars:.2f}" if dollars >= 1 else f"${dollars:.4f}"


def progress_bar(fraction: float, width: int = 10) -> str:
    filled = round(min(max(fraction, 0), 1) * width)
    return "█" * filled + "░" * (width - filled)


def visible(text: str) -> str:
    """Spell out what `printable` would drop, where hiding it could mislead."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
