import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from minichat.core.params import PROTOCOLS
from minichat.demo.server import serve
from minichat.system.workers import Workers
from tests.support.gateway import Gateway
from tests.support.guard import sitecustomize as guard
from tests.support.systems import skip_at_links

KEY = "sk-test-0123456789abcdefghijklmnop"

guard.pass_on(os.environ)

settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported and collected stays to the end, so walking it for garbage is wasted."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_xdist_auto_num_workers():
    """Many tests wait for a process or a terminal, which would leave a small machine idle."""
    return max(4, os.cpu_count() or 1)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home, and none of the developer's keys, proxies, terminal or language."""
    for name in list(os.environ):
        if name.upper().endswith(("_API_KEY", "_PROXY", "_ENDPOINT")) or name in (
            "TMUX",
            "STY",
            "NO_COLOR",
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LANGUAGE", "en")  # it outranks the locale, and leaves the encoding alone
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("MINICHAT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def outside_log(tmp_path_factory, monkeypatch):
    """A test fails if it, or any process that it starts, tries a host beyond this machine."""
    log = tmp_path_factory.getbasetemp() / "outside-hosts.log"
    log.write_text("")
    monkeypatch.setenv(guard.LOG_VARIABLE, str(log))
    yield log
    assert not log.read_text(), "a host beyond this machine was tried"


@pytest.fixture(autouse=True)
def links(monkeypatch):
    skip_at_links(monkeypatch)


@pytest.fixture
def gateway(monkeypatch):
    """The strict gateway on a loopback socket, at `gateway.url`, with its key set."""
    monkeypatch.setenv("MINICHAT_API_KEY", KEY)
    strict = Gateway(KEY)
    with serve(strict) as strict.url:
        yield strict


@pytest.fixture
def no_workers(monkeypatch):
    """For a test that patches a reader, which a worker process would not see."""
    monkeypatch.setattr(Workers, "run", Workers.in_thread)


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    return request.param
