"""Folders, patterns and URLs through `ask`."""

import pytest

from tests.support import samples
from tests.support.running import chatting, configure, run, saved, say
from tests.support.sites import Site
from tests.support.trees import write


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


def test_a_pattern_that_the_shell_expanded_attaches_every_file(gateway, tmp_path):
    photos = [samples.png(tmp_path / f"photo{number}.jpg").name for number in range(6)]
    assert run("ask", "-a", *photos, "Describe", cwd=tmp_path).returncode == 0
    raw = gateway.requests[0].raw.decode()
    assert all(f"[Image: {photo}]" in raw for photo in photos)
    assert '"Describe"' in raw


def test_a_private_file_in_an_expanded_pattern_stops_the_run(gateway, tmp_path):
    write(tmp_path, {"a.json": "{}", "secrets.json": "{}"})
    done = run("ask", "-a", "a.json", "secrets.json", "Compare", cwd=tmp_path)
    assert done.returncode == 2 and "secrets.json is key material" in done.stderr
    assert not gateway.requests


def test_what_is_skipped_or_stays_text_is_said(gateway, tmp_path):
    write(tmp_path, {"src/net.py": "a\nb\nc\n", "src/.env": "SECRET", "test/x.py": "UNASKED"})
    words = ["test", "@src/net.py:2-3", "as @Next.js does, thanks @test"]
    done = run("ask", "-a", "src", *words, cwd=tmp_path)
    assert done.returncode == 0
    for said in (
        "src/ · 1 file",
        "private (1): src/.env",
        "@Next.js attached no",
        "@test attached no",
    ):
        assert said in done.stderr
    raw = gateway.requests[0].raw
    assert rb"2\tb\n3\tc" in raw and b"SECRET" not in raw and b"UNASKED" not in raw
    leaving = ("--leave-out", "net.py", "--leave-out", "src")
    assert run("ask", "-c", *leaving, "Again", cwd=tmp_path).returncode == 0
    assert gateway.requests[1].raw.count(b"was left out") == 2


def test_a_local_url_is_fetched_without_the_key_and_never_from_inside_a_prompt(gateway):
    with Site() as site:
        site.pages["/article"] = 200, {"content-type": "text/html"}, b"<p>Two words</p>"
        refused = run("ask", f"summarise @{site.url}/article")
        assert refused.returncode == 2 and "attach it with -a" in refused.stderr
        assert not site.asked
        assert run("ask", "summarise", f"@{site.url}/article").returncode == 0
    ((_, headers),) = site.asked
    assert set(headers) == {"host", "user-agent", "accept", "accept-encoding"}
    assert b"Two words" in gateway.requests[0].raw


def test_an_export_has_no_names_of_skipped_private_files(tmp_path):
    tree = {"notes.md": "Hello", ".hush": "a", "hush.tfvars": "b", "hush.log": "c"}
    write(tmp_path / "app", tree | {".gitignore": "*.log"})
    done = run("ask", "-a", "app", "Sum up", cwd=tmp_path)
    assert done.stderr.count("hush") == 3
    [conversation] = saved()
    for name in ("a.json", "a.md", "a.html"):
        assert run("export", conversation.id, "-o", name, cwd=tmp_path).returncode == 0
        exported = (tmp_path / name).read_text(encoding="utf-8")
        assert "app/" in exported and "hush" not in exported


@pytest.mark.parametrize("through", ["-a", "@", "chat"])
async def test_no_login_or_query_of_an_address_reaches_the_provider(gateway, tmp_path, through):
    with Site() as site:
        site.pages = {"/a.png?t=hush": (200, {}, samples.png(tmp_path / "a.png").read_bytes())}
        url = f"{site.url}/a.png?t=hush".replace("//", "//me:hush@")
        if through == "chat":
            async with chatting() as chat:
                await say(chat, f"What is @{url}?", url)
        else:
            words = ["-a", url] if through == "-a" else [f"@{url}"]
            assert run("ask", *words, "What is it?").returncode == 0
    assert b"image/png" in gateway.requests[0].raw
    assert not any(b"hush" in request.raw for request in gateway.requests)
