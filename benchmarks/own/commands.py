"""Each command whose work can grow, on a usual input and on one ten times as large."""

import shutil
from functools import partial

from benchmarks.own.figures import Figure, Workload
from benchmarks.own.fixtures import fixture
from benchmarks.own.histories import CONVERSATIONS, EXCHANGES, long_conversation, write_many
from benchmarks.own.trial import Trial, require
from benchmarks.rig.playback import Playback
from minichat.store.migrations import MIGRATIONS

ESCAPE = "\x1b[27u"
SIZES = {"usual": 10, "tenfold": 1}  # what the largest size is divided by
# Each with a word that it puts on the screen.
IN_THE_CHAT = {
    "/help": "Shortcuts",
    "/chats": "Open chats",
    "/history": "Enter open",
    "/model": "bench",
    "/context": "leave out",
    "/inspect": "Request",
    "/usage": "Total",
    "/find FIRSTANSWER": "1 of 1",
    "/find the": " of ",
    "/copy": "OSC 52",
    "/save answer.md": "Saved",
    "/pipe wc -c": "wc -c",
    "/rename Another title": "Another title",
    "/pin": "Pinned",
    "/protocol responses": "responses ·",
    "/protocol chat": "chat ·",
    "/system Be brief": "Be brief",
    "/edit": "Editing",
    "/new": "on your mind",
    "/close": "Another title",
}
IN_THE_SHELL = (
    "list",
    "search FIRSTANSWER",
    "usage",
    "doctor",
    "ask --resume {id} --dry-run Hello",
    "export --all -o {size}.json",
    "delete --yes {id}",
)


def in_the_chat(trial: Trial) -> None:
    """A chat of 100K tokens, and one of 1M."""
    for size, part in SIZES.items():
        term = trial.launch("--resume", long_conversation(trial, EXCHANGES // part, size))
        (trial.home / "answer.md").unlink(missing_ok=True)
        playback = Playback(term)
        for command, word in IN_THE_CHAT.items():
            term.send(command)
            trial.settle(term)
            took = trial.latency(playback, "\r", lambda screen, word=word: word in screen)
            trial.figures[f"{command}, {size} ms"] = took
            for _ in range(2):
                term.send(ESCAPE)
                trial.settle(term)


def in_the_shell(trial: Trial) -> None:
    """Histories of 1,000 and 10,000 chats, each with a long chat as above."""
    for size, part in SIZES.items():
        write = partial(write_many, count=CONVERSATIONS // part)
        many = fixture(trial, f"history-v{len(MIGRATIONS)}-{CONVERSATIONS // part}.db", write)
        shutil.copy(many, trial.use_home(size).database)
        wanted = long_conversation(trial, EXCHANGES // part, size)
        for command in IN_THE_SHELL:
            seconds, printed = trial.command(*command.format(id=wanted, size=size).split())
            require(printed or command.startswith(("export", "delete")), f"{command}: no output")
            trial.figures[f"{command.split()[0]}, {size} s"] = seconds


WORKLOADS = {
    "chat-commands": Workload(
        in_the_chat, [Figure(f"{each}, {size} ms") for each in IN_THE_CHAT for size in SIZES]
    ),
    "shell-commands": Workload(
        in_the_shell,
        [Figure(f"{each.split()[0]}, {size} s") for each in IN_THE_SHELL for size in SIZES],
    ),
}
