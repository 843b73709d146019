"""Drones and dashcams log their position as subtitles. No such line may leave."""

import re
from collections.abc import Sequence

from minichat.store.transcripts import Cue

_POSITION = re.compile(
    r"""\d[.,]\d{4,16}\D{1,24}\d{1,5}[.,]\d{4}  # a pair of coordinates
    | \b(?:lat(?:itude)?|lon(?:g?t?itude)?|lng|gps|home)\s?[:=(]\W{0,4}[NSEW]?\W{0,3}\d+[.,]\d
    | \d\s?(?:[°º]|deg)\s?\d{1,2}(?:\.\d{1,8})?\s?(?:['′’]|min\b)  # degrees and minutes
    | \b[NS]\W{0,2}\d{1,4}\.\d{1,8}\W{1,4}[EW]\W{0,2}\d
    | \d\.\d{1,8}\W{0,2}[NS]\W{1,4}\d{1,5}\.\d{1,8}\W{0,2}[EW]\b
    | G[PNL](?:RMC|GGA|GLL),  # an NMEA sentence
    """,
    re.IGNORECASE | re.VERBOSE,
)
_DIGITS_IN_A_READING = 12
_SAMPLE = 200


def has_position(text: str) -> bool:
    return bool(_POSITION.search(text))


def is_in_subtitles(name: str, content: bytes) -> bool:
    """For a file that would go as plain text, as those of a folder do."""
    is_subtitles = name.lower().endswith((".srt", ".vtt", ".ass", ".ssa"))
    return is_subtitles and has_position(content.decode(errors="replace"))


def is_log(cues: Sequence[Cue]) -> bool:
    """Whether a track is a device's readings, which may spell a position in any way at all."""
    sample = cues[:: len(cues) // _SAMPLE + 1]
    readings = sum(
        has_position(cue.text) or sum(map(str.isdigit, cue.text)) >= _DIGITS_IN_A_READING
        for cue in sample
    )
    return 2 * readings >= len(sample) > 0
