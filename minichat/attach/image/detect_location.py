"""Noticing a position in an image's metadata, so that the user can be told that it was removed.

Nothing is removed here, and a position that is missed here is removed all the same.
"""

import re
import struct
from contextlib import suppress
from itertools import islice

from PIL import ExifTags, Image

_POSITION = re.compile(rb"latitude|longi?tude|gpscoordinates", re.IGNORECASE)
_XMP_NAME = rb"[\w.-]{1,40}:(?:gps\w*|\w{,40}(?:latitude|longi?tude))"
_XMP_PROPERTY = re.compile(
    rb"""\s%b\s*=\s*(?:"[^"]*"|'[^']*')|<(%b)(?:\s[^<>]*?)?(?:/>|>.{,2000}?</\1\s*>)"""
    % (_XMP_NAME, _XMP_NAME),
    re.IGNORECASE | re.DOTALL,
)
# Where Android, 3GPP and Apple put it in the video of a motion photo.
_IN_VIDEO = (b"\xa9xyz\0", b"loci\0\0\0\0", b"com.apple.quicktime.location.ISO6709")
_EXIF_SEGMENT = re.compile(rb"\xff\xe1(..)Exif\0\0", re.DOTALL)
_MOST_SEGMENTS = 16
_DAMAGED_EXIF = (SyntaxError, ValueError, TypeError, OSError, struct.error)


def has_location(image: Image.Image, removed: bytes = b"") -> bool:
    """Whether an image's tags hold a position, or the bytes that were cut from its file do."""
    with suppress(*_DAMAGED_EXIF):
        if _exif_has_location(image.getexif()):
            return True
    for segment in islice(_EXIF_SEGMENT.finditer(removed), _MOST_SEGMENTS):  # appended pictures
        with suppress(*_DAMAGED_EXIF):
            exif = Image.Exif()
            exif.load(removed[segment.end() : segment.start(1) + int.from_bytes(segment[1])])
            if _exif_has_location(exif):
                return True
    xmp = image.info.get("xmp")
    if isinstance(xmp, bytes) and xmp_has_location(xmp):
        return True
    return any(mark in removed for mark in _IN_VIDEO)


def xmp_has_location(xmp: bytes) -> bool:
    """Whether an XMP packet has a property that gives a position."""
    return bool(_POSITION.search(xmp) and _XMP_PROPERTY.search(xmp))


def _exif_has_location(exif: Image.Exif) -> bool:
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    # A phone without a fix, or one that hides it from an app, writes zeros.
    tags = ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLongitude
    return any(float(number) > 0 for tag in tags for number in gps.get(tag, ()))
