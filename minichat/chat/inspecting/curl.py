"""A request as a command for a POSIX shell or, on Windows, for PowerShell.

Secrets come from the environment.
"""

import base64
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from minichat.config.credentials import ANY_PROVIDER, SECRET_NAME, Key, redact
from minichat.config.route import Route, is_loopback
from minichat.store.blobs import Blobs
from minichat.system.programs import powershell_quoted
from minichat.wire.body import Body
from minichat.wire.client import headers_for

POWERSHELL = os.name == "nt"
_LINE = 1000  # characters; a terminal without line editing takes 4,096 bytes a line
# JSON may hold these raw, but a terminal would act on them when the command is pasted.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Header(Struct, frozen=True):
    name: str
    visible: str  # the value, or the part of it that is ahead of a secret
    variable: str = ""  # where the command finds the secret

    def __str__(self) -> str:
        if self.variable:
            return f"{self.name}: {self.visible}[hidden]"
        return f"{self.name}: {self.visible}"


def shown_headers(route: Route, key: Key) -> list[Header]:
    """The headers of a request, with no secret in them."""
    sent = headers_for(route, "") | {"content-type": "application/json"}
    headers = []
    for name, value in sent.items():
        if SECRET_NAME.search(name) or redact(value) != value:
            headers.append(Header(name, "", "MINICHAT_HEADER_" + name.upper().replace("-", "_")))
        else:
            headers.append(Header(name, value))
    if (key or route.provider.needs_key) and "authorization" not in sent:
        own = route.provider.key_variable
        usable = key.source != ANY_PROVIDER and own.isascii() and own.isidentifier()
        headers.insert(0, Header("authorization", "Bearer ", own if usable else ANY_PROVIDER))
    return headers


def shown_url(url: str) -> tuple[str, str]:
    """As in a `Header`: what may be shown, and the variable for a query that may hold a key."""
    address, _, query = url.partition("?")
    if redact(query) != query:
        return f"{redact(address)}?", "MINICHAT_URL_QUERY"
    return redact(url), ""


def curl_command(url: str, headers: list[Header], body: Body, blobs: Blobs, folder: Path) -> str:
    options = "-sS --no-buffer --globoff"
    if is_loopback(url):
        options += " --noproxy '*'"
    write = _for_powershell if POWERSHELL else _for_posix
    return write(options, url, headers, _pieces(body, blobs, folder))


def _for_posix(options: str, url: str, headers: list[Header], body: Iterable[str | Path]) -> str:
    """The body is piped in by printf, which is built in, so no limit on arguments applies."""

    def word(text: str, variable: str) -> str:
        return shlex.quote(text) + (f'"${variable}"' if variable else "")

    writers = []
    for piece in body:
        if isinstance(piece, Path):
            writers.append(f"  base64 < {shlex.quote(str(piece))} | tr -d '\\r\\n'")
        else:
            writers.append(f"  printf %s {shlex.quote(piece)}")
    arguments = [f"curl {options}", word(*shown_url(url))]
    arguments += [f"-H {word(f'{h.name}: {h.visible}', h.variable)}" for h in headers]
    command = " \\\n  ".join([*arguments, "--data-binary @-"])
    return "\n".join(["{", *writers, f"}} | {command}"])


def _for_powershell(
    options: str, url: str, headers: list[Header], body: Iterable[str | Path]
) -> str:
    """The body goes through a file, since Windows PowerShell's pipes pass only ASCII."""

    def word(text: str, variable: str) -> str:
        quoted = powershell_quoted(text)
        return f"({quoted} + ${{env:{variable}}})" if variable else quoted

    texts = []
    for piece in body:
        quoted = powershell_quoted(str(piece))
        if isinstance(piece, Path):
            texts.append(f"[Convert]::ToBase64String([IO.File]::ReadAllBytes({quoted}))")
        else:
            texts.append(quoted)
    arguments = [f"curl.exe {options}", word(*shown_url(url))]
    arguments += [f"-H {word(f'{h.name}: {h.visible}', h.variable)}" for h in headers]
    return "\n".join(
        [
            "& { $body = [IO.Path]::GetTempFileName(); try {",
            *(f"  [IO.File]::AppendAllText($body, {text})" for text in texts),
            "  " + " `\n    ".join([*arguments, '--data-binary "@$body"']),
            "} finally { Remove-Item -LiteralPath $body } }",
        ]
    )


def _pieces(body: Body, blobs: Blobs, folder: Path) -> Iterator[str | Path]:
    """Short runs of text, and the files whose base64 goes between them."""
    for piece in body.pieces:
        if isinstance(piece, bytes):
            text = _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", redact(piece.decode()))
        elif (path := folder / piece.sha256).is_file():
            yield path
            continue
        else:
            text = base64.b64encode(blobs.read(piece.sha256)).decode()  # --no-save keeps no file
        for start in range(0, len(text), _LINE):
            yield text[start : start + _LINE]
