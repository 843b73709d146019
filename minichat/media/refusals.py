"""Refusals that more than one reader gives."""

from minichat.core.errors import AttachmentError
from minichat.core.language import phrase


class NoTranscriber(AttachmentError):
    """The file holds only sound, and nothing may turn that into text."""


def empty(name: str) -> AttachmentError:
    return AttachmentError(
        phrase("{name} is empty. Check that it was saved, then attach it again.", name=name)
    )


def archive(name: str) -> AttachmentError:
    return AttachmentError(
        phrase("{name} is an archive. Unpack it, and attach what is in it.", name=name)
    )


def locked(name: str) -> AttachmentError:
    return AttachmentError(
        phrase("{name} is encrypted. Save a copy without a password, and attach that.", name=name)
    )


def broken(name: str, kind: str) -> AttachmentError:
    return AttachmentError(
        phrase(
            "{name} is a broken or incomplete {kind}. Download or export it again.",
            name=name,
            kind=kind,
        )
    )
