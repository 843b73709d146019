"""httpx, set up so that proxies and certificates work as people expect."""

import os
import socket
import ssl
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from minichat.config.route import Route, is_loopback
from minichat.core.errors import UsageError
from minichat.wire.chunks import JoiningTransport

_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_DIR")
# A model may be silent for minutes, but a peer that is gone is noticed in about ninety seconds.
_KEEP_ALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), value)
    for name, value in (
        ("TCP_KEEPIDLE", 30),
        ("TCP_KEEPALIVE", 30),
        ("TCP_KEEPINTVL", 15),
        ("TCP_KEEPCNT", 4),
    )
    if hasattr(socket, name)
]


def open_client(route: Route, silence: float, ca_bundle: str) -> httpx.AsyncClient:
    return httpx.AsyncClient(
        transport=_transport(route, ca_bundle),
        timeout=httpx.Timeout(silence, connect=min(silence, 20)),
        follow_redirects=False,
        trust_env=False,
    )


def proxy_for(url: str) -> str | None:
    """Chosen for this one URL, because httpx trips over entries that are meant for others."""
    parts = urlsplit(url)
    if is_loopback(url) or proxy_bypass(parts.netloc):
        return None
    proxies = getproxies()
    if not (proxy := (proxies.get(parts.scheme) or proxies.get("all") or "").strip()):
        return None
    return proxy.replace("socks://", "socks5://") if "://" in proxy else f"http://{proxy}"


def _transport(route: Route, ca_bundle: str) -> httpx.AsyncBaseTransport:
    if route.provider.scripted:
        from minichat.demo.transport import transport

        return transport()
    proxy = proxy_for(route.base) or ""
    secure_proxy = proxy.startswith("https:")
    # Loading certificates is slow, and plain HTTP has no use for them.
    secure = secure_proxy or route.base.startswith("https:")
    context = _certificates(ca_bundle) if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return JoiningTransport(
            verify=context,
            proxy=httpx.Proxy(proxy, ssl_context=context) if secure_proxy else proxy or None,
            socket_options=_KEEP_ALIVE,
            limits=httpx.Limits(keepalive_expiry=50),
        )
    except (ValueError, httpx.InvalidURL):
        raise UsageError(
            "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY can't be used. "
            "It must be a URL that starts with http://, https://, socks5:// or socks5h://."
        ) from None


def _certificates(ca_bundle: str) -> ssl.SSLContext:
    context = httpx.create_ssl_context(trust_env=False)
    sources = {"ca_bundle": ca_bundle} | {name: os.environ.get(name) for name in _CA_VARIABLES}
    loaded = set()
    for name, value in sources.items():
        if not value or (path := os.path.expanduser(value)) in loaded:
            continue
        loaded.add(path)
        is_folder = name == "SSL_CERT_DIR" or os.path.isdir(path)  # the variable may list several
        try:
            context.load_verify_locations(*((None, path) if is_folder else (path,)))
        except OSError as error:
            raise UsageError(
                f"Can't load the certificates that {name} names, {path}: {error.strerror}. "
                "Point it at a PEM file."
            ) from None
    return context
