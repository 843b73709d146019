"""Tiny requests that show what a provider really does. None is retried, and nothing is saved."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Sequence
from functools import partial
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from minichat.chat.workspace import Workspace
from minichat.config.catalog import ReasoningField
from minichat.config.credentials import Key
from minichat.config.route import Route
from minichat.core.params import Params, Protocol
from minichat.core.parts import Part, Reasoning, Text
from minichat.core.problems import Problem
from minichat.core.text import one_line, short_time
from minichat.core.tokens import estimate_tokens
from minichat.core.turns import Recipe, Timing, Turn
from minichat.media import describe
from minichat.store.blobs import Blobs
from minichat.wire.errors import WireError
from minichat.wire.request import Request
from minichat.wire.stream import ReplyReader
from minichat.wording.problems import explain

PATIENCE = 90.0
_SMALLEST_CAP, _CAP = 16, 1024
_VIDEO_TOLERANCE = 0.25  # labels and timestamps add to so short a clip
_QUESTION, _FOLLOW_UP = "What is 17 + 25? Give only the number.", "Add 1. Give only the number."
_THOUGHT = "Seventeen and twenty-five: the tens give thirty, and the ones give twelve. " * 8


class Finding(Struct, frozen=True):
    protocol: Protocol
    check: str
    result: Literal["ok", "unclear", "FAILED", "skipped"]
    detail: str


_Verdict = tuple[bool, str]  # whether it was confirmed, and in what words


async def test_account(workspace: Workspace, params: Params, key: Key) -> None:
    """Raises unless the key, the address and the model work together."""
    await _Probe(workspace, params, key).ask([_user(Text("Say OK."))], max_tokens=_SMALLEST_CAP)


async def survey(workspace: Workspace, params: Params, key: Key) -> AsyncIterator[Finding]:
    """Every check on every protocol. It ends early where the key or the balance is at fault."""
    for protocol in workspace.settings.route(params).provider.paths:
        probe = _Probe(workspace, replace(params, protocol=protocol), key)
        checks = {
            "plain reply": probe.plain,
            "streaming": probe.streaming,
            "replayed reasoning": probe.replay,
            "image": probe.image,
        }
        if workspace.settings.route(params).family.sight:
            checks["converted clip"] = partial(probe.video, split=False)
            checks["split video"] = partial(probe.video, split=True)
        if protocol == "responses":
            checks["reasoning field"] = probe.reasoning_field
        for number, (name, check) in enumerate(checks.items()):
            # A server may offer only whole replies or only streams, so both are always tried.
            if number >= 2 and not probe.answer:
                yield Finding(protocol, name, "skipped", "It needs a first reply.")
                continue
            finding, hopeless = await _attempt(protocol, name, check())
            yield finding
            if hopeless:
                return


async def _attempt(
    protocol: Protocol, name: str, check: Awaitable[_Verdict]
) -> tuple[Finding, bool]:
    try:
        confirmed, detail = await check
    except WireError as error:
        return Finding(protocol, name, "FAILED", explain(error, "shell")), error.cause in (
            "key",
            "balance",
        )
    return Finding(protocol, name, "ok" if confirmed else "unclear", detail), False


class _Probe:
    def __init__(self, workspace: Workspace, params: Params, key: Key) -> None:
        self._client, self._key = workspace.client, key
        self._blobs = Blobs(workspace.settings.home.attachments, save=False)
        if workspace.settings.route(params).family.known:
            params = replace(params, effort="low", thinking=True)
        self._route = workspace.settings.route(
            replace(params, system="", web=False, max_tokens=_CAP)
        )
        self._route.require_complete()
        self._events = 0
        self.answer: Turn | None = None  # to the first question

    async def ask(
        self, branch: Sequence[Turn], route: Route | None = None, **changes: object
    ) -> Turn:
        route = route or self._route
        route = replace(route, params=replace(route.params, **changes))
        request = Request(branch, route, Recipe(), self._blobs)
        reader, clock = ReplyReader(request.codec), asyncio.get_running_loop().time
        began = clock()
        try:
            async with asyncio.timeout(PATIENCE):
                await self._client.reply(request, self._key, reader, lambda size: None)
        except TimeoutError:
            silence = Problem("network", reason="no_answer", host=route.host, seconds=PATIENCE)
            raise WireError(silence) from None
        reader.close()
        if reader.turn.finish == "filtered":
            raise WireError(Problem("output_filter"))
        self._events = len(reader.events)
        return Turn(
            "assistant",
            reader.turn.parts(),
            status=reader.turn.finish or "interrupted",
            origin=route.origin,
            params=route.params,
            usage=reader.turn.usage,
            timing=Timing(total=clock() - began),
        )

    async def plain(self) -> _Verdict:
        self.answer = await self.ask([_user(Text(_QUESTION))], stream=False)
        return _answered(self.answer, short_time(self.answer.timing.total))

    async def streaming(self) -> _Verdict:
        self.answer = await self.ask([_user(Text(_QUESTION))], stream=True)
        if self._events < 2:
            return False, "The reply came in one piece."
        usage = "with usage" if self.answer.usage else "no usage"
        took = short_time(self.answer.timing.total)
        return _answered(self.answer, f"{self._events} events in {took}, {usage}")

    async def replay(self) -> _Verdict:
        assert self.answer and self.answer.params
        history = [_user(Text(_QUESTION)), self.answer, _user(Text(_FOLLOW_UP))]
        second = await self.ask(history, stream=self.answer.params.stream)
        if not (self.answer.reasoning and self.answer.text.strip()):
            return False, "The second turn was accepted, but the first had no reasoning to replay."
        signed = "with its signature" if self.answer.signed else "unsigned"
        return _answered(second, f"accepted, {signed}")

    async def image(self) -> _Verdict:
        from minichat.chat.providers.probe_media import red_square

        square = red_square(self._route.family.sight, self._blobs)
        question = Text("What colour is this image? Give one English word.")
        answer = await self.ask([_user(square, question)])
        if re.search(r"\bred\b", answer.text, re.IGNORECASE):
            return True, "The model saw a red square."
        return False, f"Accepted, but the answer is not red: “{one_line(answer.text, 24)}”"

    async def video(self, split: bool) -> _Verdict:
        """The count is what the same question costs with the video, less what it costs without."""
        from minichat.chat.providers.probe_media import TURNS_BLUE_AT, red_then_blue

        sight = self._route.family.sight
        assert sight
        clip = red_then_blue(sight, self._blobs, split)
        question = Text("At which second of the file does it turn blue? Give only the number.")
        answer = await self.ask([_user(clip, question)])
        bare = await self.ask([_user(question)], max_tokens=_SMALLEST_CAP)
        seconds = re.findall(r"\d+", answer.text)
        saw = any(abs(int(second) - TURNS_BLUE_AT) <= 1 for second in seconds[:2])
        words = "it kept the file's time" if saw else f"it answered “{one_line(answer.text, 24)}”"
        if not (answer.usage and bare.usage):
            return False, f"Accepted, and {words}. The server reports no usage."
        counted = answer.usage.input - bare.usage.input
        estimate = describe.estimate_tokens(clip, sight)
        close = abs(counted - estimate) <= estimate * _VIDEO_TOLERANCE
        return saw and close, f"{counted:,} tokens against our estimate of {estimate:,}; {words}"

    async def reasoning_field(self) -> _Verdict:
        """The same history three times: the input count shows which field the server reads."""
        without = await self._input_tokens("content", "")
        if not without:
            return False, "The server reports no usage, so it can't be told."
        fields: tuple[ReasoningField, ...] = ("content", "summary")
        counted, words = [], []
        for field in fields:
            try:
                more = await self._input_tokens(field, _THOUGHT) - without
            except WireError as error:
                if error.cause != "request":
                    raise
                words.append(f"{field} refused")
                continue
            words.append(f"{field} {more:+} tokens")
            if more > estimate_tokens(_THOUGHT) // 3:
                counted.append(field)
        which = " and ".join(counted) or "neither"
        return bool(counted), f"counts {which} ({', '.join(words)})"

    async def _input_tokens(self, field: ReasoningField, thought: str) -> int:
        route = replace(
            self._route, provider=replace(self._route.provider, responses_reasoning=field)
        )
        earlier = Turn("assistant", (Reasoning(thought), Text("42")))
        history = [_user(Text(_QUESTION)), earlier, _user(Text(_FOLLOW_UP))]
        usage = (await self.ask(history, route, max_tokens=_SMALLEST_CAP)).usage
        return usage.input if usage else 0


def _user(*parts: Part) -> Turn:
    return Turn("user", parts)


def _answered(turn: Turn, detail: str) -> _Verdict:
    if turn.status == "complete" and turn.text.strip():
        return True, detail
    return False, f"Accepted, but the answer was {turn.status if turn.text.strip() else 'empty'}."
