"""Large videos go through a provider's File API once, and by id from then on."""

from collections.abc import Callable, Sequence
from typing import Any, BinaryIO, cast

from msgspec.structs import replace

from minichat.chat.record import Record
from minichat.config.credentials import Key
from minichat.config.route import Route
from minichat.core.events import Progress, Trouble
from minichat.core.language import phrase
from minichat.core.parts import Attachment
from minichat.core.problems import Culprit
from minichat.store import uploads
from minichat.wire.errors import WireError

UPLOAD_ABOVE = 20_000_000


class Uploader:
    def __init__(self, record: Record) -> None:
        self._workspace = record.workspace
        self._emit = record.emit
        self._known = record.workspace.uploads

    async def ids(
        self,
        videos: Sequence[Attachment],
        route: Route,
        key: Key,
        *,
        send: bool,
        again: bool = False,
        every: bool = False,
    ) -> dict[str, str]:
        """File ids by hash, for the large videos and those that were uploaded before.

        Without `send`, nothing is uploaded. `again` renews the ids that are on record, and
        `every` uploads the small videos too.
        """
        if not (videos and route.provider.upload_path):
            return {}
        # An id is valid only for the account that uploaded the file.
        account = self._workspace.settings.key_hosts.account(route.base, key.value)
        found = {}
        for video in videos:
            place = video.sha256, account
            if place in self._known and self._known[place] is None:
                continue  # refused, so an older id is of no use either
            file_id = await self._workspace.stored(uploads.find, *place)
            if not self._workspace.save:
                file_id = self._known.get(place, file_id)
            wanted = every or video.size > UPLOAD_ABOVE
            if file_id:
                wanted = again
            if send and wanted:
                file_id = self._known[place] = await self._upload(video, route, key)
                if file_id and self._workspace.save:
                    await self._workspace.stored(uploads.remember, *place, file_id)
            if file_id:
                found[video.sha256] = file_id
        return found

    async def _upload(self, video: Attachment, route: Route, key: Key) -> str | None:
        emit = self._emit
        label = phrase("Uploading {name}", name=video.name)
        try:
            with self._workspace.blobs.open(video.sha256) as file:
                watched = _Watched(file, lambda at: emit(Progress(label, at / video.size)))
                return await self._workspace.client.upload(
                    route, key, video, cast(BinaryIO, watched)
                )
        except WireError as error:
            if error.cause != "request":
                raise
            items = (Culprit(video.name),)
            emit(Trouble(replace(error.problem, reason="upload_refused", items=items)))
            return None
        finally:
            emit(Progress())


class _Watched:
    """A file that reports how far it has been read, a megabyte at a time."""

    def __init__(self, file: BinaryIO, on_read: Callable[[int], None]) -> None:
        self._file = file
        self._on_read = on_read

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, size: int = -1) -> bytes:
        self._on_read(self._file.tell())
        return self._file.read(max(size, 2**20))
