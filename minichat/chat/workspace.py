"""What all the conversations of one process share. The slow parts load when first used."""

import asyncio
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from minichat.config.credentials import Key
from minichat.config.route import Route
from minichat.config.settings import Settings
from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.parts import Attachment
from minichat.core.text import well_formed
from minichat.store import erasing, history
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from minichat.store.transcripts import Transcripts
from minichat.system.workers import Workers

if TYPE_CHECKING:
    from minichat.files.index import FileIndex
    from minichat.tools.toolbox import ServerState, Toolbox
    from minichat.wire.client import Client

T = TypeVar("T")
_LISTING_SECONDS = 5


class OpenChat(Protocol):
    """What the workspace needs of a `Chat`, which it can't import."""

    conversation: Conversation

    async def rename(self, title: str) -> None: ...

    def mark(self, name: str, *, value: bool) -> None: ...

    def server_changed(self, server: "ServerState") -> None: ...


class Workspace:
    """Owns the settings, the database, the HTTP client and the tool servers. It emits no events."""

    def __init__(self, settings: Settings, *, save: bool = True, cwd: Path | None = None) -> None:
        self.settings = settings
        self.save = save
        self.cwd = cwd or Path.cwd()
        self.folder = well_formed(os.path.realpath(self.cwd))  # as the history files its chats
        settings.key_hosts.save = save
        self.database = Database(settings.home.database, save=save)
        self.blobs = Blobs(settings.home.attachments, save, self.database)
        self.transcripts = Transcripts(self.database)
        self.allowed_tools = set(settings.preferences.allow_tools)
        self.open_chats: list[OpenChat] = []
        # File ids by a video's hash and the account. None where an upload was refused.
        self.uploads: dict[tuple[str, str], str | None] = {}
        # The chips that each project's files last gave, and a lock for making them.
        self.project_chips: dict[str, list[Attachment]] = {}
        self.project_lock = asyncio.Lock()
        # One thread keeps writes in order, and keeps locks and slow disks away from the screen.
        self._writer = ThreadPoolExecutor(1, "store")
        self.workers = Workers()

    @cached_property
    def file_index(self) -> "FileIndex":
        from minichat.files.index import FileIndex

        return FileIndex(self.cwd)

    def stored(self, job: Callable[..., T], *arguments: Any) -> "asyncio.Future[T]":
        """Run a function of the database, after all earlier ones. It can't be cancelled."""
        future = self._writer.submit(job, self.database, *arguments)
        return asyncio.shield(asyncio.wrap_future(future))

    async def rename_chat(self, conversation_id: str, title: str) -> None:
        """Rename a stored chat, whether or not it is open."""
        for chat in self.open_chats:
            if chat.conversation.id == conversation_id:
                await chat.rename(title)
                return
        await self.stored(history.rename, conversation_id, title)

    async def mark_chats(self, ids: Sequence[str], name: str, *, value: bool) -> None:
        """Set `pinned` or `archived` on stored chats. Those that are open change with them."""
        await self.stored(history.mark, ids, {name: value})
        for chat in self.open_chats:
            if chat.conversation.id in ids:
                chat.mark(name, value=value)

    def require_saving(self) -> None:
        if not self.save:
            raise UsageError("The history can't be changed with --no-save. Start without it.")

    async def delete_chats(self, ids: Sequence[str]) -> erasing.Erased:
        """Delete stored chats for good, with their attachments. Close the open ones first."""
        self.require_saving()
        return await self.stored(erasing.delete, self.blobs, *ids)

    @cached_property
    def client(self) -> "Client":
        from minichat.wire.client import Client

        return Client(self.settings.preferences)

    async def served_models(self, route: Route, key: Key | None = None) -> list[str]:
        """The ids that the server lists, if it says quickly. Later routes know their windows."""
        from minichat.wire.errors import WireError

        if not (route.base and route.provider.models_path):
            return []
        try:
            if key is None:
                key = await asyncio.to_thread(self.settings.key, route)
            listed = await asyncio.wait_for(self.client.models(route, key), _LISTING_SECONDS)
        except WireError as error:
            if error.cause in ("network", "key"):
                return []  # it may tell next time
            listed = {}
        except UsageError:
            return []
        except TimeoutError:
            listed = {}
        self.settings.served[route.base] = listed
        return list(listed)

    async def with_served_window(self, route: Route) -> Route:
        """A self-hosted server may have a smaller window than its model. It is asked once."""
        provider = route.provider
        served = self.settings.served
        if not provider.open_ended or provider.window:
            return route
        if route.base not in served:
            await self.served_models(route)
        return route.within(served.get(route.base, {}).get(route.params.model))

    @cached_property
    def toolbox(self) -> "Toolbox":
        from minichat.tools.toolbox import Toolbox

        logs = self.settings.home.logs if self.save else None
        servers = self.settings.preferences.mcp
        return Toolbox(self.cwd, servers, logs, self._server_changed, self.workers)

    async def close(self) -> None:
        await self.workers.close()
        await self.stored(erasing.close, self.blobs)
        self._writer.shutdown()
        # A cached property is in `vars` only once it has been used.
        if "client" in vars(self):
            await self.client.close()
        if "toolbox" in vars(self):
            await self.toolbox.close()

    def _server_changed(self, server: "ServerState") -> None:
        for chat in self.open_chats:
            chat.server_changed(server)
