"""Removing GPS positions from an image without touching its pixels.

EXIF and XMP are blanked where they lie. Nothing moves, so the offsets in maker notes and in
multi-picture JPEGs stay right, and orientation and every other tag survive.
"""

import re
import struct
import zlib
from contextlib import suppress

_GPS_DIRECTORY = 0x8825
_POSITION_TAGS = {2, 4, 20, 22, 28}  # latitude, longitude, those of the destination, area name
_BYTES_OF_TYPE = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}  # TIFF 6.0, section 2
_EXIF_PREFIX = b"Exif\0\0"
_MAX_INFLATED = 16_000_000

_POSITION = re.compile(rb"latitude|longi?tude|gpscoordinates", re.IGNORECASE)
_XMP_NAME = rb"[\w.-]{1,40}:(?:gps\w*|\w{,40}(?:latitude|longi?tude))"
_XMP_PROPERTY = re.compile(
    rb"""\s%b\s*=\s*(?:"[^"]*"|'[^']*')|<(%b)(?:\s[^<>]*?)?(?:/>|>.{,2000}?</\1\s*>)"""
    % (_XMP_NAME, _XMP_NAME),
    re.IGNORECASE | re.DOTALL,
)


def without_location(data: bytes, reader: str) -> bytes:
    """The same bytes when the image holds no position."""
    if reader == "PNG":
        return _png(data)
    edited = bytearray(data)
    {"JPEG": _jpeg, "WEBP": _webp, "GIF": _gif}[reader](memoryview(edited))
    return bytes(edited)


def xmp_has_location(xmp: bytes) -> bool:
    return bool(_POSITION.search(xmp) and _XMP_PROPERTY.search(xmp))


def _jpeg(data: memoryview) -> None:
    # A search, not a walk: phones append more pictures and a short video, each with a position.
    for segment in re.finditer(rb"(?s)\xff\xe1(..)(Exif\0.|http://ns\.adobe\.com/)", data):
        content = data[segment.end() : segment.start(1) + int.from_bytes(segment[1])]
        (_blank_exif if segment[2].startswith(b"Exif") else _blank_xmp)(content)
    for position in re.finditer(rb"(?s)\xa9xyz\0...([-+][-+.0-9]{6,})", data):
        data[position.start(1) : position.end(1)] = re.sub(rb"[0-9]", b"0", position[1])


def _webp(data: memoryview) -> None:
    at = 12
    while at + 8 <= len(data):
        kind, size = struct.unpack_from("<4sI", data, at)
        if kind in (b"EXIF", b"XMP "):
            (_blank_exif if kind == b"EXIF" else _blank_xmp)(data[at + 8 : at + 8 + size])
        at += 8 + size + size % 2


def _gif(data: memoryview) -> None:
    for packet in re.finditer(rb"\x21\xff\x0bXMP DataXMP[^\0]*", data):
        _blank_xmp(data[packet.start() : packet.end()])


def _png(data: bytes) -> bytes:
    pieces: list[bytes] = []
    at, copied = 8, 0
    while at + 12 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if kind in (b"eXIf", b"tEXt", b"zTXt", b"iTXt"):
            content = data[at + 8 : at + 8 + size]
            with suppress(ValueError, zlib.error):  # what can't be read gives nothing away
                if (chunk := _png_replacement(kind, content)) is not None:
                    pieces += data[copied:at], chunk
                    copied = at + 12 + size
        at += 12 + size
    return b"".join([*pieces, data[copied:]])


def _png_replacement(kind: bytes, content: bytes) -> bytes | None:
    """What takes the place of a chunk that holds a position."""
    if kind == b"eXIf":
        exif = _blanked(content, exif=True)
        return None if exif == content else _png_chunk(kind, exif)
    keyword, text = content.split(b"\0", 1)
    if keyword.lower().startswith(b"exif:gps"):  # ImageMagick copies each tag to a chunk
        return b""
    is_profile = keyword.lower() in (b"raw profile type %b" % n for n in (b"exif", b"app1", b"xmp"))
    if not is_profile and keyword != b"XML:com.adobe.xmp":
        return None
    compressed = kind == b"zTXt" or (kind == b"iTXt" and text.startswith(b"\1"))
    if kind != b"tEXt":
        text = text[1:] if kind == b"zTXt" else text[2:].split(b"\0", 2)[-1]
    if compressed:
        text = zlib.decompressobj().decompress(text, _MAX_INFLATED)
    if is_profile:  # ImageMagick's and GIMP's form: a name, a length, then hexadecimal
        name, length, digits = text.split(None, 2)
        profile = bytes.fromhex(digits.decode())
        blank = _blanked(profile, exif=profile.startswith((_EXIF_PREFIX, b"II", b"MM")))
        text = b"\n%b\n%8b\n%b\n" % (name, length, blank.hex("\n", -36).encode())
        return None if blank == profile else _png_chunk(b"tEXt", keyword + b"\0" + text)
    blank = _blanked(text, exif=False)
    return None if blank == text else _png_chunk(b"iTXt", keyword + bytes(5) + blank)


def _png_chunk(kind: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def _blanked(block: bytes, exif: bool) -> bytes:
    edited = bytearray(block)
    (_blank_exif if exif else _blank_xmp)(memoryview(edited))
    return bytes(edited)


def _blank_xmp(xmp: memoryview) -> None:
    if _POSITION.search(xmp):
        xmp[:] = _XMP_PROPERTY.sub(lambda found: b" " * len(found[0]), bytes(xmp))


def _blank_exif(tiff: memoryview) -> None:
    """Zero the GPS directory and its values, and take it out of the first directory."""
    if tiff[:6] == _EXIF_PREFIX:
        tiff = tiff[6:]
    if len(tiff) < 8:
        return
    order = "<" if bytes(tiff[:2]) == b"II" else ">"
    (first,) = struct.unpack_from(order + "I", tiff, 4)
    entries = _entries(tiff, first, order)
    for index, (tag, _, _, directory) in enumerate(entries):
        gps = _entries(tiff, directory, order) if tag == _GPS_DIRECTORY else []
        if _POSITION_TAGS.isdisjoint(entry[0] for entry in gps):
            continue
        for _, field_type, count, offset in gps:
            if (size := count * _BYTES_OF_TYPE.get(field_type, 1)) > 4:
                _zero(tiff[offset : offset + size])
        _zero(tiff[directory : directory + 2 + 12 * len(gps)])
        rest = tiff[first + 2 + 12 * index : first + 2 + 12 * len(entries) + 4]
        rest[:] = bytes(rest[12:]) + bytes(12)
        struct.pack_into(order + "H", tiff, first, len(entries) - 1)
        break
    _blank_xmp(tiff)  # tag 700 may hold a copy of the XMP


def _entries(tiff: memoryview, directory: int, order: str) -> list[tuple[int, int, int, int]]:
    """Tag, type, count, and value or offset, for the entries that lie within the block."""
    if not 8 <= directory <= len(tiff) - 2:
        return []
    (count,) = struct.unpack_from(order + "H", tiff, directory)
    count = min(count, (len(tiff) - directory - 2) // 12)
    return list(struct.iter_unpack(order + "HHII", tiff[directory + 2 :][: 12 * count]))


def _zero(view: memoryview) -> None:
    view[:] = bytes(len(view))
