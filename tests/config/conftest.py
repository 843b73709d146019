import pytest

from minichat.config.home import find_home
from minichat.config.settings import Settings


@pytest.fixture
def load(home):
    """Settings as a new process would read them, after writing `config.toml`."""

    def load(text=""):
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return Settings(find_home())

    return load
