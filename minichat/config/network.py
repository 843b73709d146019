"""The user's proxy and certificates, for every connection that minichat makes."""

import os
import ssl
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from minichat.config.route import is_loopback
from minichat.core.errors import UsageError

_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_DIR")


def proxy_for(url: str) -> str | None:
    """Chosen for this one URL, because httpx trips over entries that are meant for others."""
    parts = urlsplit(url)
    if is_loopback(url) or proxy_bypass(parts.netloc):
        return None
    proxies = getproxies()
    proxy = (proxies.get(parts.scheme) or proxies.get("all") or "").strip()
    if not proxy:
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    return proxy.replace("socks://", "socks5://")


def transport_options(url: str, ca_bundle: str) -> dict[str, Any]:
    """The `verify` and `proxy` arguments of an httpx transport that reaches this URL."""
    proxy = proxy_for(url) or ""
    secure_proxy = proxy.startswith("https:")
    # Loading certificates is slow, and plain HTTP has no use for them.
    if secure_proxy or url.startswith("https:"):
        context = _certificates(ca_bundle)
    else:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not proxy:
        return {"verify": context, "proxy": None}
    try:
        through = httpx.Proxy(proxy, ssl_context=context if secure_proxy else None)
    except (ValueError, httpx.InvalidURL):
        raise UsageError(
            "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY can't be used. "
            "It must be a URL that starts with http://, https://, socks5:// or socks5h://."
        ) from None
    return {"verify": context, "proxy": through}


def _certificates(ca_bundle: str) -> ssl.SSLContext:
    context = httpx.create_ssl_context(trust_env=False)
    sources = {"ca_bundle": ca_bundle} | {name: os.environ.get(name) for name in _CA_VARIABLES}
    loaded = set()
    for name, value in sources.items():
        path = os.path.expanduser(value or "")
        if not path or path in loaded:
            continue
        loaded.add(path)
        is_folder = name == "SSL_CERT_DIR" or os.path.isdir(path)  # the variable may list several
        try:
            if is_folder:
                context.load_verify_locations(capath=path)
            else:
                context.load_verify_locations(cafile=path)
        except OSError as error:
            raise UsageError(
                "Can't load the certificates that {name} names, {path}: {cause}. "
                "Point it at a PEM file.",
                name=name,
                path=path,
                cause=error.strerror,
            ) from None
    return context
