"""Loopback proxies and a TLS front with its own CA. Only the proxies know the name model.test."""

import asyncio
import datetime
import ssl
from contextlib import suppress
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

NAME, LOOPBACK = "model.test", "127.0.0.1"


def certify(folder):
    """Writes ca.pem, and gives a server context for model.test and localhost."""
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)

    def issue(name, key, *extensions):
        names = (x509.Name.from_rfc4514_string(f"CN={text}") for text in ("Test CA", name))
        public = key.public_key()
        builder = x509.CertificateBuilder(
            *names, public, x509.random_serial_number(), now - day, now + day
        )
        # Python 3.13 verifies strictly, which needs the key identifiers.
        for extension in (
            x509.SubjectKeyIdentifier.from_public_key(public),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()),
            *extensions,
        ):
            builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
        return builder.sign(ca_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
    authority = issue("Test CA", ca_key, x509.BasicConstraints(True, None), signs_certificates)
    hosts = x509.SubjectAlternativeName([x509.DNSName(NAME), x509.DNSName("localhost")])
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "ca.pem").write_bytes(authority)
    (folder / "server.pem").write_bytes(private + issue(NAME, key, hosts))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem")
    return context


class Network:
    def __init__(self, gateway):
        self.ports = {80: urlsplit(gateway.url).port}  # where each port of model.test leads
        self.asked = []  # what the proxies were asked for
        self._servers, self._tasks = [], []

    async def listen(self, handler, context=None):
        async def handle(reader, writer):
            self._tasks.append(asyncio.current_task())
            try:
                with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
                    await handler(reader, writer)
            finally:
                writer.close()

        self._servers.append(await asyncio.start_server(handle, LOOPBACK, 0, ssl=context))
        return self._servers[-1].sockets[0].getsockname()[1]

    async def close(self):
        for server in self._servers:
            server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks)

    async def front(self, reader, writer):
        await self._relay(reader, writer, NAME, 80)

    async def http_proxy(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        self.asked.append(head.decode())
        method, target = head.decode().split()[:2]
        if method == "CONNECT":
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            host, port = target.split(":")
            await self._relay(reader, writer, host, int(port))
        else:
            url = urlsplit(target)
            head = head.replace(target.encode(), url.path.encode(), 1)
            await self._relay(reader, writer, url.hostname, 80, head)

    async def socks_proxy(self, reader, writer):
        await reader.readexactly((await reader.readexactly(2))[1])
        writer.write(b"\x05\x00")
        host = (await reader.readexactly((await reader.readexactly(5))[4])).decode()
        port = int.from_bytes(await reader.readexactly(2))
        self.asked.append(f"SOCKS {host}:{port}")
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        await self._relay(reader, writer, host, port)

    async def _relay(self, reader, writer, host, port, head=b""):
        assert host == NAME
        far_reader, far_writer = await asyncio.open_connection(LOOPBACK, self.ports[port])
        far_writer.write(head)
        await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))


async def _pipe(reader, writer):
    try:
        while data := await reader.read(65536):
            writer.write(data)
    finally:
        writer.close()
