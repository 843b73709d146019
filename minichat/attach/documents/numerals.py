"""The ways of writing a list's numbers."""

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc")),
    *((50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_SERIES = {"①": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳", "甲": "甲乙丙丁戊己庚辛壬癸"}
_CHINESE = ["", *"一二三四五六七八九"]


def numeral(number: int, first: str) -> str:
    """In the series that starts with `first`, such as "a" or "I". Any other gives digits."""
    if not 0 < number < 4000:
        return str(number)
    if first in ("A", "I"):
        return numeral(number, first.lower()).upper()
    if first == "a":  # after z come aa and bb
        repeats, letter = divmod(number - 1, 26)
        return chr(ord("a") + letter) * (repeats + 1)
    if first == "i":
        return _roman(number)
    if first == "01":
        return f"{number:02}"
    if first == "一" and number < 100:
        tens, ones = divmod(number, 10)
        written = f"{_CHINESE[tens]}十" if tens else ""
        return written.removeprefix("一") + _CHINESE[ones]
    if number <= len(_SERIES.get(first, "")):
        return _SERIES[first][number - 1]
    return str(number)


def _roman(number: int) -> str:
    written = ""
    for value, letters in _ROMAN:
        count, number = divmod(number, value)
        written += letters * count
    return written
