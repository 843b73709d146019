"""Chips for the @paths of a message that is still being typed."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from minichat.chat.composing.full_width import BANG, SLASHES
from minichat.chat.composing.outbox import Outbox
from minichat.chat.conversions import Job, has_failed
from minichat.core.errors import MinichatError

if TYPE_CHECKING:
    from minichat.attach.sources.source import Source

_PAUSE = 0.3  # seconds without a key, after which the paths are looked up
_NOT_MESSAGES = (*SLASHES, "/", "!", BANG)


class _Mentioned(NamedTuple):
    word: str  # as typed, with its @
    modified: int  # the file's time, by which a chip is known to be stale


class EarlyChips:
    """A chip comes with its @path and goes with it. What needs consent waits for Enter."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._made: dict[Source, tuple[_Mentioned, Job]] = {}
        self._looking: asyncio.Task[None] | None = None

    def edited(self) -> None:
        """At every key, so it reads no disk."""
        self._stop_looking()
        draft = self._outbox.draft
        for source, (mentioned, _) in list(self._made.items()):
            if mentioned.word not in draft.text:
                self._drop(source)
        # With speech on, attaching a recording already sends its sound away.
        may_upload = self._outbox.chat.conversation.params.speech
        if draft.mentions and not (may_upload or draft.text.startswith(_NOT_MESSAGES)):
            self._looking = asyncio.create_task(self._look())

    def still_needed(self, sources: "list[Source]") -> "list[Source]":
        """Those without a fresh chip. One whose chip the user removed stays out."""
        for source, (mentioned, job) in list(self._made.items()):
            is_stale = mentioned.modified != _modified(source)
            if source not in sources or has_failed(job) or (is_stale and self._is_attached(job)):
                self._drop(source)
        return [source for source in sources if source not in self._made]

    def forget(self) -> None:
        """The chips stay, as any others do."""
        self._stop_looking()
        self._made.clear()

    async def _look(self) -> None:
        await asyncio.sleep(_PAUSE)
        outbox = self._outbox
        text = outbox.draft.typed_text()
        try:
            found = await asyncio.to_thread(_harmless, text, outbox.chat.workspace.cwd)
        except MinichatError:
            return  # a path that is half typed. Enter reports one that is missing
        if text != outbox.draft.typed_text():
            return
        for source in self._made.keys() - found.keys():
            self._drop(source)
        new = [source for source in found if source not in self._made]
        if new:
            jobs = outbox.conversions.of_sources(new, outbox.files)
            for source, job in zip(new, jobs, strict=True):
                self._made[source] = found[source], job
                outbox.expect(job)

    def _stop_looking(self) -> None:
        if self._looking:
            self._looking.cancel()
            self._looking = None

    def _is_attached(self, job: Job) -> bool:
        if job in self._outbox.jobs:
            return True
        chips = self._outbox.draft.attachments
        return job.done() and not has_failed(job) and job.result() in chips

    def _drop(self, source: "Source") -> None:
        _, job = self._made.pop(source)
        outbox = self._outbox
        if job in outbox.jobs:
            outbox.jobs.remove(job)
            job.cancel()
            outbox.put(outbox.draft)
        elif self._is_attached(job):
            outbox.remove(job.result())


def _harmless(text: str, cwd: Path) -> "dict[Source, _Mentioned]":
    """No URL, private file or sound, and no folder that may be the start of a longer path."""
    from minichat.attach.sources.mentions import mentions
    from minichat.chat.composing.consent import sort_out

    found = {}
    for mention in mentions(text, cwd):
        is_ended = text[mention.end : mention.end + 1].isspace()
        plain, _ = sort_out(mention.sources, cwd)
        for source in plain:
            if not isinstance(source.location, Path) or _may_be_transcribed(source):
                continue
            if is_ended or source.location.is_file():
                found[source] = _Mentioned(text[mention.start : mention.end], _modified(source))
    return found


def _may_be_transcribed(source: "Source") -> bool:
    """Attaching audio sends it to the speech server at once. A glob may name some."""
    from minichat.attach.kinds import format_of
    from minichat.chat.composing.consent import is_picture

    path = Path(source.location)
    if not path.is_file():
        return bool(source.pattern)
    try:
        with path.open("rb") as file:
            kind = format_of(file).kind
    except OSError:
        return True  # Enter says what is wrong
    return kind == "audio" or (kind == "video" and not is_picture(source))


def _modified(source: "Source") -> int:
    with suppress(OSError):
        return Path(source.location).stat().st_mtime_ns
    return 0
