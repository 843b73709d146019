"""Speech to text. MiniMax and OpenAI-compatible servers take the same form, and answer in SRT."""

import io

from minichat.config.credentials import Key
from minichat.config.speech import SpeechServer
from minichat.core.problems import Problem
from minichat.wire.client import Client
from minichat.wire.errors import WireError, error_in
from minichat.wire.loose import as_object, loads


async def transcribe(client: Client, server: SpeechServer, key: Key, wav: bytes) -> str:
    """An SRT document, which is empty if nothing is said."""
    # Closing it frees the sound at once. httpx keeps a request until the next garbage collection.
    with io.BytesIO(wav) as file:
        form = {
            "data": {"model": server.model, "response_format": "srt"},
            "files": {"file": ("sound.wav", file, "audio/wav")},  # the user's name stays here
        }
        text = await client.text(server.route, key, server.route.url(server.path), form)
    error = error_in(as_object(loads(text)))
    if error:
        raise error
    text = text.strip()
    if text and not (text[0].isdigit() and "-->" in text[:80]):
        raise WireError(Problem("request", reason="not_srt"))
    return text
