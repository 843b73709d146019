"""Proxies and certificates, with real servers on loopback."""

import asyncio
import gc
import os

import pytest

from minichat.config.network import proxy_for
from minichat.config.schema import Preferences
from minichat.core.errors import UsageError
from minichat.wire.client import Client
from minichat.wire.transport import open_client
from minichat.wording.problems import explain
from tests.conftest import KEY
from tests.support.network import NAME, Network, certify
from tests.support.wire import ask, chunk, configure, route_for, sse

CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


@pytest.fixture
async def network(gateway, home, monkeypatch):
    for name in (*CA_VARIABLES, "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    configure(home, 'ca_bundle = "ca.pem"')
    network = Network(gateway)
    network.context = certify(home)
    network.ports[443] = await network.listen(network.front, network.context)
    network.secure_url = f"https://localhost:{network.ports[443]}"
    yield network
    await network.close()


@pytest.mark.parametrize(
    ("variable", "scheme"),
    [("HTTPS_PROXY", "http://"), ("all_proxy", ""), ("HTTPS_PROXY", "https://")],
)
async def test_https_is_tunnelled_through_a_proxy_that_never_sees_the_key(
    network, monkeypatch, variable, scheme
):
    context = network.context if scheme == "https://" else None
    port = await network.listen(network.http_proxy, context)
    monkeypatch.setenv(variable, f"{scheme}me:pw@localhost:{port}")
    monkeypatch.setenv("NO_PROXY", "::1,[::1]:80,fe80::/10,other.test")
    assert (await ask(f"https://{NAME}")).status == "complete"
    (head,) = network.asked
    assert head.startswith(f"CONNECT {NAME}:443")
    assert "Basic bWU6cHc=" in head
    assert KEY not in head


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
async def test_a_socks_proxy_resolves_the_name(network, monkeypatch, scheme):
    port = await network.listen(network.socks_proxy)
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{port}")
    assert (await ask(f"https://{NAME}")).status == "complete"
    assert network.asked == [f"SOCKS {NAME}:443"]


async def test_a_key_crosses_a_proxy_in_plain_http_only_when_allowed(network, home, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{await network.listen(network.http_proxy)}")
    with pytest.raises(UsageError, match="unencrypted"):
        await ask(f"http://{NAME}")
    assert not network.asked
    configure(home, "[providers.minimax]\nallow_http = true")
    assert (await ask(f"http://{NAME}")).status == "complete"
    assert network.asked[0].startswith(f"POST http://{NAME}/anthropic/v1/messages")


async def test_loopback_never_goes_through_a_proxy(network, gateway, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{await network.listen(network.http_proxy)}")
    assert (await ask(gateway.url)).status == "complete"
    assert not network.asked


@pytest.mark.parametrize("entry", [NAME, ".test", f"::1, {NAME}", "*"])
def test_no_proxy_exempts_a_host(monkeypatch, entry):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.test")
    assert proxy_for(f"https://{NAME}:8443") == "http://proxy.test"
    monkeypatch.setenv("NO_PROXY", entry)
    assert proxy_for(f"https://{NAME}:8443") is None


# httpcore leaves its socket open when a SOCKS handshake fails.
@pytest.mark.filterwarnings("ignore:unclosed (transport|<socket):ResourceWarning")
@pytest.mark.parametrize(("scheme", "said"), [("http", "407"), ("socks5", "SOCKS5")])
async def test_a_proxy_that_refuses_is_reported_once(network, monkeypatch, scheme, said):
    async def refuse(reader, writer):
        await reader.read(1000)
        writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")

    monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{await network.listen(refuse)}")
    turn = await ask(f"https://{NAME}")
    assert (turn.status, turn.exchange.attempts) == ("failed", 1)
    assert said in explain(turn.problem)
    gc.collect()  # here, where the filter holds


async def test_a_proxy_that_cant_be_used_is_named_without_its_password(gateway, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://me:hunter2@127.0.0.1")
    message = explain((await ask(f"https://{NAME}")).problem)
    assert "ALL_PROXY" in message
    assert "hunter2" not in message


async def test_an_unknown_authority_is_refused_before_anything_is_sent(network, gateway, home):
    configure(home, "")
    turn = await ask(network.secure_url)
    assert (turn.status, turn.exchange.attempts, gateway.requests) == ("failed", 1, [])
    assert "SSL_CERT_FILE" in explain(turn.problem)


async def test_a_certificate_for_another_name_is_refused(network, gateway):
    turn = await ask(network.secure_url.replace("localhost", "127.0.0.1"))
    assert "mismatch" in explain(turn.problem)
    assert not gateway.requests


@pytest.mark.parametrize("variable", CA_VARIABLES)
async def test_a_variable_can_name_the_ca_bundle(network, home, monkeypatch, variable):
    configure(home, "")
    monkeypatch.setenv(variable, str(home / "ca.pem"))
    monkeypatch.setenv("SSL_CERT_DIR", f"{home}{os.pathsep}{home / 'gone'}")
    assert (await ask(network.secure_url)).status == "complete"


@pytest.mark.parametrize("name", ["gone.pem", "config.toml"])
async def test_a_bundle_that_cant_be_loaded_is_named(network, home, name):
    configure(home, f'ca_bundle = "{name}"')
    assert f"ca_bundle names, {home / name}" in explain((await ask(network.secure_url)).problem)


async def test_endless_keep_alives_dont_hold_a_finished_answer(network, monkeypatch):
    async def never_close(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n" + sse(chunk("stop", content="Yes")))
        while True:
            writer.write(b": ping\n\n")
            await writer.drain()
            await asyncio.sleep(0.01)

    monkeypatch.setattr("minichat.wire.client._AFTER_FINISH", 0.1)
    turn = await ask(f"http://127.0.0.1:{await network.listen(never_close)}", protocol="chat")
    assert (turn.status, turn.text) == ("complete", "Yes")


async def test_plain_http_loads_no_certificates_and_waits_ten_minutes(gateway):
    client = Client(Preferences(ca_bundle="gone.pem"))
    assert client.pool(route_for("chat", base_url=gateway.url)).timeout.read == 600
    await client.close()


async def test_a_warm_up_that_comes_second_does_not_replace_the_pool(gateway, monkeypatch):
    client, route = Client(Preferences()), route_for("chat", base_url=gateway.url)
    in_use = []

    def overtaken(*arguments, **options):
        monkeypatch.setattr("minichat.wire.client.open_client", open_client)
        in_use.append(client.pool(route))
        return open_client(*arguments, **options)

    monkeypatch.setattr("minichat.wire.client.open_client", overtaken)
    assert [client.pool(route)] == in_use
    await client.close()
