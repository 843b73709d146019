"""Making a whole request fit, history included: the body limit, and the context window."""

from collections.abc import Sequence

from msgspec.structs import replace

from minichat.chat.answering.uploader import Uploader
from minichat.chat.inspecting.context import context_used
from minichat.chat.saver import Saver
from minichat.chat.workspace import Workspace
from minichat.config.credentials import Key
from minichat.config.route import Route
from minichat.core.conversation import Conversation
from minichat.core.errors import AttachmentError, ProblemError
from minichat.core.events import Notice
from minichat.core.parts import Attachment
from minichat.core.problems import Culprit, Problem
from minichat.core.text import short_size
from minichat.core.turns import Recipe, Turn
from minichat.wire import body
from minichat.wire.request import Request

# Shrinking goes further than it must, so that the next few turns keep the same cached prefix.
_FILL = 0.85
_SMALLEST_CAP = 1024


class Budget:
    def __init__(self, workspace: Workspace, conversation: Conversation, saver: Saver) -> None:
        self._workspace, self._conversation, self._saver = workspace, conversation, saver

    async def fit(
        self, tip: str | None, route: Route, key: Key, upload_again: bool = False, send: bool = True
    ) -> Request:
        """With `send` off nothing is uploaded."""
        conversation, uploader = self._conversation, Uploader(self._workspace)
        branch = conversation.branch(tip)
        route = within_window(route, branch, conversation.left_out)
        tools = await self._workspace.tools(route.params.tools, conversation.tools_off)
        files = _files(branch, conversation.left_out)
        videos = [file for file in files.values() if file.kind == "video"]
        stubborn: set[str] = set()
        # The lanes of a comparison would otherwise each convert and upload the same file.
        async with self._workspace.media_lock:
            uploads = await uploader.ids(videos, route, key, send, upload_again)
            while True:
                stand_ins = {k: v for k, v in conversation.stand_ins.items() if k in files}
                fixed = conversation.cache_key, conversation.left_out
                recipe = Recipe(*fixed, stand_ins, uploads, tools)
                request = Request(branch, route, recipe, self._workspace.blobs)
                if request.body.size <= body.BODY_LIMIT:
                    return request
                inline = [video for video in videos if video.sha256 not in uploads]
                if more := await uploader.ids(inline, route, key, send, every=True):
                    uploads = uploads | more
                else:
                    await self._shrink(request, files, stubborn)

    async def _shrink(
        self, request: Request, files: dict[str, Attachment], stubborn: set[str]
    ) -> None:
        """Shrink the largest file to the level at which all of them would fit."""
        from minichat.media.remake import shrink

        conversation, blobs = self._conversation, self._workspace.blobs
        originals = files | {new.sha256: files[k] for k, new in request.recipe.stand_ins.items()}
        pliable = [f for f in request.body.media if originals[f.sha256].sha256 not in stubborn]
        fixed = request.body.size - sum(body.base64_size(file.size) for file in pliable)
        room = (body.BODY_LIMIT - fixed) * 3 // 4
        if not pliable or room <= 0:
            raise ProblemError(_too_large(request, files))
        largest = max(pliable, key=lambda file: file.size)
        original = originals[largest.sha256]
        target = _level([file.size for file in pliable], int(room * _FILL))
        try:
            smaller = await self._workspace.in_thread(lambda w: shrink(original, target, blobs, w))
        except AttachmentError:
            smaller = largest
        if smaller.size >= largest.size:
            stubborn.add(original.sha256)
            return
        conversation.stand_ins = conversation.stand_ins | {
            original.sha256: replace(smaller, preview=None)
        }
        self._saver.touch()
        message = (
            f"{original.name} now goes as {short_size(smaller.size)}, not "
            f"{short_size(largest.size)}, to keep the request under {short_size(body.BODY_LIMIT)}."
        )
        self._workspace.emit(Notice(message))


def within_window(route: Route, branch: Sequence[Turn], left_out: frozenset[str]) -> Route:
    """The window holds input and output together, so the cap gives way as the input grows."""
    if not (route.window and (cap := route.params.max_tokens)):
        return route
    used = context_used(branch, left_out, route.params.system)
    room = route.window - used.tokens - used.estimated // 4 - _SMALLEST_CAP
    fitted = min(cap, max(room, _SMALLEST_CAP))
    return replace(route, params=replace(route.params, max_tokens=fitted))


def _files(branch: Sequence[Turn], left_out: frozenset[str]) -> dict[str, Attachment]:
    return {
        file.sha256: file
        for turn in branch
        if turn.role != "assistant" and turn.id not in left_out
        for file in turn.attachments
        if file.sha256 and turn.item(file) not in left_out
    }


def _level(sizes: list[int], room: int) -> int:
    """The size to which the largest must come down for the sum to be `room`."""
    for n, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - n)):
            return share
        room -= size
    return max(sizes)


def _too_large(request: Request, files: dict[str, Attachment]) -> Problem:
    texts = [file for file in files.values() if file.kind == "text"]
    largest = sorted(request.body.media + texts, key=lambda file: -file.size)[:3]
    items = tuple(Culprit(file.name, file.size) for file in largest)
    return Problem("size", amount=request.body.size, limit=body.BODY_LIMIT, items=items)
