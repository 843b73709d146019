"""How a number in a spreadsheet or a chart is written, given its format code.

The value is always the true one, with its sign and all its digits. The format only says what it
is: a date, a time, a percentage, or an amount with a unit.
"""

import math
import re
import unicodedata
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

# A file names these by number alone. Those from 27 on are East Asian and Thai.
_DATE_IDS = (14, 15, 16, 17, 22, *range(27, 32), 36, *range(50, 59), *range(71, 75), 77, 81)
_TIME_IDS = (18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 75, 76, 78, 80)
BUILT_IN_FORMATS = {
    **dict.fromkeys((2, 4, 7, 8, 39, 40, 43, 44), "0.00"),
    **dict.fromkeys(_DATE_IDS, "yyyy-mm-dd"),
    **dict.fromkeys(_TIME_IDS, "h:mm"),
    **dict.fromkeys((46, 79), "[h]:mm"),
    9: "0%",
    10: "0.00%",
}

_DAY = 86_400_000  # milliseconds
_LAST_DAY = 2_957_000  # in the year 9995, so that either epoch stays in the calendar
_TOKEN = re.compile(r'"[^"]*"?|\[[^\]]*\]|[\\_*!].|general|g/通用格式|e[+-]|.', re.I | re.DOTALL)
_DIGITS = {"0", "#", "?", "general", "g/通用格式"}
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]")


class _Section(NamedTuple):
    """A code has up to four: for positive numbers, negative ones, zero and text."""

    kind: str  # "number", "percent", "date", "time", "duration", "label" or "blank"
    before: str = ""
    after: str = ""
    least_digits: int = 0  # as in the postcode 00501
    least_decimals: int = 0
    mask: str = ""  # such as 000-0000


def written(value: float, code: str = "", *, from_1904: bool = False) -> str:
    if not math.isfinite(value):
        return str(value)
    sections = _sections(code)
    section = sections[0]
    if value < 0 and len(sections) > 1 and sections[1].kind != "blank":
        section = sections[1]
    elif value == 0 and len(sections) > 2 and sections[2].kind != "blank":
        section = sections[2]

    if section.kind == "duration":
        return _duration(value)
    if section.kind in ("date", "time"):
        return _date_or_time(value, section.kind, from_1904=from_1904)
    if section.kind == "label" and section.before:
        return f"{_digits(value)} (shown as {section.before})"
    return _amount(value, section)


def hides(code: str, *, is_text: bool) -> bool:
    """Whether the format is one like ;;; which authors use to make a cell look empty."""
    sections = _sections(code)
    if is_text:
        return len(sections) > 3 and sections[3].kind == "blank"
    return len(sections) > 1 and all(section.kind == "blank" for section in sections[:3])


def _date_or_time(days: float, kind: str, *, from_1904: bool) -> str:
    if not 0 <= days < _LAST_DAY or (days == 0 and kind == "date" and not from_1904):
        return _digits(days)
    # Under a format of hours alone, a small number is a length of time and no day in 1900.
    if (kind == "time" and days < 366) or (days < 1 and not from_1904):
        return _duration(days)
    whole_days, milliseconds = divmod(round(days * _DAY), _DAY)
    if from_1904:
        epoch = datetime(1904, 1, 1)
    elif whole_days < 60:  # Excel counts a 29 February 1900, which never was
        epoch = datetime(1899, 12, 31)
    else:
        epoch = datetime(1899, 12, 30)
    date = (epoch + timedelta(whole_days)).date().isoformat()
    return f"{date} {_clock(milliseconds)}" if milliseconds else date


def _duration(days: float) -> str:
    if abs(days) > _LAST_DAY:
        return _digits(days)
    sign = "-" if days < 0 else ""
    return sign + _clock(round(abs(days) * _DAY))


def _clock(milliseconds: int) -> str:
    """Always with seconds, or 05:30 could be hours or minutes."""
    seconds, fraction = divmod(milliseconds, 1000)
    text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{text}.{fraction:03}" if fraction else text


def _digits(value: float) -> str:
    """Spreadsheets keep 15 digits. Any more are noise from binary fractions."""
    if value == int(value) and abs(value) < 2**53:
        return str(int(value))
    return f"{value:.15g}"


def _amount(value: float, section: _Section) -> str:
    digits = _digits(abs(value))
    if section.kind == "percent":
        digits = f"{Decimal(digits).scaleb(2):f}"
    if section.mask and digits.isdigit() and len(digits) <= section.mask.count("0"):
        digits = section.mask.replace("0", "{}").format(*digits.zfill(section.mask.count("0")))
    elif "e" not in digits:
        whole, _, decimals = digits.partition(".")
        decimals = decimals.ljust(section.least_decimals, "0")
        digits = f"{whole.zfill(section.least_digits)}.{decimals}".rstrip(".")
    sign = "-" if value < 0 else ""
    return f"{sign}{section.before}{digits}{section.after}"


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Section]:
    groups: list[list[str]] = [[]]
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            groups.append([])
        else:
            groups[-1].append(token)
    # With a condition such as [>1000], the place of a section doesn't say when it applies.
    if re.search(r"\[[<>=]", code):
        first = _section(groups[0])
        if first.kind in ("date", "time", "duration", "percent"):
            return [first]
        return [_Section("number", _currency(first.before), _currency(first.after))]
    return [_section(tokens) for tokens in groups]


def _section(tokens: list[str]) -> _Section:
    lowered = [token.lower() for token in tokens]
    places = [index for index, token in enumerate(lowered) if token in _DIGITS]
    letters = set(lowered)
    if any(_ELAPSED.fullmatch(token) for token in lowered):
        return _Section("duration")
    if not places or "s" in letters:  # seconds may have decimals
        if letters & {"y", "d"} or (letters & {"m", "e", "a"} and not letters & {"h", "s"}):
            return _Section("date")
        if letters & {"h", "s"} and not (places and "." not in letters):
            return _Section("time")
    if not places:
        if "@" in letters:
            return _Section("number")
        shown = "".join(map(_literal, tokens))
        return _Section("label", _unit(tokens).strip()) if shown.strip() else _Section("blank")

    before = _unit(tokens[: places[0]]).lstrip()
    after = _unit(tokens[places[-1] + 1 :]).rstrip()
    number = "".join(lowered[places[0] : places[-1] + 1])
    is_scaled = lowered[places[-1] + 1 : places[-1] + 2] == [","]
    is_plain = number in _DIGITS or re.fullmatch(r"[0#?,]*\.?[0#?]*", number)
    kind = "percent" if "%" in letters else "number"
    if is_scaled or (not is_plain and re.search(r'[\\!"]\.', number)):
        # The K of thousands, or the 万 of 0!.0, would be false beside the whole number.
        return _Section(kind, _currency(before), _currency(after))
    if not is_plain:
        mask = re.sub(r'[\\"]', "", number)
        return _Section(kind, before, after, mask=mask if re.fullmatch(r"[0 -]+", mask) else "")
    whole, _, decimals = number.partition(".")
    return _Section(kind, before, after, whole.count("0"), decimals.count("0"))


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and a locale, as in [$€-407]
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":  # a colour, or padding
        return ""
    if token[0] in "\\!":
        return token[1:]
    return token.strip('"')


def _unit(tokens: list[str]) -> str:
    """The words beside a number, without the format's own ways to show a sign."""
    text = "".join(_literal(token) for token in tokens if token not in (",", "."))
    return re.sub(r"[()]|^\s*[-+−]|[-+−]\s*$", "", text)


def _currency(text: str) -> str:
    return "".join(letter for letter in text if unicodedata.category(letter) == "Sc")
