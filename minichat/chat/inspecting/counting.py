"""The server's own count of the next request, where it offers one."""

import asyncio
from contextlib import suppress

from minichat.chat.answering.budget import Budget
from minichat.chat.chat import Chat
from minichat.core.errors import MinichatError


async def count_on_server(chat: Chat) -> int | None:
    workspace, route = chat.workspace, chat.route
    if chat.conversation.tip and route.protocol in route.provider.count_paths:
        with suppress(MinichatError):  # the estimate stands
            key = await asyncio.to_thread(workspace.settings.key, route)
            budget = Budget(workspace, chat.conversation, chat.saver)
            request = await budget.fit(chat.conversation.tip, route, key, send=False)
            return await workspace.client.count_tokens(request, key)
    return None
