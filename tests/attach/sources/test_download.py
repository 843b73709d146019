"""URLs that are fetched here. Every server is on loopback, and no real name is looked up."""

import gzip
import os
import socket
import threading

import pytest

from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources import download, mentions
from minichat.attach.sources.paths import resolve
from minichat.attach.target import Target
from minichat.core.errors import AttachmentError
from minichat.core.work import Cancelled, Work
from tests.support import samples
from tests.support.network import LOOPBACK, NAME, certify
from tests.support.sites import Site

KNOWN = {LOOPBACK, "localhost", NAME}
KNOWN |= {f"{name}.test" for name in ("first", "other", "public", "innocent", "intranet")}
HTML = {"content-type": "text/html; charset=utf-8"}


def moved(place, **headers):
    return 302, {"location": place, **headers}, b""


def drip():
    while not threading.Event().wait(0.01):
        yield b"."


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    """The known names are loopback, and no other exists. Gives the names that were looked up."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    hosts = []

    async def addresses_of(host):
        hosts.append(host)
        if host not in KNOWN:
            raise socket.gaierror
        return [LOOPBACK]

    monkeypatch.setattr(download, "addresses_of", addresses_of)
    return hosts


@pytest.fixture
def public(lookups, monkeypatch):
    """An address counts as public when it is the answer for public.test."""
    monkeypatch.setattr(download, "is_public", lambda address: lookups[-1] == "public.test")


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def fetch(blobs, tmp_path):
    def fetch(url, work=None, ca_bundle=""):
        chip = prepare(
            resolve(url, tmp_path)[0],
            Conversion(Target(), Room(), blobs, work or Work(), ca_bundle),
        )
        return chip, blobs.read(chip.sha256)

    return fetch


def test_a_url_is_read_by_its_content(site, fetch, tmp_path):
    paper = samples.pdf(tmp_path / "a.pdf", "One\fTwo\fThree").read_bytes()
    site.pages = {
        "/article?token=1": (200, HTML, b"<p>Two words</p><script>noise()</script>"),
        "/paper": (200, {"content-encoding": "gzip"}, gzip.compress(paper)),
        "/avatar": (200, HTML, samples.png(tmp_path / "a.png").read_bytes()),
        "/net.py": (200, {}, b"a\nb\nc\n"),
    }
    page, text = fetch(f"{site.url}/article?token=1#3")
    assert (page.name, page.note, text) == ("article", f"from {site.url}/article", b"Two words")
    assert fetch(f"{site.url}/paper#2-2")[1] == b"[Page 2]\nTwo"
    assert fetch(f"{site.url}/avatar")[0].media_type == "image/png"
    assert fetch(f"{site.url}/net.py:2-3")[1] == b"2\tb\n3\tc\n"
    assert not any("authorization" in headers for _, headers in site.asked)


def test_a_password_and_a_cookie_stay_with_their_host(site, fetch):
    site.pages = {
        "/a": moved("/b", **{"set-cookie": "seen=1"}),
        "/b": moved(f"http://other.test:{site.port}/c"),
        "/c": (200, {}, b"Arrived"),
    }
    chip, text = fetch(f"http://me:hunter2@first.test:{site.port}/a")
    seen = [("authorization" in headers, headers.get("cookie")) for _, headers in site.asked]
    assert seen == [(True, None), (True, "seen=1"), (False, None)]
    assert text == b"Arrived"
    assert "hunter2" not in repr(chip)


@pytest.mark.parametrize("host", [LOOPBACK, "localhost", "innocent.test"])
def test_a_public_site_cannot_redirect_to_a_local_one(site, fetch, public, host):
    site.pages = {
        "/out": moved(f"http://public.test:{site.port}/in"),
        "/in": moved(f"http://{host}:{site.port}/admin"),
        "/admin": (200, {}, b"Local"),
    }
    with pytest.raises(AttachmentError, match=f"from a public address to a local one, {host}"):
        fetch(f"{site.url}/out")
    assert [path for path, _ in site.asked] == ["/out", "/in"]
    assert fetch(f"http://{host}:{site.port}/admin")[1] == b"Local"


def test_a_name_that_turns_local_is_judged_again(site, fetch, lookups, monkeypatch):
    monkeypatch.setattr(download, "is_public", lambda address: len(lookups) == 1)
    site.pages = {"/a": moved("/admin")}
    with pytest.raises(AttachmentError, match="to a local one"):
        fetch(f"http://public.test:{site.port}/a")
    assert [headers["host"] for _, headers in site.asked] == [f"public.test:{site.port}"]


def test_the_proxy_is_used_and_the_guard_holds_behind_it(site, fetch, public, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)
    site.pages = {
        "http://public.test/a": moved("http://gone.test/b"),  # which only the proxy knows
        "http://gone.test/b": (200, {}, b"Through"),
        "http://public.test/in": moved("http://intranet.test/"),
    }
    assert fetch("http://public.test/a")[1] == b"Through"
    with pytest.raises(AttachmentError, match="to a local one"):
        fetch("http://public.test/in")
    assert len(site.asked) == 3


def test_which_addresses_are_public():
    """They are only judged. Nothing connects to them."""
    local = ["127.0.0.1", "10.0.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "::1"]
    local += ["::", "fe80::1", "fd00::1", "::ffff:127.0.0.1", "64:ff9b::a00:1", "2002:7f00:1::"]
    assert [address for address in local if download.is_public(address)] == []
    assert all(map(download.is_public, ["93.184.215.14", "2606:4700::1", "198.18.0.5"]))


def test_a_certificate_is_checked_against_the_name_and_the_users_bundle(fetch, tmp_path):
    with Site(certify(tmp_path)) as site:
        site.pages = {"/a": (200, {}, b"Secure")}
        bundle = str(tmp_path / "ca.pem")
        assert fetch(f"https://{NAME}:{site.port}/a", ca_bundle=bundle)[1] == b"Secure"
        for host, trusted in ((NAME, ""), ("other.test", bundle)):
            with pytest.raises(AttachmentError, match="certificate isn't trusted"):
                fetch(f"https://{host}:{site.port}/a", ca_bundle=trusted)


FAILURES = {
    "missing": ((404, {}, b"Not the page"), "answered 404 Not Found"),
    "file": (moved("file:///etc/hostname"), "isn't http or https"),
    "ftp": (moved("ftp://other.test/a"), "isn't http or https"),
    "loop": (moved("/a"), "more than 10 times"),
    "port": (moved("http://other.test:99999/"), "isn't valid"),
    "no port": (moved("http://other.test:x/"), "isn't valid"),
    "name": (moved("http://gone.test/"), "no server has that name"),
    "declared": ((200, {"content-length": "5000"}, b""), "larger than 1 KB"),
    "undeclared": ((200, {}, b"a" * 5000), "larger than 1 KB"),
    "bomb": ((200, {"content-encoding": "gzip"}, gzip.compress(b"a" * 5000)), "larger than"),
    "stacked": ((200, {"content-encoding": "gzip, gzip"}, b""), "compressed it"),
    "cut": ((200, {"content-length": "500"}, b"Half"), "connection failed"),
}


@pytest.mark.parametrize("case", FAILURES)
def test_a_failure_names_its_cause(site, fetch, monkeypatch, case):
    monkeypatch.setattr(download, "SIZE_LIMIT", 1000)
    site.pages["/a"], cause = FAILURES[case]
    with pytest.raises(AttachmentError, match=f"^Can't fetch a: .*{cause}"):
        fetch(f"{site.url}/a")


def test_an_endless_answer_is_stopped_by_the_user_or_the_time_limit(site, fetch, monkeypatch):
    site.pages = {"/a": (200, {}, drip()), "/b": (200, {}, drip())}
    work = Work(lambda label, fraction: site.asked and work.cancel())
    with pytest.raises(Cancelled):
        fetch(f"{site.url}/a", work)
    monkeypatch.setattr(download, "SECONDS", 0.1)
    with pytest.raises(AttachmentError, match="took too long"):
        fetch(f"{site.url}/b")


@pytest.mark.parametrize("make", [samples.png, samples.mp4])
@pytest.mark.parametrize(
    ("login", "query", "fragment"),
    [("me:hush@", "", ""), ("hush@", "", ""), ("", "?token=hush", ""), ("", "", "#key=hush")],
)
def test_a_login_or_a_query_is_kept_from_the_provider(
    site, fetch, tmp_path, make, login, query, fragment
):
    name = f"a.{make.__name__}"
    site.pages = {f"/{name}{query}": (200, {}, make(tmp_path / name).read_bytes())}
    chip, _ = fetch(f"http://{login}{LOOPBACK}:{site.port}/{name}{query}{fragment}")
    assert chip.width and not chip.url and "hush" not in repr(chip)


def test_a_password_with_a_bare_slash_is_not_taken_for_a_path(fetch):
    with pytest.raises(AttachmentError, match="isn't valid"):
        fetch("http://me:hu/sh@first.test/a.png")


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("Is @http://me:p@ss@a.test/b.png?t=1, red?", "Is @http://a.test/b.png, red?"),
        ("@https://a.test/b?t=1 and @https://a.test?t", "@https://a.test/b and @https://a.test"),
        ('@"http://me@a.test/b.mp4?t=1"#1-2', '@"http://a.test/b.mp4"#1-2'),
        ("@http://a.test/b.mp4?t=1#0:01-0:02", "@http://a.test/b.mp4#0:01-0:02"),
        ("看＠http://a.test/b.png#key=1。", "看＠http://a.test/b.png。"),
        ("@http://a.test/b@2x.png", "@http://a.test/b@2x.png"),
        ("http://a.test/?q=1 `@http://a.test/?q=1`", "http://a.test/?q=1 `@http://a.test/?q=1`"),
    ],
)
def test_a_mention_loses_its_login_and_query(typed, sent):
    assert mentions.without_url_secrets(typed) == sent
