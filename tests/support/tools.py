"""Servers to configure, and ways to wait for them."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import psutil

from minichat.config.servers import McpServer
from minichat.system.workers import Workers
from minichat.tools.toolbox import Toolbox

SERVER = Path(__file__).with_name("mcp_server.py")


def real(**fields):
    return McpServer(sys.executable, (str(SERVER),), **fields)


def odd(*arguments, **fields):
    script = SERVER.with_name("odd_server.py")
    return McpServer(sys.executable, tuple(map(str, (script, *arguments))), **fields)


def free_port():
    """Below those that the system hands out, or another test could get it before it is used."""
    for port in range(20_000 + os.getpid() % 1000 * 10, 32_768):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No port is free.")


@contextmanager
def serving(port):
    """Run the real server over HTTP, and yield its URL once it listens."""
    with subprocess.Popen([sys.executable, SERVER, "--port", str(port)]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


@asynccontextmanager
async def opened(root, on_change=lambda state: None, logs=None, **servers):
    workers = Workers()
    box = Toolbox(root, servers, logs, on_change, workers)
    box.start()
    try:
        yield box
    finally:
        await box.close()
        await workers.close()


async def until(condition):
    async with asyncio.timeout(15):
        while not condition():
            await asyncio.sleep(0.02)


def gone(*pids):
    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(running(int(pid)) for pid in pids)
