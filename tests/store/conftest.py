from contextlib import closing

import pytest

from minichat.store.blobs import Blobs
from minichat.store.database import Database


@pytest.fixture
def database(home):
    with closing(Database(home / "history.db")) as opened:
        yield opened


@pytest.fixture
def blobs(home):
    return Blobs(home / "attachments")
