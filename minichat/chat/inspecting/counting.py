"""The server's own count of the next request, where it offers one."""

import asyncio
from contextlib import suppress

from minichat.chat.chat import Chat
from minichat.core.errors import MinichatError


async def count_on_server(chat: Chat) -> int | None:
    route = chat.route
    tip = chat.conversation.tip
    if tip and route.provider.count_paths:
        with suppress(MinichatError):  # the estimate stands
            key = await asyncio.to_thread(chat.workspace.settings.key, route)
            request = await chat.budget.fit(tip, route, key, send=False)
            return await chat.budget.count(tip, request, key)
    return None
