"""Making a whole request fit, history included: the server's rules, the body and the window."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from minichat.attach.describe import estimate_tokens
from minichat.chat.answering.media_fitting import MediaFitter
from minichat.chat.answering.output_cap import cap_for, with_cap
from minichat.chat.answering.uploader import Uploader
from minichat.chat.approvals import tool_specs
from minichat.chat.context import Used, context_used, sent_files
from minichat.chat.record import Record
from minichat.config.credentials import Key
from minichat.config.route import Route
from minichat.core.errors import MinichatError, ProblemError
from minichat.core.events import Notice
from minichat.core.language import phrase
from minichat.core.parts import Attachment
from minichat.core.problems import Culprit, Problem
from minichat.core.text import short_count
from minichat.core.turns import Recipe
from minichat.wire import body
from minichat.wire.request import Request


class Budget:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._workspace, self._conversation = record.workspace, record.conversation

    async def fit(
        self, tip: str | None, route: Route, key: Key, upload_again: bool = False, send: bool = True
    ) -> Request:
        """With `send` off nothing is uploaded, and the server is not asked to count."""
        conversation, workspace = self._conversation, self._workspace
        branch = conversation.branch(tip)
        tools = await tool_specs(self._record, tip, route)
        media, uploader = MediaFitter(self._record, tip), Uploader(self._record)
        async with self._record.media_lock:
            await media.mend(route)
            self._check_counts(tip, route)
            uploads = await uploader.ids(media.videos, route, key, send=send, again=upload_again)
            while True:
                recipe = Recipe(
                    cache_key=conversation.cache_key,
                    left_out=conversation.left_out,
                    stand_ins=media.in_use,
                    uploads=uploads,
                    tools=tools,
                    schema=self._record.schema,
                )
                request = Request(branch, route, recipe, workspace.blobs)
                if request.body.size <= body.BODY_LIMIT:
                    break
                inline = [video for video in media.videos if video.sha256 not in uploads]
                more = await uploader.ids(inline, route, key, send=send, every=True)
                if more:
                    uploads = uploads | more
                elif not await media.shrink(request):
                    problem = Problem("size", amount=request.body.size, limit=body.BODY_LIMIT)
                    raise self._blame(problem, tip, lambda part: part.size)
        for warning in request.warnings:
            self._record.emit(Notice(warning, "warning"))
        return await self._within_window(tip, request, key if send else None)

    async def count(self, tip: str | None, request: Request, key: Key) -> int | None:
        """By the server. Any protocol's counting endpoint will do, since Chat has none."""
        route, workspace = request.route, self._workspace
        paths = route.provider.count_paths
        if not paths:
            return None
        if route.protocol not in paths:
            route = workspace.settings.route(replace(route.params, protocol=next(iter(paths))))
            branch = self._conversation.branch(tip)
            request = Request(branch, route, request.recipe, workspace.blobs)
        with suppress(MinichatError):  # the estimate stands
            return await workspace.client.count_tokens(request, key)
        return None

    async def _within_window(self, tip: str | None, request: Request, key: Key | None) -> Request:
        route, wanted = request.route, request.route.params.max_tokens
        used = context_used(self._conversation, tip, route)
        if cap_for(route, used) == wanted and used.tokens < (route.window or used.tokens + 1):
            return request
        if key is not None and used.estimated:
            counted = await self.count(tip, request, key)
            used = Used(counted, 0) if counted else used
        cap = cap_for(route, used)
        if not (cap and wanted and route.window) or cap == wanted:
            return request
        if not used.estimated and used.tokens + cap > route.window:
            problem = Problem("context", amount=used.tokens, limit=route.window)
            raise self._blame(problem, tip, partial(estimate_tokens, vision=route.family.vision))
        taken = short_count(used.tokens)
        if used.estimated:
            taken = phrase("about {count}", count=taken)
        message = phrase(
            "The output cap goes as {cap}, not {wanted}: "
            "the input takes {taken} of the model's {window} tokens.",
            cap=short_count(cap),
            wanted=short_count(wanted),
            taken=taken,
            window=short_count(route.window),
        )
        self._record.emit(Notice(message, "warning"))
        branch = self._conversation.branch(tip)
        return Request(branch, with_cap(route, cap), request.recipe, self._workspace.blobs)

    def _check_counts(self, tip: str | None, route: Route) -> None:
        files = sent_files(self._conversation, tip).values()
        stand_ins = self._conversation.stand_ins
        counts = Counter(part.kind for file in files for part in file.as_sent(stand_ins))
        for kind, most in route.family.vision.most_items.items() if route.family.vision else ():
            if counts[kind] > most:
                problem = Problem("count", kind=kind, amount=counts[kind], limit=most)
                raise self._blame(problem, tip, partial(_is, kind))

    def _blame(
        self, problem: Problem, tip: str | None, share: Callable[[Attachment], int]
    ) -> ProblemError:
        """Name the three attachments with the largest share in a problem."""
        conversation = self._conversation
        culprits = [
            Culprit(file.name, sum(map(share, file.as_sent(conversation.stand_ins))), key)
            for key, file in sent_files(conversation, tip).items()
        ]
        largest = sorted(culprits, key=lambda culprit: -culprit.amount)[:3]
        return ProblemError(replace(problem, items=tuple(c for c in largest if c.amount)))


def _is(kind: str, part: Attachment) -> bool:
    return part.kind == kind
