"""Phrases that several readers use."""

from collections.abc import Sequence

from minichat.core.errors import AttachmentError


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def numbered(noun: str, numbers: Sequence[int]) -> str:
    """Such as "page 3" or "pages 1–4, 9". The numbers are in order."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    spans = (str(first) if first == last else f"{first}–{last}" for first, last in runs)
    return f"{noun}{'' if len(numbers) == 1 else 's'} {', '.join(spans)}"


def broken(name: str, kind: str) -> AttachmentError:
    return AttachmentError(f"{name} is a broken or incomplete {kind}. Download or export it again.")


def locked(name: str) -> AttachmentError:
    return AttachmentError(f"{name} is encrypted. Save a copy without a password, and attach that.")
