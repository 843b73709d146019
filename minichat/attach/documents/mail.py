"""Mail: its headers and body, and then each attached file as it would be read alone."""

import email
import email.policy
import io
from collections.abc import Iterator
from email.message import Message

from msgspec.structs import replace
from w3lib.encoding import resolve_encoding

from minichat.attach.documents.builder import DocumentBuilder, check_size
from minichat.attach.documents.encoding import decode
from minichat.attach.documents.html import to_markdown
from minichat.attach.documents.mail_parts import Mail, MailBody, MailFile
from minichat.attach.documents.outlook import outlook_mail
from minichat.attach.errors import broken
from minichat.attach.phrases import NO_ROOM, UNREADABLE, with_reason
from minichat.attach.reading import Reading, read
from minichat.attach.sources.source import display_name
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.parts import Attachment
from minichat.core.text import one_line

MAIL_LIMIT = 64_000_000
_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject")
_TRANSFER = "Content-Transfer-Encoding"
_ADVICE = phrase("Save its attachments, and attach those.")
_DEEPEST = 30  # folders and mails around an attached file


def read_mail(reading: Reading) -> list[Attachment]:
    check_size(reading, MAIL_LIMIT, _ADVICE)
    try:
        message = email.message_from_bytes(reading.file.read(), policy=email.policy.default)
        mail = _internet_mail(message)
    except (ValueError, LookupError, AttributeError, RecursionError) as error:
        raise broken(reading.name, phrase("mail")) from error
    return _parts(reading, mail)


def read_outlook(reading: Reading) -> list[Attachment]:
    check_size(reading, MAIL_LIMIT, _ADVICE)
    try:
        mail = outlook_mail(reading.file.read())
    except (OSError, ValueError, LookupError, OverflowError, RecursionError) as error:
        raise broken(reading.name, phrase("mail")) from error
    return _parts(reading, mail)


def _internet_mail(message: Message) -> Mail:
    headers = [(name, str(value)) for name in _HEADERS for value in message.get_all(name, [])]
    mail = Mail(headers, [], [])
    for part in _shown_parts(message):
        name, media_type = part.get_filename(""), part.get_content_type()
        if part.is_multipart():  # a forwarded mail
            inner = next(one for one in part.walk() if one is not part)
            mail.files.append(MailFile(name or "forwarded.eml", _internet_mail(inner)))
            continue
        if _TRANSFER in part:  # with a space after it, "base64" isn't recognised
            part.replace_header(_TRANSFER, str(part[_TRANSFER]).strip())
        data = part.get_payload(decode=True)
        assert isinstance(data, bytes)
        charset = part.get_content_charset("")
        is_attached = name or part.get_content_disposition() == "attachment"
        if media_type in ("text/plain", "text/html") and not is_attached:
            mail.bodies.append(MailBody(data, charset, is_html=media_type == "text/html"))
        else:
            content_id = str(part.get("Content-ID", "")).strip("<> ")
            mail.files.append(MailFile(name or media_type, data, charset, content_id))
    return mail


def _shown_parts(message: Message) -> Iterator[Message]:
    """Of several forms of one text, a mail program shows the last that it can."""
    if message.get_content_maintype() != "multipart" or not message.is_multipart():
        yield message
        return
    parts = [part for part in message.get_payload() if isinstance(part, Message)]
    if message.get_content_subtype() == "alternative":
        forms = ("text/plain", "text/html", "multipart/")
        texts = [part for part in parts if part.get_content_type().startswith(forms)]
        parts = texts[-1:] + [part for part in parts if part not in texts]
    for part in parts:
        yield from _shown_parts(part)


def _parts(reading: Reading, mail: Mail) -> list[Attachment]:
    builder = DocumentBuilder(reading)
    lines = [f"{name}: {' '.join(value.split())}" for name, value in mail.headers if value]
    if mail.files:
        lines.append("Attached: " + ", ".join(one_line(file.name) for file in mail.files))
    blocks = ["\n".join(lines)]
    changes: list[str] = [phrase("as mail")]
    notes = []
    for body in mail.bodies:
        encoding = reading.target.encoding or resolve_encoding(body.charset) or ""
        text, decoding, note = decode(body.data, encoding)
        blocks.append(to_markdown(text, builder) if body.is_html else text.strip())
        changes += decoding
        notes.append(note)
    builder.linked_pictures -= {f"cid:{file.content_id}" for file in mail.files}
    for what in mail.left_out:
        builder.leave_out(what)
    text = builder.fit_text("\n\n".join(blocks))

    attached: list[Attachment] = []
    for file in mail.files:
        attached += _attached(reading, file, builder)
    first, *pictures = builder.finish(text, changes, "; ".join(filter(None, notes)))
    first = first.with_changes(*first.worded_changes, *_changes_to(attached))
    first = replace(
        first,
        incomplete=first.incomplete or any(part.incomplete for part in attached),
        has_hidden=first.has_hidden or any(part.has_hidden for part in attached),
    )
    return [first, *pictures, *attached]


def _attached(reading: Reading, file: MailFile, builder: DocumentBuilder) -> list[Attachment]:
    """The parts of one attached file, or none once the builder is told why."""
    name = display_name(file.name)
    try:
        made = _read_file(reading, file, f"{reading.name}/{name}")
    except AttachmentError:
        builder.leave_out(with_reason(name, UNREADABLE))
        return []
    was_cut_to_fit = made.incomplete and reading.room.tokens > 0
    if not (was_cut_to_fit or reading.room.holds(made)):
        builder.leave_out(with_reason(name, NO_ROOM))
        return []
    reading.room.spend(made)
    note = f"attached to the mail as {name}"  # a folder names every part after the mail's file
    return [replace(part, more=(), preview=None).with_note(note) for part in made.parts]


def _read_file(reading: Reading, file: MailFile, name: str) -> Attachment:
    if name.count("/") > _DEEPEST:
        raise broken(name, phrase("mail"))
    if isinstance(file.content, Mail):
        inner = replace(reading, name=name, room=reading.room.copy())
        first, *more = _parts(inner, file.content)
        return replace(first, more=tuple(more))
    # Transcribing is paid for, so it must be asked for.
    conversion = reading if reading.target.speech else reading.with_target(transcriber=None)
    attached = conversion.reading(name, io.BytesIO(file.content))
    return read(replace(attached, format=attached.format._replace(charset=file.charset)))


def _changes_to(attached: list[Attachment]) -> Iterator[str]:
    for part in attached:
        name = part.name.rpartition("/")[2]
        for change in part.worded_changes:
            yield phrase("{label}: {text}", label=name, text=change)
