"""Text that no reader sees, because it has the colour of its background or is too small.

A colour is six small hex digits, or any name that means one colour throughout its file. Dropping
text that shows is worse than sending text that doesn't, so whatever is in doubt is UNKNOWN.
"""

WHITE = "ffffff"
BLACK = "000000"
UNKNOWN = ""
CLEAR = "clear"  # no fill at all
GRADIENT = "gradient"  # it covers what is under it, though no text has its colour
COVERED = "covered"  # in place of the background of text that lies under an opaque shape
TINY = 1.2  # points. In print, such letters are specks


def blends(ink: str, ground: str) -> bool:
    return ground == COVERED or (ink not in (UNKNOWN, CLEAR) and ink == ground)


def is_tiny(points: float) -> bool:
    """A size of 0 is one that isn't known."""
    return 0 < points <= TINY
