"""A web site on loopback."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.network import LOOPBACK


class Site(ThreadingHTTPServer):
    """Answers from `pages`, by path. As a proxy, it is asked for whole URLs."""

    def __init__(self, context=None):
        super().__init__((LOOPBACK, 0), Handler)
        if context:
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.pages, self.asked, self.port = {}, [], self.server_port
        self.url = f"http://{LOOPBACK}:{self.port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, {k.lower(): v for k, v in self.headers.items()}))
        status, headers, body = self.server.pages.get(self.path, (404, {}, b""))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        with suppress(OSError):
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)

    def log_message(self, *arguments):
        pass
