"""Text and source files, whole or by line range. They are sent as UTF-8."""

from minichat.attach.documents.builder import check_size
from minichat.attach.documents.encoding import Decoded, decode
from minichat.attach.errors import archive, empty
from minichat.attach.kinds import HEAD_BYTES
from minichat.attach.phrases import runs
from minichat.attach.reading import Reading
from minichat.attach.sources.source import Lines
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase, plural
from minichat.core.parts import Attachment
from minichat.core.text import short_size

TEXT_LIMIT = 8_000_000  # as it is sent
FILE_LIMIT = 64_000_000  # as it is saved, of which a line range may take a part


def read_text(reading: Reading) -> list[Attachment]:
    declared = ""
    if reading.format.charset:
        from w3lib.encoding import resolve_encoding  # only fetched and mailed files need it

        declared = resolve_encoding(reading.format.charset) or ""
    text, changes, note = decoded(reading, declared)
    which_lines = ""
    if reading.lines:
        text, which_lines = _numbered_lines(reading.name, text, reading.lines)
    data = text.encode()
    if len(data) > TEXT_LIMIT:
        raise AttachmentError(
            "{name} has more than {size} of text. "
            "Attach the lines that matter, as in {name}:1-5000.",
            name=reading.name,
            size=short_size(TEXT_LIMIT),
        )
    return [reading.keep_text(data, (which_lines, *changes)).with_note(which_lines, note)]


def refuse_archive(reading: Reading) -> list[Attachment]:
    raise archive(reading.name)


def decoded(reading: Reading, declared: str = "") -> Decoded:
    """The whole file as text. One that is binary, blank or too large is refused.

    `declared` is the encoding that the file or its server names. The user's comes before it.
    """
    name, file = reading.name, reading.file
    encoding = reading.target.encoding or declared
    file.seek(0)
    if reading.format.kind == "unknown":  # so that a large program isn't called too long
        _refuse_binary(name, decode(file.read(HEAD_BYTES), encoding))
    check_size(
        reading, FILE_LIMIT, phrase("Save the part that matters to a file, and attach that.")
    )
    result = decode(file.read(), encoding)
    _refuse_binary(name, result)
    if not result.text or result.text.isspace():
        raise empty(name)
    return result


def _numbered_lines(name: str, text: str, wanted: Lines) -> tuple[str, str]:
    """The lines, and a phrase that says which they are."""
    lines = text.removesuffix("\n").split("\n")  # as editors count: a form feed ends no line
    first, last = wanted[0], len(lines) if wanted[1] is None else min(wanted[1], len(lines))
    if not 1 <= first <= last:
        raise AttachmentError(
            plural(
                "{name} has {count:,} line, and that range holds none of them. "
                "Give one within :1-{count}.",
                "{name} has {count:,} lines, and that range holds none of them. "
                "Give one within :1-{count}.",
                len(lines),
                name=name,
            )
        )
    numbers = range(first, last + 1)
    shown = "".join(f"{number}\t{lines[number - 1]}\n" for number in numbers)
    return shown, plural(
        "line {numbers} of {total}",
        "lines {numbers} of {total}",
        len(numbers),
        numbers=runs(numbers),
        total=len(lines),
    )


def _refuse_binary(name: str, content: Decoded) -> None:
    if content.is_binary:
        line = content.text.count("\n", 0, content.text.index("\0")) + 1
        raise AttachmentError(
            "{name} holds binary data (a zero byte on line {line}) and isn't an image, a "
            "video or a document. Convert it to one of them, or to plain text.",
            name=name,
            line=line,
        )
