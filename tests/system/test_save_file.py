"""Writing a piece of an answer to a file."""

import pytest

from minichat.core.errors import UsageError
from minichat.system.save_file import plan_save


def test_a_new_file_is_written_under_a_quoted_name(tmp_path):
    save = plan_save("x = 1\n", '"my net.py"', tmp_path)
    assert not (save.found or list(tmp_path.iterdir()))
    save.write()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"my net.py": "x = 1\n"}


def test_a_replaced_file_keeps_its_link_mode_mark_and_line_ends(tmp_path):
    real = tmp_path / "real.py"
    real.write_bytes(b"\xef\xbb\xbfa\r\nb\r\n")
    real.chmod(0o775)
    (tmp_path / "link.py").symlink_to(real)
    assert plan_save("a\nb\n", "link.py", tmp_path).diff == ""
    save = plan_save("a\nc\n", "link.py", tmp_path)
    assert save.diff.splitlines()[3:] == [" a", "-b", "+c"]
    save.write()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"\xef\xbb\xbfa\r\nc\r\n", 0o775)


@pytest.mark.parametrize("existed", [True, False])
def test_a_file_that_changed_since_the_diff_is_left_alone(tmp_path, existed):
    path = tmp_path / "net.py"
    if existed:
        path.write_text("old\n")
    save = plan_save("new\n", "net.py", tmp_path)
    path.write_text("edited meanwhile\n")
    with pytest.raises(UsageError, match="changed meanwhile"):
        save.write()
    assert path.read_text() == "edited meanwhile\n"


def test_a_binary_file_has_no_diff_but_is_known_to_be_there(tmp_path):
    (tmp_path / "a.png").write_bytes(b"\x89PNG\0")
    save = plan_save("text", "a.png", tmp_path)
    assert save.found
    assert save.diff is None


@pytest.mark.parametrize(
    ("name", "cause"),
    [(".", "folder"), ("new/", "folder"), ("no/net.py", "no folder"), ("x" * 300, "Can't write")],
)
def test_a_path_that_takes_no_file_is_refused(tmp_path, name, cause):
    with pytest.raises(UsageError, match=cause):
        plan_save("text", name, tmp_path).write()
