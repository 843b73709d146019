"""A request as a command for a POSIX shell. Secrets come from the environment."""

import base64
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from minichat.config.credentials import ANY_PROVIDER, SECRET_NAME, Key, redact
from minichat.config.route import Route, is_loopback
from minichat.store.blobs import Blobs
from minichat.wire.body import Body
from minichat.wire.client import headers_for

_LINE = 1000  # characters; a terminal without line editing takes 4,096 bytes a line
# JSON may hold these raw, but a terminal would act on them when the command is pasted.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Header(Struct, frozen=True):
    name: str
    visible: str  # the value, or the part of it that is ahead of a secret
    variable: str = ""  # where the command finds the secret

    def __str__(self) -> str:
        return f"{self.name}: {self.visible}{'[hidden]' * bool(self.variable)}"

    @property
    def argument(self) -> str:
        secret = f'"${self.variable}"' if self.variable else ""
        return shlex.quote(f"{self.name}: {self.visible}") + secret


def shown_headers(route: Route, key: Key) -> list[Header]:
    """The headers of a request, with no secret in them."""
    sent = headers_for(route, "") | {"content-type": "application/json"}
    headers = [
        Header(name, "", "MINICHAT_HEADER_" + name.upper().replace("-", "_"))
        if SECRET_NAME.search(name) or redact(value) != value
        else Header(name, value)
        for name, value in sent.items()
    ]
    if (key or route.provider.needs_key) and "authorization" not in sent:
        own = route.provider.key_variable
        usable = key.source != ANY_PROVIDER and own.isascii() and own.isidentifier()
        headers.insert(0, Header("authorization", "Bearer ", own if usable else ANY_PROVIDER))
    return headers


def curl_command(url: str, headers: list[Header], body: Body, blobs: Blobs, folder: Path) -> str:
    """The body is piped in by printf, which is built in, so no limit on arguments applies."""
    options = ["curl -sS --no-buffer --globoff" + " --noproxy '*'" * is_loopback(url)]
    options += [shlex.quote(redact(url)), *(f"-H {header.argument}" for header in headers)]
    command = " \\\n  ".join([*options, "--data-binary @-"])
    return "\n".join(["{", *_writers(body, blobs, folder), f"}} | {command}"])


def _writers(body: Body, blobs: Blobs, folder: Path) -> Iterator[str]:
    for piece in body.pieces:
        if isinstance(piece, bytes):
            text = _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", redact(piece.decode()))
        elif (path := folder / piece.sha256).is_file():
            yield f"  base64 < {shlex.quote(str(path))} | tr -d '\\r\\n'"
            continue
        else:
            text = base64.b64encode(blobs.read(piece.sha256)).decode()  # --no-save keeps no file
        for start in range(0, len(text), _LINE):
            yield f"  printf %s {shlex.quote(text[start : start + _LINE])}"
