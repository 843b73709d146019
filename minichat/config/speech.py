"""Which server transcribes sound, and with which key."""

import os

from msgspec import Struct
from msgspec.structs import replace

from minichat.config.addresses import choices_in, clean_base, is_own_host
from minichat.config.credentials import ANY_PROVIDER, Key, keep_query_secret, same_host
from minichat.config.providers_and_models import CUSTOM, PROVIDERS
from minichat.config.route import Route, is_loopback, plan
from minichat.config.settings import Settings
from minichat.core.errors import UsageError
from minichat.core.params import Params

# OpenAI's, which other servers copy.
_PATH = "/audio/transcriptions"
_MODEL = "whisper-1"


class SpeechServer(Struct, frozen=True):
    route: Route  # the chat's own, or one that leads to the server in [transcription]
    path: str
    model: str

    @property
    def name(self) -> str:
        """The same for as long as it would give the same words."""
        return f"{self.route.host} {self.model}"


def speech_server(settings: Settings, chat: Route) -> SpeechServer | None:
    """The one in [transcription], or else the chat's provider if it can. Never a third host."""
    entry = settings.preferences.transcription
    if not entry:
        provider = chat.provider
        if not provider.speech_path:
            return None
        return SpeechServer(chat, provider.speech_path, provider.speech_model)
    known = PROVIDERS.get(choices_in(entry.base_url, PROVIDERS).get("provider", ""))
    row = known if known and known.speech_path else CUSTOM
    base = clean_base(entry.base_url, row).replace(_PATH, "")
    keep_query_secret(base)
    # A row of its own, so that no provider's headers come along. `speech_key` minds plain HTTP.
    provider = replace(CUSTOM, base=base, allow_http=True)
    route = plan(Params("transcription"), {"transcription": provider})
    model = entry.model.strip() or row.speech_model or _MODEL
    return SpeechServer(route, row.speech_path or _PATH, model)


def speech_key(settings: Settings, chat: Route, server: SpeechServer) -> Key:
    """It is about to be sent. This may run a `key_command`, so call it off the event loop."""
    entry = settings.preferences.transcription
    base = server.route.base
    if not entry:
        return settings.key(chat)
    variable = entry.key_variable.strip()
    if not variable:
        return Key()
    if not _may_have(settings, chat, base, variable):
        raise UsageError(
            "{variable} holds a chat provider's key, which doesn't go to {host}. "
            "Give that server a variable of its own as key_variable under [transcription].",
            variable=variable,
            host=server.route.host,
        )
    key = Key(os.environ.get(variable, ""), variable)
    if not key:
        raise UsageError(
            "No key for the speech server at {host}. "
            "Set {variable}, or remove key_variable under [transcription] if it needs none.",
            host=server.route.host,
            variable=variable,
        )
    if base.lower().startswith("http:") and not (is_loopback(base) or entry.allow_http):
        raise UsageError(
            "The key would go to {host} unencrypted. "
            "Use https, or set allow_http = true under [transcription] in config.toml.",
            host=server.route.host,
        )
    return key


def _may_have(settings: Settings, chat: Route, base: str, variable: str) -> bool:
    """A chat provider's key goes only to that provider, or where the chat sends it anyway."""
    owners = [row for row in settings.providers.values() if row.key_variable == variable]
    if any(same_host(row.base, base) or is_own_host(base, row) for row in owners):
        return True
    if not owners and variable != ANY_PROVIDER:
        return True
    return same_host(chat.base, base) and settings.key(chat).source == variable
