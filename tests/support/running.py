"""minichat as a real process or as a Chat in this one, with every provider at the gateway."""

import json
import os
import subprocess
import sys
import time
from contextlib import asynccontextmanager, closing, contextmanager, suppress

import tomli_w

from minichat.attach.sources.paths import resolve
from minichat.chat.approvals import Verdict
from minichat.chat.chat import Chat
from minichat.chat.composing.outbox import Outbox
from minichat.chat.opening import latest_id, open_conversation
from minichat.chat.workspace import Workspace
from minichat.config.home import find_home
from minichat.config.settings import Settings
from minichat.core.draft import Draft
from minichat.core.events import Notice
from minichat.store import conversations, history
from minichat.store.database import Database
from minichat.wording.problems import worded
from tests.support.systems import open_terminal

PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def configure(gateway, **settings):
    """No built-in provider keeps its own host, so no fault in a test can reach one."""
    names = ("minimax", "minimax-cn", "cloudsway", "modelsite")
    providers = {name: {"base_url": gateway.url} for name in names}
    home = find_home()
    home.config.mkdir(exist_ok=True)
    home.config_file.write_text(tomli_w.dumps({"retries": 0, "providers": providers} | settings))


@contextmanager
def started(*arguments, before="", **options):
    """`before` is Python that the process runs first."""
    entry = ["-c", f"{before}\nimport minichat.__main__"] if before else ["-m", "minichat"]
    with subprocess.Popen([sys.executable, *entry, *arguments], **PIPES | options) as process:
        try:
            yield process
        finally:
            process.kill()


def run(*arguments, piped=None, **options):
    if piped is not None:
        options["stdin"] = subprocess.PIPE
    with started(*arguments, **options) as process:
        return finished(process, piped)


def finished(process, piped=None):
    out, err = process.communicate(piped, timeout=60)
    out, err = (out or b"").decode(), (err or b"").decode()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def run_json(*arguments, **options):
    done = run(*arguments, "--json", **options)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def run_on_terminal(*arguments, typed=b""):
    """The exit status, and every byte that reached the terminal."""
    ours, theirs = open_terminal(80, 24)
    streams = dict.fromkeys(PIPES, theirs)
    with started(*arguments, env=os.environ | {"TERM": "xterm-256color"}, **streams) as process:
        os.close(theirs)
        os.write(ours, typed)
        shown = b""
        with suppress(OSError):
            while data := os.read(ours, 65536):
                shown += data
        os.close(ours)
        return process.wait(), shown


def wait_for(condition):
    give_up = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)


def saved():
    """Every stored conversation, newest first, read without changing anything."""
    with closing(Database(find_home().database, save=False)) as database:
        return [conversations.load(database, entry.id) for entry in history.newest(database)]


def saved_branch():
    return next((one.branch(one.tip) for one in saved()), [])


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def allow(call):
    return Verdict("once")


@asynccontextmanager
async def chatting(cwd=None, approve=allow, resume=False, save=True, project="", **flags):
    """A chat that gathers its events in `events`, with an `outbox` as the UI would give it."""
    workspace = Workspace(Settings(find_home()), save=save, cwd=cwd)
    wanted = latest_id(workspace) if resume else None
    conversation = open_conversation(workspace, wanted, flags, project=project)
    chat = Chat(workspace, conversation, approve)
    chat.events = []
    chat.outbox = Outbox(chat)
    chat.listeners.append(lambda event: chat.events.append(event))
    try:
        yield chat
    finally:
        await chat.outbox.close()
        await workspace.close()


def send(chat, text, *files):
    sources = [source for file in files for source in resolve(str(file), chat.workspace.cwd)]
    chat.outbox.attach(sources)
    chat.outbox.put(Draft(text))
    chat.outbox.send()


async def say(chat, text, *files):
    """Send a message, and return the last turn of its answer."""
    send(chat, text, *files)
    await chat.outbox.idle()
    assert chat.branch, notices(chat)
    return chat.branch[-1]


def notices(chat):
    return [event.text for event in map(worded, chat.events) if isinstance(event, Notice)]
