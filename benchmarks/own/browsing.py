"""10,000 conversations and 200,000 turns: start-up, the browser and search."""

import json
import shutil
from statistics import median

from benchmarks.own.figures import Figure, Workload
from benchmarks.own.fixtures import fixture, flush
from benchmarks.own.histories import NEWEST, write_many
from benchmarks.own.session import Session, pasted, require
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


def use_many(session: Session) -> None:
    source = fixture(session, f"history-v{len(MIGRATIONS)}.db", write_many)
    flush(shutil.copyfile(source, session.use_home("many").database))


def startup(session: Session) -> None:
    use_many(session)
    seconds: dict[str, list[float]] = {"empty": [], "many": []}
    for _ in range(6):
        for name, times in seconds.items():
            session.use_home(name)
            times.append(session.start_seconds())
    empty, many = (median(times[1:]) for times in seconds.values())  # the first makes files
    session.figures |= {"to echo s": many, "to echo, × no history": many / empty}


def browser(session: Session) -> None:
    use_many(session)
    playback, opens = Playback(session.launch()), []
    for name, query in QUERIES.items():
        opens.append(session.latency(playback, CTRL_R, lambda s: NEWEST in s and "You ─" in s))

        def found(screen: str, query: str = query) -> bool:
            _, _, results = screen.partition("› ")
            moved = not results.lstrip().startswith(NEWEST)
            return moved and any(word in results for word in query.split())

        # Pasted, so that one whole search is timed and no earlier letter has warmed it.
        session.figures[f"{name} ms"] = session.latency(playback, pasted(query), found)
        session.latency(playback, ESCAPE, lambda screen: "History" not in screen)
    session.figures |= {"first open ms": opens[0], "later opens ms": median(opens[1:])}


def search(session: Session) -> None:
    session.use_home("empty")
    bare = median(session.command("search", "the", "--json")[0] for _ in range(3))
    session.figures["with no history ms"] = bare * 1000
    use_many(session)
    for name, query in QUERIES.items():
        runs = [session.command("search", *query.split(), "--json") for _ in range(3)]
        found = json.loads(runs[0][1])
        require(len(found) == 1 if query == RARE else len(found) > 1, f"wrong matches for {query}")
        seconds = median(seconds for seconds, _ in runs)
        session.figures[f"{name}, ms more"] = (seconds - bare) * 1000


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
