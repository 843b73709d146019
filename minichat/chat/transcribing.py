"""Lets a reader, which runs in a worker process, use the speech server through the chat."""

import asyncio
from typing import cast

from msgspec.structs import replace

from minichat.attach.target import SPEECH_PIECE_SECONDS, SpeechService, Target, Transcriber
from minichat.chat.record import Record
from minichat.config.route import Route
from minichat.config.speech import SpeechServer, speech_key, speech_server
from minichat.core.errors import ProblemError
from minichat.core.events import Progress
from minichat.core.language import phrase
from minichat.core.problems import Culprit, Problem, Reason
from minichat.core.work import Shared

_REASONS: dict[Reason | None, Reason] = {"not_srt": "not_srt", "silent": "slow_transcription"}


def with_transcriber(target: Target, record: Record, route: Route, *, dry_run: bool) -> Target:
    """For the files that the user attaches, and no others."""
    target = replace(target, speech=route.params.speech)
    server = speech_server(record.workspace.settings, route)
    if not server:
        return target
    # To the worker, the coroutine is a plain method.
    service = None if dry_run else cast(SpeechService, _SpeechClient(record, route, server))
    kept = record.workspace.transcripts
    transcriber = Transcriber(server.name, kept, service, SPEECH_PIECE_SECONDS)
    return replace(target, transcriber=transcriber)


class _SpeechClient(Shared):
    def __init__(self, record: Record, chat_route: Route, server: SpeechServer) -> None:
        self._record = record
        self._chat_route = chat_route
        self._server = server

    async def transcribe(self, name: str, wav: bytes) -> str:
        from minichat.wire.errors import WireError, retry_wait
        from minichat.wire.speech import transcribe

        workspace, server = self._record.workspace, self._server
        key = await asyncio.to_thread(speech_key, workspace.settings, self._chat_route, server)
        retries, attempts = workspace.settings.preferences.retries, 0
        while True:
            attempts += 1
            try:
                return await transcribe(workspace.client, server, key, wav)
            except WireError as error:
                try:
                    seconds = retry_wait(error, key, attempts, retries)
                except WireError as final:
                    raise ProblemError(self._about(final.problem, name)) from None
            label = phrase(
                "Transcribing {name}: retry {attempts} of {retries}",
                name=name,
                attempts=attempts,
                retries=retries,
            )
            self._record.emit(Progress(label))
            await asyncio.sleep(seconds)

    def _about(self, problem: Problem, name: str) -> Problem:
        """The advice for a failed reply, such as /retry, would be wrong here."""
        reason = _REASONS.get(problem.reason, "not_transcribed")
        return replace(problem, reason=reason, host=self._server.route.host, items=(Culprit(name),))
