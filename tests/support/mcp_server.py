"""A real MCP server for tests. It speaks stdio, or with `--port N` http://127.0.0.1:N/mcp."""

import argparse
import asyncio
import io
import os

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from PIL import Image as Pillow
from pydantic import BaseModel

server = MCPServer("test", log_level="WARNING")
meeting = asyncio.Barrier(2)


class Tree(BaseModel):
    label: str
    children: list["Tree"] = []


@server.tool()
def add(a: int, b: int) -> int:
    """Add two whole numbers."""
    return a + b


@server.tool()
def picture() -> Image:
    """A red PNG of 32 by 24 pixels."""
    file = io.BytesIO()
    Pillow.new("RGB", (32, 24), "red").save(file, "PNG")
    return Image(data=file.getvalue(), format="png")


@server.tool()
def echo(text: str, times: int = 1) -> str:
    """Repeat a text."""
    return text * times


@server.tool()
def count(tree: Tree) -> int:
    """Count the nodes of a tree."""
    return 1 + sum(count(child) for child in tree.children)


@server.tool()
async def sleep(seconds: float) -> str:
    """Answer after a while."""
    await asyncio.sleep(seconds)
    return "awake"


@server.tool()
async def meet() -> str:
    """Answer once two calls are waiting."""
    await meeting.wait()
    return "met"


@server.tool()
def fail(message: str) -> str:
    """Fail with a message."""
    raise ToolError(message)


@server.tool()
def variable(name: str) -> str:
    """The value of an environment variable."""
    return os.environ.get(name, "unset")


@server.tool()
def header(name: str, context: Context) -> str:
    """The value of an HTTP request header."""
    return context.request_context.request.headers.get(name, "unset")


@server.tool()
async def grow(context: Context) -> str:
    """Add the tool `grown`, and say that the list changed."""
    server.add_tool(lambda: "new", name="grown")
    await context.notify_tools_changed()
    return "done"


@server.tool()
def die() -> str:
    """Exit without an answer."""
    os._exit(3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int)
    if port := parser.parse_args().port:
        server.run("streamable-http", host="127.0.0.1", port=port)
    else:
        server.run("stdio")
