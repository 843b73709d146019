"""The runs of a batch: one unsaved chat for each file, a few at a time."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Callable, Sequence

from minichat.attach.describe import changes_line
from minichat.chat.chat import Chat
from minichat.chat.context import context_used
from minichat.chat.workspace import Workspace
from minichat.cli.ask import outcome
from minichat.cli.ask.batch.digests import file_digest
from minichat.cli.ask.batch.files import MatchedFile
from minichat.cli.ask.batch.pace import RateLimiter, is_rate_limit
from minichat.cli.ask.batch.progress import Tally
from minichat.cli.ask.question import Inquiry, needs_warning
from minichat.cli.crash import crash_report
from minichat.core.conversation import Conversation
from minichat.core.errors import MinichatError
from minichat.core.events import Ended, Event, Grew, Level, Notice, Retrying
from minichat.core.language import phrase
from minichat.core.parts import Attachment, Json
from minichat.core.problems import Problem
from minichat.core.text import one_line
from minichat.core.turns import Turn
from minichat.wording.models import reroute_notice
from minichat.wording.problems import explain, worded

_TICK = 0.1  # seconds
# A limit is by the minute, which a request's own retries don't outlast. So a file that it stops
# goes back in the queue this often, after a few times the last of those waits.
_REQUEUES = 3
_REQUEUE_WAIT_FACTOR = 3
_HOPELESS_IN_A_ROW = 5


class Runs:
    """Owns the queue of files and the runs that are going on."""

    def __init__(
        self,
        workspace: Workspace,
        blank: Conversation,
        question: Inquiry,
        tally: Tally,
        jobs: int,
    ) -> None:
        """Each run is a copy of the `blank` conversation, and so has its cache key."""
        self.shared: Sequence[Attachment] = ()
        self.dry_run = False
        self.input_tokens: list[int] = []  # of each request of a dry run
        self.on_line: Callable[[Json], None] = lambda line: None
        self.on_paid: Callable[[Turn], None] = lambda turn: None
        self._workspace = workspace
        self._blank = blank
        self._question = question
        self._tally = tally
        self._pace = RateLimiter(jobs)
        self._queue: deque[tuple[MatchedFile, int]] = deque()  # each with how often it was put back
        self._converting = asyncio.Semaphore(os.cpu_count() or 2)
        self._is_first_alone = False
        self._last_wait: float | None = None  # that a rate limit led to
        self._hopeless = 0

    @property
    def gave_up(self) -> bool:
        return self._hopeless >= _HOPELESS_IN_A_ROW

    async def ask_about(self, files: Sequence[MatchedFile]) -> None:
        """Where files are shared, the others wait until the first run has had them cached."""
        self._queue.extend((file, 0) for file in files)
        self._is_first_alone = bool(self.shared)
        running: set[asyncio.Task[None]] = set()
        try:
            while running or (self._queue and not self.gave_up):
                while self._may_start(len(running)):
                    running.add(asyncio.create_task(self._run(*self._queue.popleft())))
                if running:
                    ended, _ = await asyncio.wait(
                        running, timeout=_TICK, return_when=asyncio.FIRST_COMPLETED
                    )
                    running -= ended
                    await asyncio.gather(*ended)  # raises if a line couldn't be written
                else:
                    await asyncio.sleep(_TICK)
                self._tally.report()
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    def _may_start(self, running: int) -> bool:
        if not self._queue or self.gave_up or self._pace.is_held:
            return False
        if self._is_first_alone:
            return not running
        return running < self._pace.jobs

    async def _run(self, file: MatchedFile, requeues: int) -> None:
        # Before the file is converted, so that a change from now on is noticed next time.
        sha256 = await asyncio.to_thread(file_digest, file.source)
        chat = self._question.open_chat(self._workspace, self._blank.snapshot(), keep=False)
        chat.listeners.append(self._hear)
        failure = None
        try:
            await self._ask(chat, file)
        except MinichatError as error:
            failure = explain(error, "shell")
        except Exception as error:  # a fault in one file's reader must not end the batch
            failure = crash_report(error)
        finally:
            await chat.close()
        if self.dry_run and not failure:
            self._tally.answered += 1
            return
        turns = outcome.new_answer(chat)
        problem = turns[-1].problem if turns else None
        if problem and is_rate_limit(problem) and self._put_back(file, requeues, problem):
            return
        report = outcome.json_report(chat, self._question.schema, error=failure)
        self._finish(file, report | {"sha256": sha256})
        if _is_hopeless(problem):
            self._hopeless += 1
        elif turns:
            self._hopeless = 0

    async def _ask(self, chat: Chat, file: MatchedFile) -> None:
        chat.conversions.dry_run = self.dry_run
        async with self._converting:
            [job] = chat.conversions.of_sources([file.source], beside=self.shared)
            attachment = await job
        if attachment.changes:
            level: Level = "warning" if needs_warning(attachment) else "information"
            self._tally.note(Notice(_about(file, changes_line(attachment)), level))
        files = [*self.shared, attachment]
        if self.dry_run:
            await chat.dry_run([*files, *self._question.texts])
            used = context_used(chat.conversation, chat.conversation.tip, chat.route)
            self.input_tokens.append(used.tokens)
            self._is_first_alone = False
        else:
            await self._question.ask(chat, files)

    def _finish(self, file: MatchedFile, report: Json) -> None:
        self.on_line({"file": file.name, **report})
        if report["error"]:
            self._tally.failed += 1
            self._tally.note(Notice(_about(file, report["error"]), "error"))
        else:
            self._tally.answered += 1
            self._pace.answered()

    def _put_back(self, file: MatchedFile, requeues: int, problem: Problem) -> bool:
        """False if retries are off, or the server asks for a longer wait than we give."""
        self._slow_down(time.monotonic() + (self._last_wait or 0) * _REQUEUE_WAIT_FACTOR)
        if self._last_wait is None or problem.seconds or requeues == _REQUEUES:
            return False
        self._queue.appendleft((file, requeues + 1))
        return True

    def _slow_down(self, until: float) -> None:
        self._pace.refused(until)
        message = phrase(
            "The server limits the rate. Slowing down to {jobs} at a time, for now.",
            jobs=self._pace.jobs,
        )
        self._tally.note(Notice(message))

    def _hear(self, event: Event) -> None:
        match event:
            case Grew():
                self._is_first_alone = False
            case Ended(turn):
                self._tally.spend(turn)
                if turn.usage or turn.cost:
                    self._is_first_alone = False
                    self.on_paid(turn)
                if rerouted := reroute_notice(turn):
                    self._tally.note(Notice(rerouted, "warning"))
            case Retrying(problem, until=until) if is_rate_limit(problem):
                self._last_wait = max(until - time.monotonic(), 0)
                self._slow_down(until)
            case Retrying(problem):
                cause = explain(problem, "shell", advises=False)
                self._tally.note(Notice(phrase("{cause} Trying again.", cause=cause)))
            case _:
                notice = worded(event, "shell")
                if isinstance(notice, Notice):
                    self._tally.note(notice)


def _about(file: MatchedFile, text: str) -> str:
    if text.startswith(f"{file.name} "):
        return text
    return phrase("{label}: {text}", label=one_line(file.name, 255), text=text)


def _is_hopeless(problem: Problem | None) -> bool:
    """Whether the next file would most likely fail in the same way."""
    if not problem:
        return False
    is_account = problem.cause in ("key", "balance", "plan")
    is_address = problem.reason in ("unreachable", "certificate", "not_found", "not_an_api")
    return is_account or is_address or is_rate_limit(problem)
