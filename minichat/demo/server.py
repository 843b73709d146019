"""The gateway on a loopback socket."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from minichat.demo.delivery import HttpResponse
from minichat.demo.gateway import DemoGateway, HttpRequest

HOST = "127.0.0.1"


@contextmanager
def serve(gateway: DemoGateway, port: int = 0) -> Iterator[str]:
    """Serve until the block ends, and yield the origin."""
    with _Server(gateway, port) as server:
        port = server.server_address[1]
        thread = threading.Thread(target=server.accept_until_stopped, daemon=True)
        thread.start()
        try:
            yield f"http://{HOST}:{port}"
        finally:
            server.stopping = True
            # A connection wakes the thread at once; serve_forever would have to poll.
            with suppress(OSError):
                socket.create_connection((HOST, port)).close()
            thread.join()
            for connection in server.connections.copy():
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, gateway: DemoGateway, port: int) -> None:
        super().__init__((HOST, port), _Handler)
        self.gateway = gateway
        self.stopping = False
        self.connections: set[socket.socket] = set()

    def accept_until_stopped(self) -> None:
        while not self.stopping:
            self.handle_request()

    def process_request(self, request: Any, client_address: Any) -> None:
        self.connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self.connections.discard(request)
        super().close_request(request)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = HttpRequest(self.command, self.path, headers, self._read_body())
        response = self.server.gateway.handle(request)
        try:
            self._send(response)
        except OSError:
            request.closed_early.set()
            self.close_connection = True

    do_GET = do_POST

    def _read_body(self) -> bytes:
        if self.headers.get("transfer-encoding", "").lower() != "chunked":
            return self._read_exactly(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline().partition(b";")[0] or b"0", 16):
            chunks.append(self._read_exactly(size))
            self._read_exactly(2)
        self._read_exactly(2)
        return b"".join(chunks)

    def _read_exactly(self, size: int) -> bytes:
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionAbortedError
        return data

    def _send(self, response: HttpResponse) -> None:
        self.send_response_only(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        start = time.monotonic()
        for due, data in response.writes:
            if (delay := start + due - time.monotonic()) > 0:
                self._pause(delay)
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        if response.ending == "finish":
            self.wfile.write(b"0\r\n\r\n")
            return
        if response.ending == "stall":
            self._pause(None)
        self.close_connection = True

    def _pause(self, seconds: float | None) -> None:
        """Wait on the socket rather than sleep, to notice at once when the client leaves."""
        self.connection.settimeout(seconds)
        with suppress(TimeoutError):
            if not self.connection.recv(1, socket.MSG_PEEK):
                raise ConnectionAbortedError
        self.connection.settimeout(None)
