"""Testing a key with a tiny request, which is neither retried nor saved."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from minichat.chat.workspace import Workspace
from minichat.config.credentials import Key
from minichat.config.route import Route
from minichat.core.params import Params
from minichat.core.parts import Text
from minichat.core.problems import Problem
from minichat.core.turns import Recipe, Timing, Turn
from minichat.store.blobs import Blobs
from minichat.wire.errors import WireError
from minichat.wire.request import Request
from minichat.wire.stream import ReplyReader

PATIENCE = 90.0  # seconds
SMALLEST_CAP = 16
_CAP = 1024


async def test_account(workspace: Workspace, params: Params, key: Key) -> None:
    """Raises unless the key, the address and the model work together."""
    prompt = Turn("user", (Text("Say OK."),))
    await Trial(workspace, params, key).ask([prompt], max_tokens=SMALLEST_CAP)


class Trial:
    """Cheap requests with a key that need not be saved yet. `doctor --live` sends them too."""

    def __init__(self, workspace: Workspace, params: Params, key: Key) -> None:
        self._client = workspace.client
        self._key = key
        self.blobs = Blobs(workspace.settings.home.attachments, save=False)
        if workspace.settings.route(params).family.known:
            params = replace(params, effort="low", thinking=True)
        params = replace(params, system="", web=False, max_tokens=_CAP)
        self.route = workspace.settings.route(params)
        self.route.require_complete()
        self.event_count = 0  # of the last reply

    async def ask(
        self, branch: Sequence[Turn], route: Route | None = None, **changes: object
    ) -> Turn:
        """The reply to a branch, with `changes` to the parameters."""
        route = route or self.route
        route = replace(route, params=replace(route.params, **changes))
        request = Request(branch, route, Recipe(), self.blobs)
        reader = ReplyReader(request.codec)
        clock = asyncio.get_running_loop().time
        began = clock()
        try:
            async with asyncio.timeout(PATIENCE):
                await self._client.reply(request, self._key, reader, lambda size, throttle: None)
        except TimeoutError:
            silence = Problem("network", reason="no_answer", host=route.host, seconds=PATIENCE)
            raise WireError(silence) from None
        reader.close()
        if reader.turn.finish == "filtered":
            raise WireError(Problem("output_filter"))
        self.event_count = len(reader.events)
        return Turn(
            "assistant",
            reader.turn.parts(),
            status=reader.turn.finish or "interrupted",
            origin=route.origin,
            params=route.params,
            usage=reader.turn.usage,
            timing=Timing(total=clock() - began),
        )
