"""What a mail holds, whichever program saved it."""

from typing import NamedTuple


class MailBody(NamedTuple):
    data: bytes
    charset: str
    is_html: bool


class MailFile(NamedTuple):
    name: str
    content: "bytes | Mail"
    charset: str = ""
    content_id: str = ""  # by which an HTML body shows it as a picture


class Mail(NamedTuple):
    headers: list[tuple[str, str]]
    bodies: list[MailBody]
    files: list[MailFile]
    left_out: tuple[str, ...] = ()
