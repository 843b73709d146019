"""Two real windows and several chats, under seeded keys, switches, deletes and kills."""

import random
from contextlib import closing

import pytest

from minichat.config.home import find_home
from minichat.demo.script import Answer, Say, Think
from minichat.store import drafts, erasing
from minichat.store.blobs import Blobs
from minichat.store.database import Database
from tests.support import samples
from tests.support.running import configure, saved
from tests.support.terminal import terminals

ESCAPE = "\x1b[27u"
KEYS = [
    "\x0e",
    "\x1b1",
    "\x1b2",
    "\x1b[5;5~",
    "\x1b[6;5~",
    ESCAPE,
    "\x1b[Z",
    "\x0f",
    "\x14",
    "\x02",
]
STEPS = ["send"] * 8 + ["new"] * 5 + ["type"] * 3 + ["key"] * 14 + ["delete", "kill"] * 3


def stored_texts():
    """By conversation: what its prompts say, and what its drafts do."""
    prompts = {
        one.id: " ".join(turn.text for turn in one.turns.values() if turn.role == "user")
        for one in saved()
    }
    unsent = {}
    with closing(Database(find_home().database, save=False)) as database, database.reading() as db:
        for kept in drafts.read(db, "1"):
            unsent[kept.conversation] = f"{unsent.get(kept.conversation, '')} {kept.draft.text}"
    return prompts, unsent


def everything():
    prompts, unsent = stored_texts()
    return " ".join([*prompts.values(), *unsent.values()])


@pytest.mark.parametrize("seed", [1, 2])
def test_nothing_is_lost_and_nothing_comes_back(gateway, seed):
    configure(gateway)
    gateway.script(*[Answer(Think("hm " * 6), Say("so " * 6), rate=30)] * 99)
    rng, home = random.Random(seed), find_home()
    typed, deleted = [], {}
    with terminals() as launch:
        windows = [launch(), launch()]

        def type_a_word(window, ending):
            typed.append(f"w{len(typed):02}x")
            window.send(f"{typed[-1]} {ending}")
            window.until(lambda: [each.read(0) for each in windows] and typed[-1] in everything())

        for step in rng.sample(STEPS, len(STEPS)):
            number = rng.randrange(2)
            if step == "key":
                windows[number].send(rng.choice(KEYS))
            elif step == "new":
                windows[number].send("\x0e")
                type_a_word(windows[number], "\r")
            elif step == "kill":
                windows[number].process.kill()
                windows[number].process.wait()
                windows[number] = launch("-c")
                windows[number].settle()
            elif step == "delete" and len(saved()) > 1:
                for window in windows:
                    window.settle()
                prompts, unsent = stored_texts()
                victim = rng.choice(sorted(prompts, key=prompts.get))
                deleted[victim] = prompts[victim], unsent.get(victim, "")
                with closing(Database(home.database)) as database:
                    erasing.delete(database, Blobs(home.attachments), victim)
            else:
                type_a_word(windows[number], "\r" * (step == "send"))
        for window in windows:
            assert window.process.poll() is None, window.text
            window.process.terminate()
            window.ends()
    (prompts, _), kept = stored_texts(), everything()
    assert deleted and prompts and not deleted.keys() & prompts.keys()
    for word in typed:
        if any(word in sent for sent, _ in deleted.values()):
            assert word not in kept
        else:
            assert word in kept or any(word in unsent for _, unsent in deleted.values())
    for one in saved():
        assert all(one.branch(turn_id) for turn_id in one.turns)


def test_quitting_during_a_conversion_ends_cleanly_and_names_the_file(gateway, tmp_path):
    configure(gateway)
    video = samples.video(tmp_path / "long.mp4", times=[0, 60, 9 * 3600], fps=1, size=(640, 360))
    with terminals() as launch:
        terminal = launch("-a", str(video))
        terminal.sees("Converting long.mp4")
        terminal.send("\x11")
        assert terminal.ends() == 0 and b"Error" not in terminal.raw
        launch("-c").sees("minichat ended while converting: long.mp4")
