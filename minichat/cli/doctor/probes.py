"""`doctor --live`: tiny requests that show what a provider really does."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from minichat.accounts.key_test import SMALLEST_CAP, Trial
from minichat.attach import describe
from minichat.chat.workspace import Workspace
from minichat.config.credentials import Key
from minichat.config.providers_and_models import ReasoningField
from minichat.core.language import joined, phrase
from minichat.core.params import Params, Protocol
from minichat.core.parts import Part, Reasoning, Text
from minichat.core.text import one_line, short_time
from minichat.core.tokens import estimate_tokens
from minichat.core.turns import Turn
from minichat.wire.errors import WireError
from minichat.wording.problems import explain

_VIDEO_TOLERANCE = 0.25  # labels and timestamps add to so short a clip
_QUESTION = "What is 17 + 25? Give only the number."
_FOLLOW_UP = "Add 1. Give only the number."
_THOUGHT = "Seventeen and twenty-five: the tens give thirty, and the ones give twelve. " * 8


class Finding(Struct, frozen=True):
    protocol: Protocol
    check: str
    result: Literal["ok", "unclear", "FAILED", "skipped"]
    detail: str


_Verdict = tuple[bool, str]  # whether it was confirmed, and in what words


async def survey(workspace: Workspace, params: Params, key: Key) -> AsyncIterator[Finding]:
    """Every check on every protocol. It ends early where the key or the balance is at fault."""
    for protocol in workspace.settings.route(params).provider.paths:
        probe = _Probe(workspace, replace(params, protocol=protocol), key)
        checks: dict[str, Callable[[], Awaitable[_Verdict]]] = {
            phrase("plain reply"): probe.plain,
            phrase("streaming"): probe.streaming,
            phrase("replayed reasoning"): probe.replay,
            phrase("image"): probe.image,
        }
        if workspace.settings.route(params).family.vision:
            checks[phrase("converted clip")] = partial(probe.video, split=False)
            checks[phrase("split video")] = partial(probe.video, split=True)
        if protocol == "responses":
            checks[phrase("reasoning field")] = probe.reasoning_field
        for number, (name, check) in enumerate(checks.items()):
            # A server may offer only whole replies or only streams, so both are always tried.
            if number >= 2 and not probe.answer:
                yield Finding(protocol, name, "skipped", phrase("It needs a first reply."))
                continue
            try:
                confirmed, detail = await check()
            except WireError as error:
                yield Finding(protocol, name, "FAILED", explain(error, "shell"))
                if error.cause in ("key", "balance"):
                    return
            else:
                yield Finding(protocol, name, "ok" if confirmed else "unclear", detail)


class _Probe:
    """The checks of one protocol."""

    def __init__(self, workspace: Workspace, params: Params, key: Key) -> None:
        self._trial = Trial(workspace, params, key)
        self._route = self._trial.route
        self.answer: Turn | None = None  # to the first question

    async def plain(self) -> _Verdict:
        self.answer = await self._trial.ask([_user(Text(_QUESTION))], stream=False)
        return _answered(self.answer, short_time(self.answer.timing.total))

    async def streaming(self) -> _Verdict:
        self.answer = await self._trial.ask([_user(Text(_QUESTION))], stream=True)
        if self._trial.event_count < 2:
            return False, phrase("The reply came in one piece.")
        usage = phrase("with usage") if self.answer.usage else phrase("no usage")
        took = short_time(self.answer.timing.total)
        return _answered(
            self.answer,
            phrase(
                "{count} events in {took}, {usage}",
                count=self._trial.event_count,
                took=took,
                usage=usage,
            ),
        )

    async def replay(self) -> _Verdict:
        assert self.answer and self.answer.params
        history = [_user(Text(_QUESTION)), self.answer, _user(Text(_FOLLOW_UP))]
        second = await self._trial.ask(history, stream=self.answer.params.stream)
        if not (self.answer.reasoning and self.answer.text.strip()):
            return False, phrase(
                "The second turn was accepted, but the first had no reasoning to replay."
            )
        signed = phrase("with its signature") if self.answer.signed else phrase("unsigned")
        return _answered(second, phrase("accepted, {signed}", signed=signed))

    async def image(self) -> _Verdict:
        from minichat.cli.doctor.probe_media import red_square

        square = red_square(self._route.family.vision, self._trial.blobs)
        question = Text("What colour is this image? Give one English word.")
        answer = await self._trial.ask([_user(square, question)])
        if re.search(r"\bred\b", answer.text, re.IGNORECASE):
            return True, phrase("The model saw a red square.")
        return False, phrase(
            "Accepted, but the answer is not red: “{answer}”", answer=one_line(answer.text, 24)
        )

    async def video(self, *, split: bool) -> _Verdict:
        """The count is what the same question costs with the video, less what it costs without."""
        from minichat.cli.doctor.probe_media import TURNS_BLUE_AT, red_then_blue

        vision = self._route.family.vision
        assert vision
        clip = red_then_blue(vision, self._trial.blobs, split=split)
        question = Text("At which second of the file does it turn blue? Give only the number.")
        answer = await self._trial.ask([_user(clip, question)])
        bare = await self._trial.ask([_user(question)], max_tokens=SMALLEST_CAP)
        seconds = re.findall(r"\d+", answer.text)
        saw = any(abs(int(second) - TURNS_BLUE_AT) <= 1 for second in seconds[:2])
        said = one_line(answer.text, 24)
        if saw:
            words = phrase("it kept the file's time")
        else:
            words = phrase("it answered “{said}”", said=said)
        if not (answer.usage and bare.usage):
            return False, phrase("Accepted, and {words}. The server reports no usage.", words=words)
        counted = answer.usage.input - bare.usage.input
        estimate = describe.estimate_tokens(clip, vision)
        close = abs(counted - estimate) <= estimate * _VIDEO_TOLERANCE
        return saw and close, phrase(
            "{counted:,} tokens against our estimate of {estimate:,}; {words}",
            counted=counted,
            estimate=estimate,
            words=words,
        )

    async def reasoning_field(self) -> _Verdict:
        """The same history three times: the input count shows which field the server reads."""
        without = await self._input_tokens("content", "")
        if not without:
            return False, phrase("The server reports no usage, so it can't be told.")
        fields: tuple[ReasoningField, ...] = ("content", "summary")
        counted = []
        words = []
        for field in fields:
            try:
                more = await self._input_tokens(field, _THOUGHT) - without
            except WireError as error:
                if error.cause != "request":
                    raise
                words.append(phrase("{field} refused", field=field))
                continue
            words.append(phrase("{field} {more:+} tokens", field=field, more=more))
            if more > estimate_tokens(_THOUGHT) // 3:
                counted.append(field)
        found = joined(", ", words)
        if not counted:
            return False, phrase("counts neither ({found})", found=found)
        if len(counted) == len(fields):
            return True, phrase("counts content and summary ({found})", found=found)
        return True, phrase("counts {field} ({found})", field=counted[0], found=found)

    async def _input_tokens(self, field: ReasoningField, thought: str) -> int:
        route = replace(
            self._route, provider=replace(self._route.provider, responses_reasoning=field)
        )
        earlier = Turn("assistant", (Reasoning(thought), Text("42")), origin=route.origin)
        history = [_user(Text(_QUESTION)), earlier, _user(Text(_FOLLOW_UP))]
        usage = (await self._trial.ask(history, route, max_tokens=SMALLEST_CAP)).usage
        return usage.input if usage else 0


def _user(*parts: Part) -> Turn:
    return Turn("user", parts)


def _answered(turn: Turn, detail: str) -> _Verdict:
    if not turn.text.strip():
        return False, phrase("Accepted, but the answer was empty.")
    if turn.status != "complete":
        return False, phrase("Accepted, but the answer was {status}.", status=turn.status)
    return True, detail
