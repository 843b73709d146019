"""A conversation of 1M tokens and 1,000 turns: reopening, moving about, sending, exporting."""

import json
from functools import partial
from statistics import median

from benchmarks.own.figures import Figure, Workload
from benchmarks.own.histories import FIRST, LAST, LONG_CHARACTERS, long_conversation
from benchmarks.own.trial import Trial, peak_mb, require
from benchmarks.rig.playback import Playback
from benchmarks.rig.terminal import COLS, ROWS

PAGE_UP, PAGE_DOWN, CTRL_S, CTRL_T = "\x1b[5~", "\x1b[6~", "\x13", "\x14"
FORMATS = ("json", "md", "html")


def reopen(trial: Trial) -> None:
    wanted, plain, long = long_conversation(trial), [], []
    for _ in range(3):  # in turn, so that the machine's drift touches both alike
        trial.use_home("empty")
        plain.append(trial.start_seconds())
        trial.use_home("long")
        long.append(trial.start_seconds("--resume", wanted, showing=LAST))
    trial.figures |= {
        "on screen s": median(long),
        "on screen, × plain start": median(long) / median(plain),
        "peak MB": peak_mb(trial.term),
    }


def navigate(trial: Trial) -> None:
    """Each figure is the slowest of its tries, since the first is the one with cold caches."""
    term = trial.launch("--resume", long_conversation(trial))
    playback, figures = Playback(term), trial.figures
    timed = partial(trial.latency, playback)

    def resize(cols: int, rows: int) -> float:
        def fits(screen: str) -> bool:
            *_, border, status = screen.split("\n")
            return "╯" in border and len(border.rstrip()) > cols - 40 and "F1" in status

        playback.catch_up()
        playback.screen.resize(rows, cols)
        return timed(partial(term.resize, cols, rows), fits)

    figures["page ms"] = max(
        *(timed(PAGE_UP, lambda screen: LAST not in screen) for _ in range(5)),
        timed(PAGE_DOWN, lambda screen: LAST not in screen),
    )
    figures["resize ms"] = max(resize(90, 30), resize(200, 60), resize(COLS, ROWS))
    figures["toggle reasoning ms"] = max(
        timed(CTRL_T, lambda screen: "▾ Reasoning" in screen),
        timed(CTRL_T, lambda screen: "▾ Reasoning" not in screen),
    )
    timed("\t", lambda screen: "y copy" in screen)
    figures["jump to the top ms"] = timed("g", lambda screen: FIRST in screen)
    figures["jump to the end ms"] = timed("G", lambda screen: LAST in screen)
    # Last, because the sidebar takes the focus when it opens.
    figures["toggle sidebar ms"] = max(
        timed(CTRL_S, lambda screen: "This chat" not in screen),
        timed(CTRL_S, lambda screen: "This chat" in screen),
    )
    figures["peak MB"] = peak_mb(term)


def send(trial: Trial) -> None:
    term = trial.launch("--resume", long_conversation(trial))
    for which in ("first", "next"):
        script, entered = trial.exchange(term)
        whole = len(script.request) > LONG_CHARACTERS and FIRST.encode() in script.request
        require(whole, "the request lacked part of the conversation")
        trial.figures[f"{which} Enter to first byte ms"] = (script.first_byte - entered) * 1000
    trial.figures["peak MB"] = peak_mb(term)


def transfer(trial: Trial) -> None:
    wanted, figures = long_conversation(trial), trial.figures

    def check(name: str) -> None:
        text = (trial.home / name).read_text()
        require(len(text) > LONG_CHARACTERS and LAST in text, f"{name} is incomplete")

    for form in FORMATS:
        figures[f"export {form} s"], _ = trial.command("export", wanted, "-o", f"cli.{form}")
        check(f"cli.{form}")

    term = trial.launch("--resume", wanted)
    playback = Playback(term)
    for form in FORMATS:
        name = f"chat.{form}"
        trial.latency(playback, f"/export {name}", lambda screen: "/export" in screen)
        said = trial.latency(playback, "\r", lambda s, name=name: name in s and "/export" not in s)
        figures[f"/export {form} s"] = said / 1000
        check(name)
    trial.close()

    _, request = trial.command("ask", "--resume", wanted, "--dry-run", "And then?")
    (trial.home / "messages.json").write_text(json.dumps(json.loads(request)["messages"]))
    for kind, name in ("json", "cli.json"), ("messages", "messages.json"):
        trial.use_home(f"imported-{kind}")
        figures[f"import {kind} s"], printed = trial.command("import", name)
        trial.command("export", printed.strip(), "-o", f"from-{kind}.md")
        check(f"from-{kind}.md")


MOVES = "page", "jump to the top", "jump to the end", "resize", "toggle reasoning", "toggle sidebar"
TRANSFERS = [f"{how} {form}" for how in ("export", "/export") for form in FORMATS]
WORKLOADS = {
    "reopen": Workload(
        reopen,
        [
            Figure("on screen s"),
            Figure("on screen, × plain start", at_most=1.5),
            Figure("peak MB", under=150),
        ],
    ),
    "navigate": Workload(
        navigate,
        [*(Figure(f"{move} ms", under=50) for move in MOVES), Figure("peak MB", under=150)],
    ),
    "send": Workload(
        send,
        [
            Figure("first Enter to first byte ms", under=150),
            Figure("next Enter to first byte ms", under=150),
            Figure("peak MB"),
        ],
        streams=True,
    ),
    "transfer": Workload(
        transfer,
        [Figure(f"{name} s", under=2) for name in (*TRANSFERS, "import json", "import messages")],
    ),
}
