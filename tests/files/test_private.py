import json
import os
from pathlib import Path

import pytest

from minichat.files.private import why_private
from minichat.files.walk import walk
from tests.support.systems import set_user_folder, unix_files
from tests.support.trees import PRIVATE_KEY, armoured, write

FILES = {
    "notes.md": ("", None),
    ".env": ("", "hidden"),
    ".git/config": ("", "hidden_folder"),
    "ID_RSA": ("", "key"),
    "id_ed25519_work.bak": ("", "key"),
    "id_rsa.pub": ("ssh-rsa AAAA", None),
    "prod.env": ("", "key"),
    "credentials.toml": ("", "key"),
    "keys.toml": ("", "key"),
    "credentials.py": ("", None),
    "secrets/readme.md": ("", None),
    "client.p12": (b"0\x82\0", "key"),
    "master.key": ("0123abcd", "key"),
    "talk.key": (b"PK\x03\x04\0", None),
    "public.key": (armoured("PUBLIC KEY"), None),
    "chain.pem": (armoured("CERTIFICATE"), None),
    "both.pem": (armoured("CERTIFICATE") * 900 + armoured("EC PRIVATE KEY"), "key"),
    "deploy": (PRIVATE_KEY, "key"),
    "windows.txt": ("\ufeff" + PRIVATE_KEY.replace("\n", "\r\n"), "key"),
    "powershell.txt": (PRIVATE_KEY.encode("utf-16"), "key"),
    "account.json": (json.dumps({"private_key": armoured("PRIVATE KEY")}), "key"),
    "me.asc": (armoured("PGP PRIVATE KEY BLOCK"), "key"),
    "parser.py": ('HEADER = "-----BEGIN RSA PRIVATE KEY-----"\n', None),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_private_by_name_place_or_content(tmp_path, name):
    content, reason = FILES[name]
    write(tmp_path, {name: content})
    assert why_private(Path(name), tmp_path) == reason
    assert why_private(tmp_path / name, tmp_path / "elsewhere") == reason


@pytest.mark.parametrize("name", ["notes.md", ".env", ".git/config", "ID_RSA", "deploy"])
def test_a_link_is_as_private_as_its_target(tmp_path, name):
    content, reason = FILES[name]
    write(tmp_path, {name: content})
    (tmp_path / "link").symlink_to(name)
    assert why_private(Path("link"), tmp_path) == reason


def test_a_link_with_a_private_name_is_private(tmp_path):
    write(tmp_path, {"settings": ""})
    (tmp_path / ".env").symlink_to("settings")
    assert why_private(Path(".env"), tmp_path) == "hidden"


@pytest.mark.parametrize(
    ("cwd", "path", "reason"),
    [
        (".local/src/app", "main.py", None),
        (".local/src/app/docs", "../main.py", None),
        (".local/src/app", ".env", "hidden"),
        (".local/src/app", "../token", "hidden_folder"),
        (".local/src/app/.git", "config", "hidden_folder"),
        (".", ".local/src/app/main.py", "hidden_folder"),
        (".", ".ssh/config", "hidden_folder"),
        (".ssh", "config", "hidden_folder"),
        (".ssh", "../notes.md", None),
        (".config/gh", "hosts.yml", "hidden_folder"),
    ],
)
def test_only_the_project_worked_in_is_excused_its_hidden_parents(tmp_path, cwd, path, reason):
    repositories = (".", ".ssh", ".local/src/app")
    write(tmp_path, {f"{folder}/.git/config": "" for folder in repositories})
    assert why_private(Path(path), tmp_path / cwd) == reason


def test_what_git_ignores_is_private_on_request(tmp_path, monkeypatch):
    set_user_folder(monkeypatch, tmp_path)
    write(tmp_path, {".gitconfig": "[core]\n\texcludesFile = ~/mine\r\n", "mine": "*.local"})
    project = tmp_path / "project"
    write(project, {".git/HEAD": "", ".gitignore": "out/", "out/a": "", "b.local": "", "c": ""})
    (project / "link").symlink_to("out/a")
    for cwd in (project, tmp_path / "elsewhere"):
        for name in ("out", "out/a", "b.local", "link"):
            assert why_private(project / name, cwd) is None
            assert why_private(project / name, cwd, gitignore=True) == "ignored"
        assert why_private(project / "c", cwd, gitignore=True) is None


@unix_files
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert why_private(Path("pipe"), tmp_path) is None


def test_a_walk_yields_what_is_not_private_and_tells_of_the_rest(tmp_path):
    root = tmp_path / "project"
    write(root, {name: content for name, (content, _) in FILES.items()})
    write(root, {".gitignore": "out", "out/a": ""})
    private = {}
    found = set(walk(root, on_private=private.__setitem__))
    assert found == {root / name for name, (_, reason) in FILES.items() if not reason}
    assert [private[root / name] for name in (".git", "out", "deploy")] == [
        "hidden",
        "ignored",
        "key",
    ]
