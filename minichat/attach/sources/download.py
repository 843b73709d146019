"""Fetching a URL that the user attached. No key is ever sent, and a public site can't steer the
request to this machine or its network."""

import asyncio
import ipaddress
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import BinaryIO, NamedTuple

import httpx
from socksio import SOCKSError

from minichat import __version__
from minichat.attach.sources.source import Source
from minichat.config.network import transport_options
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.text import one_line, short_size
from minichat.core.work import Work

SIZE_LIMIT = 100_000_000
SECONDS = 120.0
SILENT_SECONDS = 20.0
MOST_REDIRECTS = 10

_HEADERS = {"user-agent": f"minichat/{__version__}", "accept": "*/*", "accept-encoding": "gzip"}
# Stacked or stronger compression could unpack to gigabytes between two checks of the size.
_ENCODINGS = {"", "identity", "gzip", "deflate"}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Proxies that take over the whole network, such as Clash, give every public name one of these.
_STANDS_FOR_PUBLIC = ipaddress.ip_network("198.18.0.0/15")


class Download(NamedTuple):
    address: str  # where the content came from, without a password or a query
    media_type: str
    charset: str


def download(source: Source, file: BinaryIO, ca_bundle: str, work: Work) -> Download:
    """Write what is at the URL to `file`. This blocks, so call it off the event loop."""
    name, url = source.name, str(source.location)
    work.report(phrase("Fetching {name}", name=name), None)
    try:
        return asyncio.run(_Fetch(source, ca_bundle, work).within_limits(url, file))
    except (TimeoutError, httpx.TimeoutException):
        cause = phrase("the server took too long")
    except socket.gaierror:
        cause = phrase("no server has that name, or there is no network")
    except (httpx.InvalidURL, UnicodeError):
        cause = phrase("it leads to an address that isn't valid")
    except (httpx.HTTPError, ssl.SSLError, SOCKSError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise AttachmentError(
                "Can't fetch {name}: the server's certificate isn't trusted. "
                "If your network has its own, set ca_bundle in config.toml.",
                name=name,
            ) from None
        reason = one_line(str(error)) or type(error).__name__
        cause = phrase("the connection failed ({reason})", reason=reason)
    raise _failure(name, cause)


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):  # some of these wrap an IPv4 address
        translated = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return (ip.is_global and not ip.is_multicast) or ip in _STANDS_FOR_PUBLIC


async def addresses_of(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(place[0]) for *_, place in found))


class _Fetch:
    """Owns one chain of redirects: its cookies, and whether it has passed a public address."""

    def __init__(self, source: Source, ca_bundle: str, work: Work) -> None:
        self._name, self._ca_bundle, self._work = source.name, ca_bundle, work
        self._cookies = httpx.Cookies()  # some publishers redirect until one comes back
        self._public_only = self._was_public = source.public_only

    async def within_limits(self, url: str, file: BinaryIO) -> Download:
        task = asyncio.create_task(asyncio.wait_for(self._follow(httpx.URL(url), file), SECONDS))
        while not task.done():
            self._work.check()
            await asyncio.wait([task], timeout=0.05)
        return task.result()

    async def _follow(self, url: httpx.URL, file: BinaryIO) -> Download:
        for _ in range(MOST_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or not url.host:
                raise _failure(
                    self._name, phrase("it redirects to something that isn't http or https")
                )
            if not 0 < (url.port or 80) < 65536:
                raise httpx.InvalidURL("port")
            async with self._get(url) as response:
                if not response.has_redirect_location:
                    await self._save(response, file)
                    media_type = response.headers.get("content-type", "").partition(";")[0]
                    address = url.copy_with(userinfo=b"", query=None, fragment=None)
                    charset = response.charset_encoding or ""
                    return Download(str(address), media_type.strip().lower(), charset)
                url = url.join(response.headers["location"])
        raise _failure(
            self._name, phrase("it redirects more than {count} times", count=MOST_REDIRECTS)
        )

    @asynccontextmanager
    async def _get(self, url: httpx.URL) -> AsyncIterator[httpx.Response]:
        timeout = httpx.Timeout(SILENT_SECONDS).as_dict()
        request = httpx.Request("GET", url, headers=_HEADERS, extensions={"timeout": timeout})
        if url.userinfo:
            request = next(httpx.BasicAuth(url.username, url.password).auth_flow(request))
        self._cookies.set_cookie_header(request)
        options = transport_options(str(url.copy_with(userinfo=b"")), self._ca_bundle)
        async with AsyncExitStack() as stack:
            transport = await stack.enter_async_context(httpx.AsyncHTTPTransport(**options))
            send = self._through_proxy if options["proxy"] else self._directly
            response = await stack.enter_async_context(aclosing(await send(transport, request)))
            response.request = request
            self._cookies.extract_cookies(response)
            yield response

    async def _directly(
        self, transport: httpx.AsyncBaseTransport, request: httpx.Request
    ) -> httpx.Response:
        """Connects to the very address that was judged: a second look-up could give another."""
        host = request.url.raw_host.decode()
        addresses = await addresses_of(host)
        if self._was_public:
            addresses = list(filter(is_public, addresses))
        for address in addresses:
            pinned = httpx.Request(
                "GET",
                request.url.copy_with(host=address),
                headers=request.headers,
                extensions={**request.extensions, "sni_hostname": host},
            )
            try:
                response = await transport.handle_async_request(pinned)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                if address == addresses[-1]:
                    raise
            else:
                self._was_public = is_public(address)
                return response
        raise self._leads_inside(request.url)

    async def _through_proxy(
        self, transport: httpx.AsyncBaseTransport, request: httpx.Request
    ) -> httpx.Response:
        """The proxy chooses the address, so each one that the name has here is judged."""
        try:
            public = [is_public(one) for one in await addresses_of(request.url.raw_host.decode())]
        except socket.gaierror:
            # Behind some proxies no outside name is known. One without a dot is never outside.
            public = ["." in request.url.host.rstrip(".")]
        if self._was_public and not all(public):
            raise self._leads_inside(request.url)
        self._was_public = any(public)
        return await transport.handle_async_request(request)

    async def _save(self, response: httpx.Response, file: BinaryIO) -> None:
        if not response.is_success:
            status = response.status_code
            answer = f"{status} {httpx.codes.get_reason_phrase(status)}".strip()
            raise _failure(self._name, phrase("the server answered {answer}", answer=answer))
        if response.headers.get("content-encoding", "").lower() not in _ENCODINGS:
            raise _failure(
                self._name, phrase("the server compressed it in a way that wasn't asked for")
            )
        length = response.headers.get("content-length", "")
        expected = int(length) if length.isdecimal() else 0
        too_large = _failure(
            self._name, phrase("it is larger than {size}", size=short_size(SIZE_LIMIT))
        )
        if expected > SIZE_LIMIT:
            raise too_large
        async for chunk in response.aiter_bytes():
            if file.tell() + len(chunk) > SIZE_LIMIT:
                raise too_large
            file.write(chunk)
            fraction = response.num_bytes_downloaded / expected if expected else None
            self._work.report(phrase("Fetching {name}", name=self._name), fraction)

    def _leads_inside(self, url: httpx.URL) -> AttachmentError:
        if self._public_only:
            return AttachmentError(
                "Didn't fetch {name}: it leads to a local address, {host}, and stands inside "
                "the prompt. If you meant that one, attach it with -a.",
                name=self._name,
                host=one_line(url.host),
            )
        return AttachmentError(
            "Didn't fetch {name}: it redirects from a public address to a local one, {host}. "
            "If you meant that one, attach its own URL.",
            name=self._name,
            host=one_line(url.host),
        )


def _failure(name: str, cause: str) -> AttachmentError:
    return AttachmentError(
        "Can't fetch {name}: {cause}. Check the address, or save it and attach the file.",
        name=name,
        cause=cause,
    )
