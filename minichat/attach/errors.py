"""Refusals that more than one reader gives."""

from minichat.core.errors import AttachmentError


class NoTranscriber(AttachmentError):
    """The file holds only sound, and nothing may turn that into text."""


def empty(name: str) -> AttachmentError:
    return AttachmentError(
        "{name} is empty. Check that it was saved, then attach it again.", name=name
    )


def archive(name: str) -> AttachmentError:
    return AttachmentError("{name} is an archive. Unpack it, and attach what is in it.", name=name)


def locked(name: str) -> AttachmentError:
    return AttachmentError(
        "{name} is encrypted. Save a copy without a password, and attach that.", name=name
    )


def broken(name: str, kind: str) -> AttachmentError:
    return AttachmentError(
        "{name} is a broken or incomplete {kind}. Download or export it again.",
        name=name,
        kind=kind,
    )


def unreadable(name: str, error: OSError) -> AttachmentError:
    return AttachmentError(
        "Can't read {name}: {reason}. Check its permissions, or attach a copy.",
        name=name,
        reason=error.strerror or error,
    )
