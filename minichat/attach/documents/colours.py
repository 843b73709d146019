"""Text in the colour of its background, which no reader sees.

A colour is six small hex digits, or any name that means one colour throughout its file. Dropping
text that shows is worse than sending text that doesn't, so whatever is in doubt is UNKNOWN.
"""

WHITE = "ffffff"
UNKNOWN = ""


def blends(ink: str, ground: str) -> bool:
    return ink != UNKNOWN and ink == ground
