"""The server's own count of the next request, where it offers one."""

import asyncio
from contextlib import suppress

from minichat.chat.answering.budget import Budget
from minichat.chat.chat import Chat
from minichat.core.errors import MinichatError


async def count_on_server(chat: Chat) -> int | None:
    workspace, route = chat.workspace, chat.route
    tip = chat.conversation.tip
    if tip and route.provider.count_paths:
        with suppress(MinichatError):  # the estimate stands
            key = await asyncio.to_thread(workspace.settings.key, route)
            budget = Budget(chat.record)
            return await budget.count(tip, await budget.fit(tip, route, key, send=False), key)
    return None
