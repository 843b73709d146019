import base64
from functools import partial

import pytest

from minichat.ui.app import ChatApp
from tests.support.driving import running


@pytest.fixture
def start(tmp_path, gateway):
    return partial(running, tmp_path, gateway)


@pytest.fixture
def copies(monkeypatch):
    """What reaches the terminal's clipboard, as over SSH."""
    monkeypatch.setenv("SSH_TTY", "1")
    texts = []

    def write(app, sequence):
        if sequence.startswith("\x1b]52;c;"):
            texts.append(base64.b64decode(sequence[7:-1]).decode())

    monkeypatch.setattr(ChatApp, "write_terminal", write)
    return texts
