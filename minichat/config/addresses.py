"""Base URLs as people paste them."""

from collections.abc import Mapping
from urllib.parse import SplitResult, unquote, urlsplit

from minichat.config.providers_and_models import CUSTOM, Provider
from minichat.core.errors import UsageError


def clean_base(url: str, provider: Provider) -> str:
    """A base URL from whatever was pasted, be it a whole endpoint URL. Its query is kept."""
    parts = _checked(url)
    path = parts.path.rstrip("/") if provider.open_ended else ""
    ending = next((end for end in CUSTOM.paths.values() if path.endswith(end)), "")
    return parts._replace(path=path.removesuffix(ending), fragment="").geturl()


def choices_in(url: str, providers: Mapping[str, Provider]) -> dict[str, str]:
    """The provider, protocol and endpoint that a URL from a provider's page stands for.

    Any other URL gives nothing.
    """
    parts = _checked(url)
    name = next((name for name, row in providers.items() if is_own_host(url, row)), None)
    if not name:
        return {}
    provider = providers[name]
    base = clean_base(url, provider)
    is_usual = base.lower() == (provider.base or provider.default_base)
    choices = {"provider": name, "base_url": "" if is_usual else base}
    pasted = [unquote(step) for step in parts.path.split("/") if step]
    for protocol, path in provider.paths.items():
        pairs = list(zip(path.split("/")[1:], pasted, strict=False))
        if pasted and all(step in (given.lower(), "{endpoint}") for step, given in pairs):
            choices["protocol"] = protocol
            endpoint = dict(pairs).get("{endpoint}", "")
            # The pages print a placeholder in braces, which is no endpoint.
            if endpoint and not endpoint.startswith("{"):
                choices["endpoint"] = endpoint
            break
    return choices


def is_own_host(url: str, provider: Provider) -> bool:
    parts = urlsplit(url.strip().lower())
    return parts.scheme == "https" and parts.netloc in provider.hosts


def _checked(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UsageError("The base URL must look like https://HOST/v1 or http://HOST:PORT/v1.")
    if "@" in parts.netloc:
        raise UsageError(
            "The base URL can't hold a login. "
            "Put secrets in MINICHAT_API_KEY, or in the provider's `headers` in config.toml."
        )
    return parts
