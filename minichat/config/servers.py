"""An MCP server as `config.toml` describes it."""

from msgspec import Struct


class McpServer(Struct, frozen=True, forbid_unknown_fields=True):
    """Either `command` (stdio) or `url` (streamable HTTP)."""

    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    timeout: float = 60  # seconds for one call
    allow_http: bool = False  # lets `headers` go over plain HTTP beyond loopback
