"""The HTTP client for a model's server."""

import socket
from contextlib import suppress

import httpx

from minichat.config.network import transport_options
from minichat.config.route import Route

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


def _transport(route: Route, ca_bundle: str) -> httpx.AsyncBaseTransport:
    if route.provider.scripted:
        from minichat.demo.transport import transport

        return transport()
    limits = httpx.Limits(keepalive_expiry=50)
    options = transport_options(route.base, ca_bundle)
    return _transport_class()(**options, socket_options=_accepted_options(), limits=limits)


def _transport_class() -> type[httpx.AsyncHTTPTransport]:
    try:
        from minichat.wire.chunks import JoiningTransport
    except ImportError:  # a private name of h11 is gone
        return httpx.AsyncHTTPTransport
    return JoiningTransport


def _accepted_options() -> list[tuple[int, int, int]]:
    """Older Windows and some sandboxes refuse an option, which would fail every connection."""
    accepted = []
    with suppress(OSError), socket.socket() as trial:
        for option in _KEEP_ALIVE:
            with suppress(OSError):
                trial.setsockopt(*option)
                accepted.append(option)
    return accepted
