"""What a mail holds, whichever program saved it."""

from typing import NamedTuple


class Body(NamedTuple):
    data: bytes
    charset: str
    is_html: bool


class File(NamedTuple):
    name: str
    content: "bytes | Mail"
    charset: str = ""
    content_id: str = ""  # by which an HTML body shows it as a picture


class Mail(NamedTuple):
    headers: list[tuple[str, str]]
    bodies: list[Body]
    files: list[File]
    left_out: tuple[str, ...] = ()
