import json
import re
from pathlib import Path

from tests.support.running import run, saved
from tests.support.systems import WINDOWS

EXPORT = Path(__file__).parent.parent / "data" / "export-format-1.json"


def test_a_conversation_goes_in_and_out_through_files_and_pipes(tmp_path):
    new_id = run("import", str(EXPORT)).stdout.strip()
    assert run("export", new_id).stdout.startswith("# How much fruit is there? 水果\n")
    assert run("export", new_id, "-o", str(tmp_path / "a.html")).stdout == ""
    assert "<h2>The total</h2>" in (tmp_path / "a.html").read_text("utf-8")
    piped = run("export", new_id, "--format", "json").stdout
    assert json.loads(piped)["turns"] == json.loads(EXPORT.read_bytes())["turns"]
    (copy := tmp_path / "a.json").write_bytes(piped.encode())
    source = str(copy) if WINDOWS else "/dev/stdin"
    assert run("import", source, piped=piped.encode()).returncode == 0
    one, other = saved()
    assert one.id != other.id and one.turns == other.turns


def test_a_refused_file_exits_2_and_creates_nothing(home, tmp_path):
    done = run("import", str(tmp_path / "missing.json"))
    assert (done.returncode, done.stdout) == (2, "")
    assert re.search("missing.json. (No such file|File not found)", done.stderr)
    assert not home.exists()


def test_an_export_hides_keys_that_this_process_never_used(home, tmp_path, monkeypatch):
    key = "sk-never-looked-up-0123456789"
    (tmp_path / "a.json").write_text(json.dumps([{"role": "user", "content": f"Is {key} valid?"}]))
    new_id = run("import", str(tmp_path / "a.json")).stdout.strip()
    monkeypatch.setenv("CLOUDSWAY_API_KEY", key)
    (home / "config.toml").write_text("broken = ")
    assert "Is [hidden] valid?" in run("export", new_id).stdout
