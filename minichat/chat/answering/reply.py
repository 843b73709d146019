"""One assistant turn, from request to stored result, whatever goes wrong on the way."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from minichat.chat.answering.budget import Budget
from minichat.chat.answering.live import Live
from minichat.chat.answering.refused_media import blame_media
from minichat.chat.record import Record
from minichat.config.credentials import Key
from minichat.config.route import Route
from minichat.core.errors import MinichatError, ProblemError
from minichat.core.events import Ended, Progress, Retrying, Started
from minichat.core.problems import Problem
from minichat.core.searches import is_query
from minichat.core.stored_phrases import keep
from minichat.core.turns import Exchange, Status, Turn
from minichat.wire.errors import WireError, retry_wait
from minichat.wire.request import CODECS, Request
from minichat.wire.stream import ReplyReader

STOPPED = Problem("stopped")


class Reply:
    """Owns one request with its retries, and the turn that it becomes."""

    def __init__(
        self, record: Record, route: Route, turn: Turn, if_paused: Problem | None = None
    ) -> None:
        """`if_paused` is the problem to end with if the server pauses, and no round is left."""
        self._if_paused = if_paused
        self._record = record
        self._route = route
        self._workspace = record.workspace
        self._conversation = record.conversation
        self._budget = Budget(record)
        self._request: Request | None = None
        self._reader = ReplyReader(CODECS[route.protocol])
        self._attempts = 0
        self._if_stopped = STOPPED
        self.turn = replace(turn, status="streaming", origin=route.origin)
        self.live = Live(self._with_params(), record)

    @property
    def events(self) -> Sequence[str]:
        return self._reader.events

    async def run(self) -> Turn:
        self.turn = self._with_params()
        self._record.add(self.turn)
        self._record.emit(Started(self.turn))
        problem: Problem | None = Problem("stopped", reason="internal_error")
        try:
            await self._ask()
            problem = None
        except asyncio.CancelledError:
            problem = self._if_stopped
            if self._reader.turn.finish:
                problem = None  # the stop came after the last word
            raise
        except WireError as error:
            branch = self._conversation.branch(self.turn.parent)
            left_out = self._conversation.left_out
            problem = blame_media(error, branch, left_out, self._route.family.vision)
        except ProblemError as error:
            problem = error.problem
        except MinichatError as error:
            problem = Problem("request", str(error), phrase=keep(error.args[0]))
        finally:
            self._end(problem)
        return self.turn

    async def _ask(self) -> None:
        settings = self._workspace.settings
        if self._route.provider.key_command:  # a password manager may take its time
            key = await asyncio.to_thread(settings.key, self._route)
        else:
            key = settings.key(self._route)
        uploaded_again = False
        while True:
            try:
                return await self._attempt(key, upload_again=uploaded_again)
            except WireError as error:
                if self._reader.turn.has_output:
                    raise
                if not uploaded_again and self._lost_upload(error):
                    uploaded_again = True
                    self._request = None
                else:
                    await self._wait_to_retry(error, key)

    async def _attempt(self, key: Key, *, upload_again: bool) -> None:
        self._attempts += 1
        if not self._request:
            self._request = await self._budget.fit(
                self.turn.parent, self._route, key, upload_again=upload_again
            )
        self._reader = ReplyReader(self._request.codec)
        client = self._workspace.client
        client.pool(self._route)  # so that setting up doesn't count as waiting for the model
        self.live.follow(self._reader.turn)
        try:
            # There is no time limit. `_stop_loop` sets one to end the request from a callback.
            async with asyncio.timeout(None) as deadline:
                self.live.on_loop = partial(self._stop_loop, deadline)
                await client.reply(self._request, key, self._reader, self.live.on_data)
        except TimeoutError:
            raise ProblemError(Problem("loop")) from None
        finally:
            self.live.on_loop = None

    def _stop_loop(self, deadline: asyncio.Timeout) -> None:
        """A model that has ended by itself meant to repeat, and its usage is still to come."""
        if not (self._reader.turn.finish or self._reader.ended or deadline.expired()):
            deadline.reschedule(0)

    def _lost_upload(self, error: WireError) -> bool:
        uploaded = self._request and self._request.recipe.uploads
        return bool(uploaded) and error.about_file

    async def _wait_to_retry(self, error: WireError, key: Key) -> None:
        retries = self._workspace.settings.preferences.retries
        wait = retry_wait(error, key, self._attempts, retries)
        until = time.monotonic() + wait
        self._record.emit(Retrying(error.problem, self._attempts, retries, until))
        self._if_stopped = Problem("stopped", reason="during_retries", earlier=error.problem)
        try:
            await asyncio.sleep(wait)
            self._if_stopped = STOPPED
        finally:
            self._record.emit(Progress())

    def _with_params(self) -> Turn:
        """The turn with the parameters that are really sent."""
        route = self._request.route if self._request else self._route
        return replace(self.turn, params=route.params.without_host())

    def _end(self, problem: Problem | None) -> None:
        reader = self._reader
        request = self._request
        reader.close()
        self.live.end()
        usage = reader.turn.usage
        parts = reader.turn.parts()
        cost = reader.turn.cost
        if cost is None and usage:
            cost = self._route.cost(usage, reader.model, sum(map(is_query, parts)))
        turn = replace(
            self._with_params(),
            parts=parts,
            usage=usage,
            cost=cost,
            timing=self.live.timing,
            model=reader.model,
            paused=reader.turn.paused and bool(parts),
        )
        if request:
            exchange = Exchange(
                recipe=request.recipe,
                checksum=request.body.checksum(),
                http_status=reader.http_status,
                request_id=reader.reply_id,
                attempts=self._attempts,
            )
            turn = replace(turn, exchange=exchange)
        if self.live.looped and reader.turn.finish == "truncated":
            problem = Problem("loop")  # a larger cap would not help, so don't offer one
        status, problem = _final_status(turn, reader.turn.finish, problem)
        if status == "complete" and turn.paused and not turn.calls and self._if_paused:
            status, problem = "truncated", self._if_paused
        self.turn = replace(turn, status=status, problem=problem)
        self._record.add(self.turn)
        self._record.emit(Ended(self.turn))


def _final_status(
    turn: Turn, finish: Status | None, problem: Problem | None
) -> tuple[Status, Problem | None]:
    if problem:
        if problem.cause == "output_filter":
            return "filtered", problem
        if problem.cause in ("stopped", "loop") or (problem.cause == "network" and turn.parts):
            return "interrupted", problem
        return "failed", problem
    match finish:
        case "truncated" if turn.reasoning and not turn.text.strip():
            return finish, Problem("cap", reason="all_thinking")
        case "truncated":
            return finish, Problem("cap")
        case "filtered":
            return finish, Problem("output_filter")
        case "complete" if not (turn.text.strip() or turn.calls or turn.paused):
            return "failed", Problem("empty")
        case "complete":
            return finish, None
    return "interrupted", Problem("network")
