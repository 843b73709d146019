import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from minichat.files.private import why_private
from minichat.files.walk import walk
from tests.support.systems import set_user_folder, unix_files
from tests.support.trees import PRIVATE_KEY, armoured, write

SECRET_NAMES = """
    terraform.tfvars prod.auto.tfvars.json terraform.tfstate terraform.tfstate.1700000000.backup
    env.local env.production.local app.env.staging client_secret_1.json client_secrets.json
    client_secret_1-a.apps.googleusercontent.com.json service-account.json token.json secret.yaml
    secrets.prod.yml db-secrets.toml aws_credentials.csv me_accessKeys.csv api_key.txt kubeconfig
    office.ovpn _netrc local.settings.json wp-config.php github-recovery-codes.txt cookies.txt
"""
PLAIN_NAMES = """
    main.tf terraform.tfvars.example env.example env.py env.d.ts env.test.js environment.yml
    client_secret.py tokens.json tokenizer.json secrets.md secretary.txt passwords.py
"""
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
    **dict.fromkeys(SECRET_NAMES.split(), ("", "key")),
    **dict.fromkeys(PLAIN_NAMES.split(), ("", None)),
    "credentials (1).json": ("", "key"),
    "Chrome Passwords.csv": ("", "key"),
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


needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git reads its own settings")


@pytest.fixture
def project(tmp_path, monkeypatch):
    set_user_folder(monkeypatch, tmp_path)
    for name in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    write(tmp_path, {"my rules": "*.local", "project/a.local": "", "project/b": ""})
    return tmp_path / "project"


@needs_git
@pytest.mark.parametrize(
    "config",
    [
        "[include]\npath = more",
        '[includeIf "gitdir:project/"]\npath = more',
        '[core] excludesFile = "~/my rules"',
        "[core]\nexcludesFile = ../my rules\n[other]\nexcludesFile = none",
    ],
)
def test_the_users_ignore_file_is_the_one_that_git_finds(project, config):
    write(project.parent, {".gitconfig": config, "more": "[core]\nexcludesFile = ~/my rules"})
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    assert subprocess.check_output(["git", "check-ignore", "a.local"], cwd=project)
    assert list(walk(project)) == [project / "b"]
    assert why_private(Path("a.local"), project, gitignore=True) == "ignored"


@needs_git
@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize("setting", ["true", "false"])
def test_letter_case_counts_as_it_does_for_git(project, monkeypatch, setting, has_git):
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    subprocess.run(["git", "config", "core.ignoreCase", setting], cwd=project, check=True)
    names = ["SECRET.txt", "Out/a", "sub/notes.md"]
    write(project, {".gitignore": "secret.txt\nout/", "sub/.gitignore": "*.MD"})
    write(project, dict.fromkeys(names, ""))
    if not has_git:
        monkeypatch.setenv("PATH", "")
    sent = set(walk(project))
    for name in names:
        assert (project / name in sent) == (setting == "false")
        assert bool(why_private(Path(name), project, gitignore=True)) == (setting == "true")


def test_a_rule_fits_a_name_in_decomposed_form(project):
    write(project, {".gitignore": "r\xe9sum\xe9.md\n*.local", "re\u0301sume\u0301.md": ""})
    assert list(walk(project)) == [project / "b"]


@pytest.mark.parametrize(
    ("name", "private"),
    [
        ("Library/Mail/inbox", True),
        ("AppData/Roaming/app/state", True),
        ("snap/chromium/common/History", True),
        ("backup/me/Library/Application Support/app/state", True),
        ("mnt/c/Users/me/AppData/Roaming/app/state", True),
        ("books/Library/novel.txt", False),
        ("app/snap/snapcraft.yaml", False),
    ],
)
def test_what_programs_keep_for_themselves_is_private(tmp_path, monkeypatch, name, private):
    set_user_folder(monkeypatch, tmp_path)
    write(tmp_path, {name: ""})
    assert bool(why_private(Path(name), tmp_path)) == private
    assert (tmp_path / name not in walk(tmp_path)) == private


@pytest.mark.parametrize(
    "folder", ["Library/Mobile Documents", "Library/CloudStorage/Dropbox", "AppData/Local/Temp"]
)
def test_the_users_own_files_in_there_are_not(tmp_path, monkeypatch, folder):
    set_user_folder(monkeypatch, tmp_path)
    write(tmp_path, {f"{folder}/a.txt": ""})
    assert why_private(Path(folder, "a.txt"), tmp_path) is None
