"""Drones and dashcams log their position as subtitles. Such a log stays, and speech goes."""

import re
from collections.abc import Sequence
from itertools import pairwise

_MARKED = re.compile(
    r"""\b(?:lat(?:itude)?|lon(?:g?t?itude)?|lng|gps|home)\s?[:=(]\W{0,4}[NSEW]?\W{0,3}\d+[.,]\d
    | (?:\blat(?:itude)?|[纬緯经經]度|[北南][纬緯])\W{0,3}\d+[.,]\d{3}
    | \d\s?(?:[°º]|deg)\s?\d{1,2}(?:\.\d{1,8})?\s?(?:['′’]|min\b)  # degrees and minutes
    | \b[NS]\W{0,2}\d{1,4}\.\d{1,8}\W{1,4}[EW]\W{0,2}\d
    | \d\.\d{1,8}\W{0,2}[NS]\W{1,4}\d{1,5}\.\d{1,8}\W{0,2}[EW]\b
    | G[PNL](?:RMC|GGA|GLL),  # an NMEA sentence
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Two long decimals, and what stands between them.
_PAIR = re.compile(r"(?<!\d)(\d{1,5})[.,]\d{4,16}(\D{1,24})(?=(\d{1,5})[.,]\d{4})")
_CJK_WORDS = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{3}")
_DIGITS_IN_A_READING = 12
_SAMPLE = 200


def has_position(text: str) -> bool:
    """Whether it has coordinates that are marked as such, or two with no word between them."""
    if _MARKED.search(text):
        return True
    return any(not any(map(str.isalpha, between)) for between in _between_coordinates(text))


def is_bare_position(text: str) -> bool:
    """A position that a device wrote, and nobody said."""
    has_numbers = has_position(text) or bool(_between_coordinates(text))
    return has_numbers and not _is_speech(text)


def is_log(texts: Sequence[str]) -> bool:
    """Whether a track is a device's readings, which may spell a position in any way at all."""
    sample = texts[:: len(texts) // _SAMPLE + 1]
    return 2 * sum(map(_is_reading, sample)) >= len(sample) > 0


def is_in_subtitles(name: str, content: bytes) -> bool:
    """For a file that would go as plain text, as those of a folder do."""
    if not name.lower().endswith((".srt", ".vtt", ".ass", ".ssa")):
        return False
    text = content.decode(errors="replace")
    # The words of an ASS event follow nine fields. Those of a cue follow its times.
    events = re.findall(r"(?m)^Dialogue:(?:[^,\n]*,){9}(.*)", text)
    texts = events or re.findall(r"-->.*\n((?:.*\S.*\n?)+)", text) or text.splitlines()
    return is_log(texts) or any(map(is_bare_position, text.splitlines()))


def _is_reading(text: str) -> bool:
    has_many_digits = sum(map(str.isdigit, text)) >= _DIGITS_IN_A_READING
    return has_position(text) or (has_many_digits and not _is_speech(text))


def _between_coordinates(text: str) -> list[str]:
    """Two numbers below 1 are scores or shares. As a place they would be in the open sea."""
    return [between for one, between, other in _PAIR.findall(text) if int(one) or int(other)]


def _is_speech(text: str) -> bool:
    """Whether it has words in a row. A device puts a number after each label."""
    words = text.split()
    for one, other in pairwise(words):
        if one.isalpha() and other.isalpha() and other.islower():
            return True
    in_threes = zip(words, words[1:], words[2:], strict=False)  # capitals, or a script with none
    return any("".join(three).isalpha() for three in in_threes) or bool(_CJK_WORDS.search(text))
