"""Lets a reader, which runs in a thread, reach the speech server through the event loop."""

import asyncio
from concurrent.futures import wait

from msgspec.structs import replace

from minichat.chat.workspace import Workspace
from minichat.config.route import Route
from minichat.config.speech import SpeechServer, speech_key, speech_server
from minichat.core.errors import ProblemError
from minichat.core.language import phrase
from minichat.core.problems import Culprit, Problem, Reason
from minichat.media.reading import Target, Transcriber
from minichat.media.work import Work

_CHECK_SECONDS = 0.05
_REASONS: dict[Reason | None, Reason] = {"not_srt": "not_srt", "silent": "slow_transcription"}


def with_transcriber(
    target: Target, workspace: Workspace, route: Route, dry_run: bool = False
) -> Target:
    """For the files that the user attaches, and no others. Call it on the event loop."""
    target = replace(target, speech=route.params.speech)
    server = speech_server(workspace.settings, route)
    if not server:
        return target
    loop = asyncio.get_running_loop()

    def send(name: str, wav: bytes, work: Work) -> str:
        request = _request(workspace, route, server, name, wav, work)
        future = asyncio.run_coroutine_threadsafe(request, loop)
        try:
            while not wait([future], _CHECK_SECONDS).done:
                work.check()
            return future.result()
        finally:
            future.cancel()

    transcriber = Transcriber(server.name, workspace.transcripts, None if dry_run else send)
    return replace(target, transcriber=transcriber)


async def _request(
    workspace: Workspace, chat: Route, server: SpeechServer, name: str, wav: bytes, work: Work
) -> str:
    from minichat.wire.errors import WireError, retry_wait
    from minichat.wire.speech import transcribe

    key = await asyncio.to_thread(speech_key, workspace.settings, chat, server)
    retries, attempts = workspace.settings.preferences.retries, 0
    while True:
        attempts += 1
        try:
            return await transcribe(workspace.client, server, key, wav)
        except WireError as error:
            try:
                seconds = retry_wait(error, key, attempts, retries)
            except WireError as final:
                raise ProblemError(_about(final.problem, server, name)) from None
        work.report(
            phrase(
                "Transcribing {name}: retry {attempts} of {retries}",
                name=name,
                attempts=attempts,
                retries=retries,
            )
        )
        await asyncio.sleep(seconds)


def _about(problem: Problem, server: SpeechServer, name: str) -> Problem:
    """The advice for a failed reply, such as /retry, would be wrong here."""
    reason = _REASONS.get(problem.reason, "not_transcribed")
    return replace(problem, reason=reason, host=server.route.host, items=(Culprit(name),))
