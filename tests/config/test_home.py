"""The files that minichat writes for the user."""

from hypothesis import given
from hypothesis import strategies as st

from minichat.config.home import read_toml, write_toml

TEXTS = st.text() | st.text("\"'\\\n\r\t #a")
NAMES = st.sampled_from(["a", "b", "c d", "é.f"])
TABLES = st.fixed_dictionaries(
    {},
    optional={
        "text": TEXTS,
        "files": st.lists(TEXTS, max_size=3),
        "account": st.dictionaries(NAMES, TEXTS),
        "number": st.integers(0, 9),
    },
)


@given(st.lists(TABLES, min_size=1, max_size=3))
def test_a_file_reads_back_as_it_was_last_written(tmp_path_factory, tables):
    path = tmp_path_factory.mktemp("toml") / "a.toml"
    for table in tables:
        write_toml(path, table)
        assert read_toml(path) == table
