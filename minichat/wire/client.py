"""Requests over HTTP: replies, token counts, model lists and uploads."""

import asyncio
import re
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, BinaryIO

import httpx
from socksio import SOCKSError

from minichat import __version__
from minichat.config.credentials import Key, check_key, same_host
from minichat.config.route import Route
from minichat.config.schema import Preferences
from minichat.core.parts import Attachment, Json
from minichat.core.problems import Problem, Reason
from minichat.wire.body import Body
from minichat.wire.errors import WireError, error_for, error_in, quoted, seconds_to_wait
from minichat.wire.loose import as_count, as_label, as_object, as_objects, as_text, loads
from minichat.wire.request import CODECS, Request
from minichat.wire.stream import ReplyReader
from minichat.wire.throttle import ReadThrottle
from minichat.wire.transport import open_client

_ID_HEADERS = ("x-request-id", "request-id", "trace-id", "minimax-request-id")
# The window as served, in the words of vLLM and SGLang, llama.cpp, OpenRouter, Groq and others.
_WINDOW_FIELDS = (
    "max_model_len",
    "n_ctx",
    "context_length",
    "context_window",
    "max_context_length",
)
_SMALL_BODY = 8_000_000
_AFTER_FINISH = 5.0  # seconds that the usage may take once the answer is whole
_AFTER_END = 0.1  # and that the end of the body may take after the last event


def headers_for(route: Route, key: str) -> dict[str, str]:
    headers = {"user-agent": f"minichat/{__version__}", **CODECS[route.protocol].headers}
    if key:
        headers["authorization"] = f"Bearer {key}"
    # Extra headers often hold secrets, so they too stay with the host they were written for.
    if not route.provider.base or same_host(route.provider.base, route.base):
        headers |= {name.lower(): value for name, value in route.provider.headers.items()}
    return headers


class Client:
    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences
        self._pools: dict[str, httpx.AsyncClient] = {}

    async def close(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()

    def pool(self, route: Route) -> httpx.AsyncClient:
        if route.base not in self._pools:
            opened = open_client(
                route, silence=self._preferences.timeout, ca_bundle=self._preferences.ca_bundle
            )
            # The warm-up thread may come second, and a pool that it replaced would never close.
            self._pools.setdefault(route.base, opened)
        return self._pools[route.base]

    async def reply(
        self,
        request: Request,
        key: Key,
        reader: ReplyReader,
        on_data: Callable[[int, ReadThrottle], None],
    ) -> None:
        """Read one reply into `reader`. `on_data` is told the size of each read."""
        route = request.route
        try:
            async with self._open(route, key, route.url(), request.body, reader) as response:
                with suppress(TimeoutError):
                    async with asyncio.timeout(None) as limit:
                        await _read(response, reader, on_data, limit)
                reader.end()
        except WireError as error:
            if error.cause != "network":
                raise
            reader.end()
            if not reader.turn.finish:
                raise
        if not reader.turn.finish:
            raise WireError(Problem("network", reason="cut"), retry=True)
        # On Responses, llama.cpp calls an answer completed even when the cap cut it.
        at_cap = reader.turn.usage and reader.turn.usage.output == route.params.max_tokens
        if at_cap and route.protocol == "responses" and reader.turn.finish == "complete":
            reader.turn.finish = "truncated"

    async def count_tokens(self, request: Request, key: Key) -> int | None:
        route = request.route
        path = route.provider.count_paths.get(route.protocol)
        if not path:
            return None
        counted = await self._json(route, key, route.url(path), request.for_counting())
        return as_count(counted.get("input_tokens")) or None

    async def models(self, route: Route, key: Key) -> dict[str, int | None]:
        """The ids that the server lists, each with its context window if the server tells it."""
        listed = await self._json(route, key, route.url(route.provider.models_path))
        rows = [row for row in as_objects(listed.get("data")) if as_text(row.get("id"))]
        return {row["id"]: _window(row) for row in rows}

    async def upload(self, route: Route, key: Key, video: Attachment, file: BinaryIO) -> str:
        name = f"{video.sha256[:16]}.{video.media_type.rpartition('/')[2]}"
        form = {
            "data": {"purpose": "video_understanding"},
            "files": {"file": (name.replace("x-matroska", "mkv"), file, video.media_type)},
        }
        reply = await self._json(route, key, route.url(route.provider.upload_path), form)
        file_id = as_label(as_object(reply.get("file")).get("file_id"))
        if not file_id:
            raise WireError(Problem("server", reason="no_file_id"), retry=True)
        return file_id

    async def text(self, route: Route, key: Key, url: str, body: Body | Json | None = None) -> str:
        """A short reply, whole. A `body` that is a dictionary holds httpx's own arguments."""
        async with self._open(route, key, url, body) as response:
            return await _read_small(response)

    async def delete_upload(self, route: Route, key: Key, file_id: str) -> None:
        # As MiniMax's own client does: the id as text, and no `purpose`.
        body = {"json": {"file_id": file_id}}
        await self._json(route, key, route.url(route.provider.delete_path), body)

    async def get(self, route: Route, key: Key, path: str) -> Json:
        return await self._json(route, key, route.url(path))

    async def _json(
        self, route: Route, key: Key, url: str, body: Body | Json | None = None
    ) -> Json:
        text = await self.text(route, key, url, body)
        payload = as_object(loads(text))
        if not payload:
            raise error_for(200, text)
        error = error_in(payload)
        if error:
            raise error
        return payload

    @asynccontextmanager
    async def _open(
        self,
        route: Route,
        key: Key,
        url: str,
        body: Body | Json | None,
        reader: ReplyReader | None = None,
    ) -> AsyncIterator[httpx.Response]:
        check_key(route, key)
        headers = headers_for(route, key.value)
        content: dict[str, Any] = {}
        if isinstance(body, Body):
            headers |= {"content-type": "application/json", "content-length": str(body.size)}
            content = {"content": _stream(body)}
        elif body:
            content = body
        method = "POST" if body else "GET"
        with _as_problems(route.host, self._preferences.timeout):
            async with self.pool(route).stream(method, url, headers=headers, **content) as response:
                if reader:
                    reader.http_status = response.status_code
                    reader.reply_id = next(filter(None, map(response.headers.get, _ID_HEADERS)), "")
                try:
                    if not response.is_success:
                        text = await _read_small(response)
                        if reader:
                            reader.events.append(text)
                        raise error_for(response.status_code, text)
                    yield response
                except WireError as error:  # which may have come under HTTP 200
                    error.retry_after = seconds_to_wait(response.headers.get("retry-after", ""))
                    raise


def _window(row: Json) -> int | None:
    fields = as_object(row.get("meta")) | row
    return next(filter(None, (as_count(fields.get(name)) for name in _WINDOW_FIELDS)), None)


async def _read(
    response: httpx.Response,
    reader: ReplyReader,
    on_data: Callable[[int, ReadThrottle], None],
    limit: asyncio.Timeout,
) -> None:
    latest = ""
    throttle = ReadThrottle(response)
    try:
        async for data in response.aiter_bytes():
            reader.feed(data)
            # Keep-alives alone don't hold a finished answer open.
            if (reader.turn.finish or reader.ended) and reader.events[-1] != latest:
                latest = reader.events[-1]
                grace = _AFTER_END if reader.ended else _AFTER_FINISH
                limit.reschedule(asyncio.get_running_loop().time() + grace)
            if not reader.ended:
                on_data(len(data), throttle)
    finally:
        throttle.let_go()


async def _stream(body: Body) -> AsyncIterator[bytes]:
    for chunk in body.chunks():
        yield chunk


async def _read_small(response: httpx.Response) -> str:
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > _SMALL_BODY:
            break
    return data.decode("utf-8-sig", "replace")


@contextmanager
def _as_problems(host: str, silence: float) -> Iterator[None]:
    try:
        yield
    except (httpx.ReadTimeout, httpx.WriteTimeout):
        raise WireError(Problem("network", reason="silent", host=host, seconds=silence)) from None
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        said = quoted(str(error)) or type(error).__name__
        reason: Reason = "certificate" if "SSL" in said else "unreachable"
        hopeless = re.search("SSL|^40[37] |password|authentication", said)
        problem = Problem("network", reason=reason, host=host, said=said)
        raise WireError(problem, retry=not hopeless) from None
    except SOCKSError:  # httpx lets it through
        raise WireError(Problem("network", reason="not_socks", host=host)) from None
    except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError):
        # These errors quote headers, so their text stays here.
        raise WireError(Problem("request", reason="unbuildable", host=host)) from None
    except (httpx.HTTPError, ssl.SSLError):
        raise WireError(Problem("network", reason="broken", host=host), retry=True) from None
