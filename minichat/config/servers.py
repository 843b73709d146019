"""An MCP server as `config.toml` describes it."""

import os
import re

from msgspec import Struct
from msgspec.structs import replace

from minichat.config.credentials import SECRET_NAME, keep_secret
from minichat.core.errors import UsageError

# ${NAME}, ${env:NAME} or ${NAME:-default}. A second $ in front keeps it as text.
_VARIABLE = re.compile(r"\$(\$?)\{ *(?:env:)?([A-Za-z_]\w*) *(?::-([^}]*))?\}")


class McpServer(Struct, frozen=True, forbid_unknown_fields=True):
    """Either `command` (stdio) or `url` (streamable HTTP)."""

    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    timeout: float = 60  # seconds for one call
    allow_http: bool = False  # lets `headers` go over plain HTTP beyond loopback

    def expanded(self) -> "McpServer":
        """With environment variables filled in. An unset one raises UsageError."""
        return replace(
            self,
            command=_expand(self.command, "command"),
            args=tuple(_expand(argument, "args") for argument in self.args),
            env={name: _expand(text, f"env.{name}") for name, text in self.env.items()},
            url=_expand(self.url, "url"),
            headers={name: _expand(text, f"headers.{name}") for name, text in self.headers.items()},
        )


def _expand(text: str, field: str) -> str:
    def value_of(match: re.Match[str]) -> str:
        escaped, name, default = match.groups()
        if escaped:
            return match[0][1:]
        value = os.environ.get(name, "").strip() or default
        if value is None:
            raise UsageError(
                "The variable {name}, which the server's {field} names, is unset or empty. "
                "Set it and start minichat again, or correct config.toml.",
                name=name,
                field=field,
            )
        if SECRET_NAME.search(f"{field} {name}"):
            keep_secret(value)
        return value

    return _VARIABLE.sub(value_of, text)
