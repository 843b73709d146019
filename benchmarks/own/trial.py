"""minichat in a pty, with the waits and gauges that the workloads share."""

import re
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.own.server import Script, Stage
from benchmarks.rig import corpus
from benchmarks.rig.clients import CLIENTS, MINICHAT
from benchmarks.rig.playback import Playback
from benchmarks.rig.run import PROBE, PROMPT, Failed, Run
from benchmarks.rig.server import Server
from benchmarks.rig.terminal import Terminal
from minichat.config.home import Home
from minichat.core.params import Protocol

CAP = 180  # seconds from a launch, or for one command
PATIENCE = 10  # seconds for the result of a key to show
CTRL_Q = "\x11"


class Trial(Run):
    def __init__(
        self, server: Server, home: Path, seed: int, protocol: Protocol, fixtures: Path
    ) -> None:
        client = CLIENTS["minichat"]
        chat, ask = (
            command.replace("--protocol chat", f"--protocol {protocol} --video clip")
            for command in (client.chat, client.one_shot)
        )
        super().__init__(replace(client, chat=chat, one_shot=ask), server, home, seed, CAP)
        self.seed, self.protocol, self.fixtures = seed, protocol, fixtures

    def use_home(self, name: str) -> Home:
        """Later launches and commands keep their history in this folder."""
        (folder := self.home / name).mkdir(exist_ok=True)
        self.env["MINICHAT_HOME"] = str(folder)
        return Home(folder, folder)

    def close(self) -> None:
        # A killed chat would bring its draft back at the next launch.
        if self.term and self.term.process.poll() is None:
            with suppress(OSError, subprocess.TimeoutExpired):
                self.term.send(CTRL_Q)
                self.term.process.wait(2)
        super().close()

    def settle(self, term: Terminal) -> None:
        """A finer clock allows a shorter wait than the peers get."""
        before = -1.0
        while (now := cpu(term)) - before > 0.004:
            before = now
            self.pause(term, 0.08)

    def marker(self) -> str:
        return f"END{self.rng.getrandbits(32):08X}"

    def script(self, *stages: Stage, ending: str = "") -> Script:
        sentinel = self.marker()
        return Script(self.protocol, [*stages, Stage(f"{ending}\n\n{sentinel}")], sentinel)

    def exchange(self, term: Terminal, text: str = "Noted.") -> tuple[Script, float]:
        """One short turn, and when Enter was pressed."""
        script = self.script(ending=text)
        entered = self.submit(term, script)
        self.wait_for(term, script.sentinel)
        self.settle(term)
        return script, entered

    def warm(self) -> Terminal:
        """Every kind of block has been drawn once, so that no import is timed."""
        term = self.launch()
        blocks = (corpus.paragraph, corpus.items, corpus.table, corpus.code)
        self.exchange(term, "\n\n".join(block(self.rng) for block in blocks))
        return term

    def start_seconds(self, *arguments: str, showing: str = PROBE) -> float:
        """From exec until a typed letter is echoed and `showing` is drawn."""
        term = self.launch(*arguments, watch=[showing])
        return max(term.seen[PROBE], self.wait_for(term, showing)) - term.began

    def wait_for(self, term: Terminal, word: str, seconds: float = PATIENCE) -> float:
        """When a word that is being watched was drawn."""
        give_up = time.monotonic() + seconds
        while word not in term.seen:
            require(time.monotonic() < give_up, f"nothing shown within {seconds:g} s")
            self.pause(term, 0.01)
        return term.seen[word]

    def latency(
        self, playback: Playback, act: str | Callable[[], float], shows: Callable[[str], object]
    ) -> float:
        """Milliseconds from keys, or an action, to the last frame that changed the screen."""
        term = playback.term
        playback.catch_up()
        act = partial(term.send, act) if isinstance(act, str) else act
        began, changed = act(), None
        while True:
            self.pause(term, 0.15)
            self.settle(term)  # first, since the emulator would delay the reader's clock
            changed = playback.catch_up() or changed
            if changed and shows(playback.text):
                return (changed - began) * 1000
            require(time.monotonic() < began + PATIENCE, "the result was not shown")

    def command(self, *arguments: str) -> tuple[float, str]:
        """The seconds that a subcommand took, start-up included, and its output."""
        return self._execute([*self.client.argv(MINICHAT, self.home, ""), *arguments])

    def ask(self, script: Script) -> None:
        self.server.reply = script
        argv = self.client.argv(self.client.one_shot, self.home, self.server.origin)
        self._execute([*argv, PROMPT])

    def _execute(self, argv: list[str]) -> tuple[float, str]:
        began = time.monotonic()
        done = subprocess.run(
            argv, env=self.env, cwd=self.home, input="", capture_output=True, text=True, timeout=CAP
        )
        require(not done.returncode, f"{argv[1]} exited {done.returncode}: {done.stderr[-80:]}")
        return time.monotonic() - began, done.stdout


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


def pasted(text: str) -> str:
    return f"\x1b[200~{text}\x1b[201~"


def cpu(term: Terminal) -> float:
    """Seconds on the process's own CPU clock, where /proc counts only in steps of 10 ms."""
    try:
        return time.clock_gettime(~term.process.pid << 3 | 2)  # as clock_getcpuclockid(3) does
    except OSError:
        raise Failed("exited") from None


def peak_mb(term: Terminal) -> float:
    """The kernel's high-water mark, which no sampling can miss."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{term.process.pid}/status").read_text())
    require(found, "exited")
    return int(found[1]) * 1024 / 1e6
