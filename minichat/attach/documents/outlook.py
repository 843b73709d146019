"""Outlook's .msg: an OLE file with a stream for each property, as [MS-OXMSG] describes."""

import io
import struct
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import olefile
from w3lib.encoding import resolve_encoding

from minichat.attach.documents.encoding import decode
from minichat.attach.documents.mail_parts import Mail, MailBody, MailFile
from minichat.core.language import phrase

# Property ids, from [MS-OXPROPS].
_SUBJECT, _SENT_AT, _BODY, _RTF_BODY, _HTML_BODY = 0x0037, 0x0039, 0x1000, 0x1009, 0x1013
_SENDER_NAME, _SENDER_ADDRESS, _SENDER_SMTP = 0x0C1A, 0x0C1F, 0x5D01
_RECIPIENT_TYPE, _NAME, _ADDRESS, _SMTP = 0x0C15, 0x3001, 0x3003, 0x39FE
_DATA, _SHORT_NAME, _FILE_NAME, _CONTENT_ID = 0x3701, 0x3704, 0x3707, 0x3712
_HTML_CODE_PAGE, _CODE_PAGE = 0x3FDE, 0x3FFD
# Property types.
_UTF16, _NARROW_TEXT, _BINARY, _OBJECT = 0x001F, 0x001E, 0x0102, 0x000D
# The bytes before the table of numbers, which differ by what the table belongs to.
_TOP_HEADER, _INNER_MAIL_HEADER, _OTHER_HEADER = 32, 24, 8
_RECIPIENT_HEADERS = {1: "To", 2: "Cc", 3: "Bcc"}
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)  # times count tenths of a microsecond from here
_CHARSETS = {65001: "utf-8", 20127: "ascii", 54936: "gb18030", 50220: "iso-2022-jp"}


def outlook_mail(data: bytes) -> Mail:
    with olefile.OleFileIO(io.BytesIO(data)) as ole:
        return _mail(_Storage(ole, "", _TOP_HEADER))


class _Storage:
    """The properties of one mail, recipient or attachment."""

    def __init__(self, ole: olefile.OleFileIO, path: str, header: int, charset: str = "") -> None:
        self._ole, self._path = ole, path
        table = self._stream("__properties_version1.0")[header:]
        rows = struct.iter_unpack("<HHIQ", table[: len(table) // 16 * 16])
        self._numbers = {key: value for _, key, _, value in rows}
        self.charset = self.charset_in(_CODE_PAGE) or charset

    def _stream(self, name: str) -> bytes:
        if not self._ole.exists(self._path + name):
            return b""
        return bytes(self._ole.openstream(self._path + name).read())

    def value(self, key: int, kind: int) -> bytes:
        return self._stream(_stream_name(key, kind))

    def number(self, key: int) -> int:
        return int(self._numbers.get(key, 0))

    def charset_in(self, key: int) -> str:
        page = self.number(key) & 0xFFFF
        return resolve_encoding(_CHARSETS.get(page, f"cp{page}")) or ""

    def text(self, *keys: int) -> str:
        """The first of these properties that it has."""
        for key in keys:
            if wide := self.value(key, _UTF16):
                return wide.decode("utf-16-le", "replace").rstrip("\0")
            if narrow := self.value(key, _NARROW_TEXT):
                return decode(narrow.rstrip(b"\0"), self.charset).text
        return ""

    def children(self, prefix: str) -> "list[_Storage]":
        paths = ("/".join(path) for path in self._ole.listdir(streams=False, storages=True))
        depth = self._path.count("/")
        return [
            _Storage(self._ole, path + "/", _OTHER_HEADER, self.charset)
            for path in paths
            if path.startswith(self._path + prefix) and path.count("/") == depth
        ]

    def inner_mail(self) -> "_Storage | None":
        path = f"{self._path}{_stream_name(_DATA, _OBJECT)}/"
        if not self._ole.exists(path + "__properties_version1.0"):
            return None
        return _Storage(self._ole, path, _INNER_MAIL_HEADER, self.charset)


def _stream_name(key: int, kind: int) -> str:
    return f"__substg1.0_{key:04X}{kind:04X}"


def _mail(storage: _Storage) -> Mail:
    sender = _person(storage.text(_SENDER_NAME), storage.text(_SENDER_SMTP, _SENDER_ADDRESS))
    headers = [("From", sender)]
    for recipient in storage.children("__recip_"):
        header = _RECIPIENT_HEADERS.get(recipient.number(_RECIPIENT_TYPE) & 0xF, "To")
        headers.append((header, _person(recipient.text(_NAME), recipient.text(_SMTP, _ADDRESS))))
    if sent_at := storage.number(_SENT_AT):
        headers.append(("Date", format_datetime(_EPOCH + timedelta(microseconds=sent_at // 10))))
    headers.append(("Subject", storage.text(_SUBJECT)))

    files = [_file(attachment) for attachment in storage.children("__attach_")]
    if html := storage.value(_HTML_BODY, _BINARY):
        return Mail(
            headers, [MailBody(html, storage.charset_in(_HTML_CODE_PAGE), is_html=True)], files
        )
    if html_text := storage.text(_HTML_BODY):
        return Mail(headers, [MailBody(html_text.encode(), "utf-8", is_html=True)], files)
    mail = Mail(headers, [MailBody(storage.text(_BODY).encode(), "utf-8", is_html=False)], files)
    if storage.value(_RTF_BODY, _BINARY):
        return mail._replace(left_out=(phrase("the body's formatting and table layout"),))
    return mail


def _file(attachment: _Storage) -> MailFile:
    name = attachment.text(_FILE_NAME, _SHORT_NAME, _NAME) or "attachment"
    inner = attachment.inner_mail()
    if inner:
        return MailFile(name, _mail(inner))
    return MailFile(name, attachment.value(_DATA, _BINARY), content_id=attachment.text(_CONTENT_ID))


def _person(name: str, address: str) -> str:
    if "@" not in address or address == name:  # Exchange's own addresses say nothing
        return name
    return f"{name} <{address}>".strip()
