"""Finding the key for a route, and keeping keys out of everything that is shown or stored."""

import os
import re
from collections.abc import Sequence
from functools import cache
from urllib.parse import parse_qsl, urlsplit

from msgspec import Struct

from minichat.config.addresses import is_own_host
from minichat.config.home import Home, read_toml, write_toml
from minichat.config.key_hosts import KeyHosts
from minichat.config.route import Route, is_loopback
from minichat.config.values import read_value
from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.system.programs import ProgramFailed, output_of

ANY_PROVIDER = "MINICHAT_API_KEY"
SECRET_NAME = re.compile("auth|key|token|secret|cookie|passw", re.IGNORECASE)
_COMMAND_SECONDS = 120  # a password manager may be waiting for a fingerprint
# Local servers take a placeholder such as "x" or "ollama". Hiding that would only garble text.
_PLACEHOLDER = re.compile(r".{0,5}|[A-Za-z]{0,10}|lm-studio|not-needed")
_secrets: set[str] = set()


class Key:
    """It has no repr of its value, so that no traceback or log can show it."""

    def __init__(self, value: str = "", source: str = "", withheld: str = "") -> None:
        self.value = value.strip()
        self.source = source
        self.withheld = withheld  # the variable whose key this host may not have
        if not (self.value.isascii() and self.value.isprintable()) or " " in self.value:
            raise UsageError(
                "The key from {source} has a space, a line break or a character outside ASCII "
                "in it. Copy it again.",
                source=source,
            )
        keep_secret(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def masked(self) -> str:
        return "…" + self.value[-4:] if len(self.value) >= 20 else "…"


class Account(Struct, frozen=True):
    """What the set-up screen saved for one provider. The key is for this base alone."""

    base: str
    key: str = ""
    endpoint: str = ""
    model: str = ""


def keep_secret(value: str) -> None:
    if not _PLACEHOLDER.fullmatch(value):
        _secrets.add(value)


def keep_query_secret(url: str) -> None:
    query = urlsplit(url).query
    keep_secret(query)
    for name, value in parse_qsl(query):
        if SECRET_NAME.search(name):
            keep_secret(value)


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "[hidden]")
    return text


def read_accounts(home: Home) -> dict[str, Account]:
    accounts = {}
    for name, table in read_toml(home.keys_file).items():
        fields = read_value(table, dict[str, str], "", f"{home.keys_file}: {name}")
        accounts[name] = Account(*(fields.get(key, "") for key in Account.__struct_fields__))
        keep_secret(accounts[name].key)
    return accounts


def save_account(home: Home, name: str, account: Account) -> None:
    fields = {key: value for key in account.__struct_fields__ if (value := getattr(account, key))}
    others = {key: value for key, value in read_toml(home.keys_file).items() if key != name}
    write_toml(home.keys_file, others | {name: fields})


def same_host(one: str, other: str) -> bool:
    return urlsplit(one.lower())[:2] == urlsplit(other.lower())[:2]


def find_key(route: Route, account: Account | None, hosts: KeyHosts, *, run_command: bool) -> Key:
    """The route's key, which is empty where there is none."""
    provider = route.provider
    if provider.scripted:
        return Key()
    at_home = same_host(provider.base, route.base)
    withheld = ""
    for variable in (ANY_PROVIDER, provider.key_variable):
        key = Key(os.environ.get(variable, ""), variable)
        if not key:
            continue
        meant_for_it = variable != ANY_PROVIDER and (at_home or is_own_host(route.base, provider))
        if meant_for_it or hosts.allows(route.base, key.value):
            return key
        withheld = withheld or variable
    if provider.key_command and at_home:
        value = _key_from(provider.key_command) if run_command else "unread"
        return Key(value, "key_command")
    if account and same_host(account.base, route.base):
        return Key(account.key, "keys.toml")
    if not provider.needs_key and hosts.allows(route.base, ""):
        return Key()
    return Key(withheld=withheld)


def check_key(route: Route, key: Key) -> None:
    provider = route.provider
    name = route.params.provider
    if key.withheld:
        if not route.params.base_url:
            flag = f"--provider {name}"
        elif "?" in route.base:  # a query may hold a secret
            flag = phrase("--base-url with this chat's URL")
        else:
            flag = f"--base-url {route.base}"
        raise UsageError(
            "Nothing was sent: this chat goes to {host}, and there is no record that the key "
            "in {withheld} is meant for it. If it is, give {flag} once, or pick the model "
            "with /model in the chat. If not, set that host's key or give another --provider.",
            host=route.host,
            withheld=key.withheld,
            flag=flag,
        )
    if provider.needs_key and not key:
        raise UsageError(
            "No key for {name} at {host}. Set {key_variable}, or save one with /setup in the "
            "chat. To look around without a key, use --provider demo.",
            name=name,
            host=route.host,
            key_variable=provider.key_variable or ANY_PROVIDER,
        )
    exposed = route.base.startswith("http:") and not is_loopback(route.base)
    if (key or provider.headers) and exposed and not (provider.allow_http or provider.scripted):
        raise UsageError(
            "The key would go to {host} unencrypted. "
            "Use https, or set allow_http = true under [providers.{name}] in config.toml.",
            host=route.host,
            name=name,
        )


@cache
def _key_from(command: Sequence[str]) -> str:
    status = 0
    output = b""
    try:
        output = output_of(command, timeout=_COMMAND_SECONDS)
    except ProgramFailed as error:
        if error.status is None:
            raise UsageError(
                "key_command {command} failed: {cause}. Check config.toml.",
                command=command[0],
                cause=error.reason,
            ) from None
        status = error.status
    lines = output.decode("utf-8-sig", "replace").strip().splitlines()
    if not lines:
        raise UsageError(
            "key_command {command} gave no key (exit status {returncode}). "
            "Run it in a shell to see why.",
            command=command[0],
            returncode=status,
        )
    return lines[0]  # password managers put notes on later lines
