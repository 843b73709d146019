"""`ask --each` from its options to its exit status."""

import asyncio
import hashlib
import os
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import msgspec

from minichat.attach.folders.listing import remarks
from minichat.attach.sources.source import Source
from minichat.chat.workspace import Workspace
from minichat.cli.ask import outcome
from minichat.cli.ask.batch.digests import file_digest, project_sources, shared_digest
from minichat.cli.ask.batch.files import MatchedFile, Matches
from minichat.cli.ask.batch.progress import Tally
from minichat.cli.ask.batch.results import ResultLine, Results, identity
from minichat.cli.ask.batch.runs import Runs
from minichat.cli.ask.question import Inquiry, check_route
from minichat.cli.ask.signals import INTERRUPTED, on_signals
from minichat.cli.output import complain, print_json, write_out
from minichat.config.route import Route
from minichat.core.conversation import Conversation
from minichat.core.errors import StoreError, UsageError
from minichat.core.events import Event, Notice, Progress
from minichat.core.language import in_english, joined, phrase, plural, translated
from minichat.core.parts import Attachment, Json, Text
from minichat.core.text import one_line, short_cost, well_formed
from minichat.core.turns import Turn, Usage
from minichat.store import conversations, spending
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from minichat.wording.problems import worded

JOBS = 4
MOST_JOBS = 64
_IN_MEMORY = 10_000_000  # bytes, of all the files


class Batch:
    """Owns the output, and the one entry in the history that the batch's cost is counted under."""

    def __init__(
        self, workspace: Workspace, blank: Conversation, question: Inquiry, arguments: Namespace
    ) -> None:
        self._workspace = workspace
        self._blank = blank
        self._question = question
        self._arguments = arguments
        self._jobs = _read_jobs(arguments.jobs)
        # The lines carry this id, by which a later run knows that it asks the same question.
        blank.id = _fingerprint(question, blank)
        self._results: Results | None = None
        if arguments.output not in (None, "-"):
            self._results = Results(Path(arguments.output).expanduser())
        shared = [*question.sources, *project_sources(workspace.settings, blank)]
        self._shared = shared_digest(shared, workspace.cwd, self._is_output)
        self._files = self._still_to_do(self._matching_files())
        self._tally = Tally(len(self._files), quiet=arguments.quiet)
        self._runs = Runs(workspace, blank, question, self._tally, self._jobs)
        is_small = sum(file.size for file in self._files) <= _IN_MEMORY
        if is_small and not (question.sources or blank.project):
            # No stored chat will use them, and copying them to disk takes a fifth of the CPU.
            workspace.blobs = Blobs(workspace.settings.home.attachments, save=False)
        self._counting: list[asyncio.Future[None]] = []

    async def run(self) -> int:
        work = asyncio.create_task(self._ask_all())
        on_signals(work.cancel)
        try:
            with suppress(asyncio.CancelledError):
                await work
        finally:
            self._tally.clear()
            if self._results:
                self._results.close()
            for error in await asyncio.gather(*self._counting, return_exceptions=True):
                if isinstance(error, StoreError):
                    self._tally.note(Notice(error.args[0], "warning"))
            await self._workspace.close()
        if not self._arguments.dry_run:
            self._sum_up()
        elif not work.cancelled():
            self._print_estimate(self._workspace.settings.route(self._blank.params))
        if work.cancelled():
            return INTERRUPTED
        return outcome.FAILED if self._tally.failed else outcome.COMPLETE

    def _matching_files(self) -> list[MatchedFile]:
        matches = Matches(self._arguments.each, self._workspace.cwd)
        for remark in remarks(Attachment("text", "", skipped=matches.skips.groups())):
            complain(remark)
        if matches.folders:
            complain(phrase("Skipped, folders: {names}", names=", ".join(matches.folders)))
        files = [file for file in matches.files.values() if not self._is_output(file.source)]
        if not files:
            raise UsageError(
                "There is no file to ask about in {pattern}. Check the pattern.",
                pattern=well_formed(" ".join(self._arguments.each[:3])),
            )
        return files

    def _is_output(self, source: Source) -> bool:
        try:
            output = self._results.path if self._results else sys.stdout.fileno()
            return os.path.samestat(os.stat(source.location), os.stat(output))
        except OSError:
            return False

    def _still_to_do(self, files: list[MatchedFile]) -> list[MatchedFile]:
        if not (self._results and self._results.earlier):
            return files
        earlier, path = self._results.earlier, self._results.path
        asked = {line.conversation for line in earlier.values() if line.is_answered}
        if asked - {None, self._blank.id}:
            raise UsageError(
                "{path} holds the answers to another question, and was left as it is. Give another "
                "-o, or the same prompt, system prompt, schema, project and -a files as before.",
                path=path,
            )
        shared = {line.shared for line in earlier.values() if line.is_answered}
        if shared - {None, self._shared}:
            raise UsageError(
                "A file of -a or of the project has changed since the answers in {path}, which was "
                "left as it is. Give another -o, or put that file back as it was.",
                path=path,
            )
        if None in asked:
            complain(
                phrase(
                    "{path} doesn't say which question it answers. It is taken to be this one.",
                    path=path,
                )
            )
        lines = [(file, earlier.get(identity(file.name))) for file in files]
        missing = [file for file, line in lines if not line]
        failed = [file for file, line in lines if line and not line.is_answered]
        changed = [file for file, line in lines if line and _is_stale(line, file)]
        if changed:
            complain(
                phrase(
                    "Changed since they were answered, so asked again ({count:,}): {names}",
                    count=len(changed),
                    names=one_line(", ".join(file.name for file in changed), 200),
                )
            )
        # Those that failed go last, so that the ones which always fail can't hold up the rest.
        to_do = missing + changed + failed
        if not self._arguments.quiet:
            complain(
                phrase(
                    "Already answered in {path}: {done:,} of {total:,}.",
                    path=path,
                    done=len(files) - len(to_do),
                    total=len(files),
                )
            )
        return to_do

    async def _ask_all(self) -> None:
        runs, dry_run = self._runs, self._arguments.dry_run
        runs.dry_run = dry_run
        if self._files:
            chat = self._question.open_chat(self._workspace, self._blank.snapshot(), keep=False)
            chat.listeners.append(self._hear)
            check_route(chat, dry_run=dry_run)
            attached = await self._question.attachments(chat, dry_run=dry_run)
            # With the project's files, so that each file is given only the room that is left.
            parts = await chat.project_files.ahead_of(attached)
            runs.shared = [part for part in parts if isinstance(part, Attachment)]
            await chat.close()
        if not dry_run:
            runs.on_line = self._write
            if self._results:
                self._results.begin([file.name for file in self._files])
        if self._files and self._workspace.save:
            await self._workspace.stored(_save_once, self._entry())
            runs.on_paid = self._count
        await runs.ask_about(self._files)

    def _hear(self, event: Event) -> None:
        """While the shared files are converted."""
        match worded(event, "shell"):
            case Notice() as notice:
                self._tally.note(notice)
            case Progress(label):
                self._tally.set_status(label)

    def _entry(self) -> Conversation:
        """Only the question. As an archived run of `ask`, it is never continued by -c."""
        entry = self._blank.snapshot()
        entry.archived = True
        entry.project = None  # a project's latest chats are its cache, and this has no files
        entry.add(Turn("user", (Text("ask --each:"), *self._question.texts)))
        entry.tip = next(iter(entry.turns))
        return entry

    def _count(self, turn: Turn) -> None:
        self._counting.append(self._workspace.stored(spending.note_aside, self._blank.id, turn))

    def _write(self, line: Json) -> None:
        line = line | {"shared": self._shared}
        if self._results:
            self._results.add(msgspec.json.encode(line, enc_hook=in_english))
        else:
            self._tally.clear()
            print_json(line)

    def _sum_up(self) -> None:
        tally = self._tally
        if tally.answered == tally.total:
            if tally.total:
                tally.note(Notice(tally.summary()))
            return
        if self._runs.gave_up:
            complain(phrase("Stopped, since the other files would fail in the same way."))
        complain(tally.summary())
        if self._results:
            complain(phrase("Run the same command again to do what is missing or failed."))

    def _print_estimate(self, route: Route) -> None:
        counts = self._runs.input_tokens
        costs = [route.cost(Usage(input=count)) for count in counts]
        cost = None
        if None not in costs:
            cost = sum(filter(None, costs))
        if self._arguments.json:
            print_json({"files": len(counts), "input": sum(counts), "cost": cost})
            return
        facts = [
            plural("1 file", "{count:,} files", len(counts)),
            phrase("~{tokens:,} tokens of input", tokens=sum(counts)),
            phrase("no price is known") if cost is None else short_cost(cost),
        ]
        write_out(translated(joined(" · ", facts)) + "\n")
        self._tally.note(Notice(phrase("The answers cost extra, and cached input costs less.")))


def _is_stale(line: ResultLine, file: MatchedFile) -> bool:
    """An answer stays if its file can't be read now: asking again could only lose it."""
    if not (line.is_answered and line.sha256):
        return False
    return file_digest(file.source) not in (None, line.sha256)


def _read_jobs(typed: str | None) -> int:
    if typed is None:
        return JOBS
    typed = typed.strip()
    if not (typed.isdecimal() and len(typed) < 10 and 0 < int(typed) <= MOST_JOBS):
        raise UsageError("--jobs takes a whole number from 1 to {most}.", most=MOST_JOBS)
    return int(typed)


def _fingerprint(question: Inquiry, blank: Conversation) -> str:
    """The model and its parameters don't count: another may succeed where one has failed."""
    texts = [part.text for part in question.texts]
    names = sorted(source.name for source in question.sources)
    project = blank.project.name if blank.project else ""
    asked = msgspec.json.encode([texts, blank.params.system, project, names])
    return hashlib.sha256(asked).hexdigest()[: len(blank.id)]


def _save_once(database: Database, entry: Conversation) -> None:
    if not conversations.outline(database, entry.id):
        conversations.save(database, entry, entry.turns)
