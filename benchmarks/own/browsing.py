"""10,000 conversations and 200,000 turns: start-up, the browser and search."""

import json
import shutil
from statistics import median

from benchmarks.own.figures import Figure, Workload
from benchmarks.own.fixtures import fixture, flush
from benchmarks.own.histories import CONVERSATIONS, NEWEST, write_many
from benchmarks.own.trial import Trial, pasted, require
from benchmarks.own.vocabulary import RARE
from benchmarks.rig.playback import Playback
from minichat.store.migrations import MIGRATIONS

CTRL_R, ESCAPE = "\x12", "\x1b"
QUERIES = {
    "common word": "the",
    "two letters": "re",
    "rare word": RARE,
    "two words": "latency parser",
    "Chinese word": "缓存",
}


def use_many(trial: Trial) -> None:
    source = fixture(trial, f"history-v{len(MIGRATIONS)}-{CONVERSATIONS}.db", write_many)
    flush(shutil.copyfile(source, trial.use_home("many").database))


def startup(trial: Trial) -> None:
    use_many(trial)
    seconds: dict[str, list[float]] = {"empty": [], "many": []}
    for _ in range(6):
        for name, times in seconds.items():
            trial.use_home(name)
            times.append(trial.start_seconds())
    empty, many = (median(times[1:]) for times in seconds.values())  # the first makes files
    trial.figures |= {"to echo s": many, "to echo, × no history": many / empty}


def browser(trial: Trial) -> None:
    use_many(trial)
    playback, opens = Playback(trial.launch()), []
    for name, query in QUERIES.items():
        opens.append(trial.latency(playback, CTRL_R, lambda s: NEWEST in s and "┃" in s))

        def found(screen: str, query: str = query) -> bool:
            _, _, results = screen.partition("› ")
            moved = not results.lstrip().startswith(NEWEST)
            return moved and any(word in results for word in query.split())

        # Pasted, so that one whole search is timed and no earlier letter has warmed it.
        trial.figures[f"{name} ms"] = trial.latency(playback, pasted(query), found)
        trial.latency(playback, ESCAPE, lambda screen: "History" not in screen)
    trial.figures |= {"first open ms": opens[0], "later opens ms": median(opens[1:])}


def search(trial: Trial) -> None:
    trial.use_home("empty")
    bare = median(trial.command("search", "the", "--json")[0] for _ in range(3))
    trial.figures["with no history ms"] = bare * 1000
    use_many(trial)
    for name, query in QUERIES.items():
        runs = [trial.command("search", *query.split(), "--json") for _ in range(3)]
        found = json.loads(runs[0][1])
        require(len(found) == 1 if query == RARE else len(found) > 1, f"wrong matches for {query}")
        seconds = median(seconds for seconds, _ in runs)
        trial.figures[f"{name}, ms more"] = (seconds - bare) * 1000


WORKLOADS = {
    # Two equal starts differ by a few percent, so a limit of exactly 1 would be a coin toss.
    "startup": Workload(
        startup, [Figure("to echo s"), Figure("to echo, × no history", at_most=1.05)]
    ),
    "browser": Workload(
        browser,
        [Figure(f"{name} ms", under=100) for name in ("first open", "later opens", *QUERIES)],
    ),
    "search": Workload(
        search,
        [Figure("with no history ms"), *(Figure(f"{q}, ms more", under=100) for q in QUERIES)],
    ),
}
