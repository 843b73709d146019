"""What the files held when they were asked about, so that resuming notices a change."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from minichat.attach.sources.paths import resolve
from minichat.attach.sources.source import Source
from minichat.cli.ask.batch.files import Matches
from minichat.config.projects import read_project
from minichat.config.settings import Settings
from minichat.core.conversation import Conversation
from minichat.core.errors import AttachmentError


def file_digest(source: Source) -> str | None:
    """None for a URL, a pipe or a file that can't be read."""
    if isinstance(source.location, str) or not os.path.isfile(source.location):
        return None
    try:
        with source.location.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def project_sources(settings: Settings, conversation: Conversation) -> list[Source]:
    if not conversation.project:
        return []
    project = read_project(settings, conversation.project.name)
    sources = []
    for written in project.files:
        with suppress(AttachmentError):  # the run says that it goes without this one
            sources += resolve(written, project.base(settings.home))
    return sources


def shared_digest(
    sources: Sequence[Source], cwd: Path, is_output: Callable[[Source], bool]
) -> str | None:
    """Of the files that every run gets, as on disk: what is sent of them depends on the model."""
    if not sources:
        return None
    files = []
    for source in sources:
        if source.written and os.path.isdir(source.location):
            files += [file.source for file in Matches([source.written], cwd).files.values()]
        else:
            files.append(source)
    facts = {
        msgspec.json.encode([file.name, file.clip, file.lines, file_digest(file)])
        for file in files
        if not is_output(file)
    }
    return hashlib.sha256(b"".join(sorted(facts))).hexdigest()
