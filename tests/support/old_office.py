"""The least that makes a .doc or a .ppt. Every function that takes a path returns it."""

import struct

_SECTOR, _END, _FREE, _TABLE = 512, -2, -1, -3


def compound_file(path, streams):
    """Streams are padded to 4,096 bytes, below which they would need a table of their own.

    A dictionary among them is a storage.
    """
    table, body, entries = [_TABLE], b"", []

    def add(data):
        nonlocal body
        count, start = -(-len(data) // _SECTOR), len(table)
        table.extend([*range(start + 1, start + count), _END])
        body += data.ljust(count * _SECTOR, b"\0")
        return start

    def entry(name, kind, sibling, child, start, size):
        encoded = (name + "\0").encode("utf-16-le")
        fields = encoded, len(encoded), kind, 1, _FREE, sibling, child, start, size
        return struct.pack("<64sHBBiii36xiQ", *fields)

    def add_storage(members):
        """Returns the number of its first entry."""
        sibling = _FREE
        for name, data in members.items():
            if isinstance(data, dict):
                made = entry(name, 1, sibling, add_storage(data), 0, 0)
            else:
                data = data.ljust(4096, b"\0")
                made = entry(name, 2, sibling, _FREE, add(data), len(data))
            entries.append(made)
            sibling = len(entries)
        return sibling

    root = entry("Root Entry", 5, _FREE, add_storage(streams), _END, 0)
    directory = add(root + b"".join(entries))
    head = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    head += struct.pack("<9i", 1, directory, 0, 4096, _END, 0, _END, 0, 0)
    sectors = struct.pack(f"<{len(table)}i", *table).ljust(_SECTOR, b"\xff")
    path.write_bytes(head.ljust(_SECTOR, b"\xff") + sectors + body)
    return path


RAISED, HIDDEN, STRUCK = b"\x48\x2a\1", b"\x3c\x08\1", b"\x37\x08\1"
IN_TABLE = b"\x16\x24\1"


def symbol(code):
    return struct.pack("<3H", 0x6A09, 0, code)


def row_end(*edges):
    layout = struct.pack(f"<B{len(edges)}h", len(edges) - 1, *edges)
    return IN_TABLE + b"\x17\x24\1\x08\xd6" + struct.pack("<H", len(layout) + 1) + layout


def doc(path, runs):
    """Each run is its text, the properties of its characters, and those of its paragraph."""
    text_at, text = 2048, "".join(run[0] for run in runs).encode("utf-16-le")
    ends = [text_at]
    for run in runs:
        ends.append(ends[-1] + 2 * len(run[0]))

    def page(contents, entry_size):
        page, free = bytearray(_SECTOR), _SECTOR - 2
        struct.pack_into(f"<{len(ends)}i", page, 0, *ends)
        for index, content in enumerate(contents):
            free -= len(content) + len(content) % 2
            page[free : free + len(content)] = content
            page[4 * len(ends) + index * entry_size] = free // 2
        page[-1] = len(contents)
        return bytes(page)

    characters = page([bytes([len(run[1])]) + run[1] for run in runs], 1)
    layouts = [b"\0\0" + run[2] + b"\0" * (len(run[2]) % 2) for run in runs]
    paragraphs = page([bytes([0, len(one) // 2]) + one for one in layouts], 13)
    font = bytes(39) + "Symbol\0".encode("utf-16-le")
    parts = {
        1: struct.pack("<3H", 4, 0, 10),
        12: struct.pack("<3i", ends[0], ends[-1], 2),
        13: struct.pack("<3i", ends[0], ends[-1], 3),
        15: struct.pack("<2HB", 1, 0, len(font)) + font,
        33: struct.pack("<B3iHiH", 2, 16, 0, len(text) // 2, 0, text_at, 0),
    }
    head, table = bytearray(1024), b""
    struct.pack_into("<2H", head, 0, 0xA5EC, 0xC1)
    struct.pack_into("<i", head, 0x4C, len(text) // 2)
    for index, data in parts.items():
        struct.pack_into("<2i", head, 0x9A + 8 * index, len(table), len(data))
        table += data
    main = bytes(head) + characters + paragraphs + text
    return compound_file(path, {"WordDocument": main, "0Table": table})


def record(kind, *parts, instance=0, container=False):
    body = b"".join(parts)
    return struct.pack("<HHI", instance << 4 | 0xF * container, kind, len(body)) + body


def _holder(kind, *parts, instance=0):
    return record(kind, *parts, instance=instance, container=True)


def text_shape(text, raised=""):
    runs = struct.pack("<iHi", len(text + raised) + 1, 0, 0) + struct.pack("<ii", len(text), 0)
    runs += struct.pack("<iih", len(raised) + 1, 0x80000, 30)
    kind = record(3999, struct.pack("<i", 4))
    words = record(4000, (text + raised).encode("utf-16-le"))
    return _holder(0xF004, _holder(0xF00D, kind, words, record(4001, runs)))


def picture_shape(cut_from_right):
    settings = struct.pack("<HiHi", 0x4104, 1, 0x103, int(cut_from_right * 65536))
    return _holder(0xF004, record(0xF00B, settings, instance=2))


def ppt(path, slides, png):
    """Each slide is whether it is hidden, and then its shapes."""
    numbers = range(2, len(slides) + 2)
    listed = _holder(4080, *(record(1011, struct.pack("<i16x", number)) for number in numbers))
    parts = [_holder(1000, _holder(0xF001, record(0xF007, bytes(36))), listed)]
    for is_hidden, *shapes in slides:
        drawing = _holder(1036, _holder(0xF002, _holder(0xF003, _holder(0xF004), *shapes)))
        transition = record(1017, struct.pack("<10xH4x", 4 * is_hidden))
        parts.append(_holder(1006, record(1007, bytes(24)), transition, drawing))
    offsets = [len(b"".join(parts[:index])) for index in range(len(parts))]
    main = b"".join(parts)
    directory = record(6002, struct.pack(f"<{len(parts) + 1}i", len(parts) << 20 | 1, *offsets))
    streams = {
        "Current User": struct.pack("<16xi", len(main + directory)),
        "PowerPoint Document": main + directory + record(4085, struct.pack("<12x2i", len(main), 1)),
        "Pictures": record(0xF01E, bytes(17), png, instance=0x6E0),
    }
    return compound_file(path, streams)
