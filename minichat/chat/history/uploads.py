"""Deleting at the provider the videos that deleted chats had uploaded."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress

from minichat.config.credentials import Key
from minichat.config.route import Route
from minichat.config.settings import Settings
from minichat.core.errors import MinichatError
from minichat.core.language import phrase
from minichat.core.params import Params
from minichat.store.erasing import Erased
from minichat.wire.client import Client

_WAIT_SECONDS = 10  # for all of them together


async def delete_uploads(settings: Settings, client: Client, erased: Erased) -> int:
    """Returns how many are left at a provider. No failure is raised: the chats are gone anyway."""
    left = set(erased.uploads)
    with suppress(TimeoutError):
        accounts = await asyncio.to_thread(_accounts, settings, erased)
        async with asyncio.timeout(_WAIT_SECONDS):
            for upload in erased.uploads:
                if upload.account in accounts:
                    with suppress(MinichatError):
                        await client.delete_upload(*accounts[upload.account], upload.file_id)
                        left.remove(upload)
    return len(left)


def left_behind(count: int) -> str:
    return phrase(
        "Uploaded videos that could not be deleted at the provider: {count:,}. "
        "It is said to drop them a week after the upload.",
        count=count,
    )


def _accounts(settings: Settings, erased: Erased) -> dict[str, tuple[Route, Key]]:
    """An upload's account names its host and its key, so a key goes only where it has been."""
    wanted = {upload.account for upload in erased.uploads}
    found = {}
    for route in _routes(settings, erased):
        with suppress(MinichatError):
            key = settings.key(route, run_command=False)
            host = settings.key_hosts.account(route.base, "")
            if key.source == "key_command" and any(name.startswith(host) for name in wanted):
                key = settings.key(route)
            found[settings.key_hosts.account(route.base, key.value)] = route, key
    return {account: found[account] for account in wanted & found.keys()}


def _routes(settings: Settings, erased: Erased) -> Iterator[Route]:
    """Those of the chats, and every provider's usual one, since a chat may have moved on."""
    usual = (settings.with_account(Params(provider=name)) for name in settings.providers)
    for params in (*usual, settings.params({}), *erased.params):
        with suppress(MinichatError):
            route = settings.route(params)
            if route.provider.delete_path:
                yield route
