"""One client in a pty: starting it, sending a prompt and waiting for the reply."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random

from benchmarks.rig.clients import Client
from benchmarks.rig.corpus import markdown
from benchmarks.rig.server import Reply, Server
from benchmarks.rig.terminal import Terminal

PROBE = "ŧ"
KEYS = "абвгдежзийклмнопрстуфхцчшщъыьэюяαβγδεζηθικλμνξοπρστυφχψω"  # each typed once; in no reply
PROMPT = "Tell me more"
MOUSE_ON, WHEEL_DOWN = b"\x1b[?1006h", "\x1b[<65;60;15M"


class Failed(Exception):
    """The run has no figure; the message takes its place in the table."""


class Run:
    """One client with its own home and server."""

    def __init__(self, client: Client, server: Server, home: Path, seed: int, cap: float) -> None:
        self.client, self.server, self.home, self.cap = client, server, home, cap
        self.rng = Random(seed)
        self.env = client.configure(home, server.origin)
        self.figures: dict[str, float | str] = {}
        self.term: Terminal | None = None
        self.deadline = self.cpu_at_enter = 0.0
        self.scrolled = False

    def close(self) -> None:
        if self.term:
            self.term.close()
            self.term = None

    def pause(self, term: Terminal, seconds: float) -> None:
        time.sleep(seconds)
        if term.process.poll() is not None:
            raise Failed("exited")
        if time.monotonic() > self.deadline:
            raise Failed(">cap")

    def settle(self, term: Terminal) -> None:
        """Wait until the client has all but stopped using the CPU."""
        before = -1.0
        while (cpu := term.usage()[0]) - before > 0.015:
            before = cpu
            self.pause(term, 0.15)

    def launch(
        self, *arguments: str, watch: Iterable[str] = (), cwd: Path | None = None
    ) -> Terminal:
        """Start the client and type a probe until the composer shows it."""
        self.close()
        argv = self.client.argv(self.client.chat, self.home, self.server.origin)
        self.term = term = Terminal([*argv, *arguments], self.env, cwd or self.home)
        self.deadline = term.began + self.cap
        term.watched.update([PROBE, *watch])
        typed = 0
        while PROBE not in term.seen:
            if term.reading_keys():
                term.send(PROBE)
                typed += 1
            self.pause(term, 0.02 if typed else 0.005)
        self.settle(term)
        term.send("\x7f" * typed)
        self.settle(term)
        return term

    def reply(self, tokens: int, reasoning: int = 0, rate: float = 0) -> Reply:
        text, thoughts = markdown(self.rng, tokens), markdown(self.rng, reasoning, prose=True)
        sentinel = f"END{self.rng.getrandbits(32):08X}"
        return Reply(self.client.protocol, text, sentinel, thoughts, rate)

    def submit(self, term: Terminal, reply: Reply, prompt: str = PROMPT) -> float:
        self.server.reply = reply
        term.watched.add(reply.sentinel)
        term.send(prompt)
        self.settle(term)
        self.cpu_at_enter = term.usage()[0]
        return term.send(self.client.submit)

    def finish(self, term: Terminal, reply: Reply, tick: Callable[[], None] | None = None) -> float:
        """When the sentinel appeared, or when the client went idle with it below the fold."""
        busy_at, busy_cpu = time.monotonic(), term.usage()[0]
        while reply.sentinel not in term.seen:
            self.pause(term, 0.05)
            if tick:
                tick()
            now, cpu = time.monotonic(), term.usage()[0]
            if cpu - busy_cpu > 0.05 or (reply.rate and not reply.sent_at):
                busy_at, busy_cpu = now, cpu
            elif now - busy_at > 1.5 and not self.server.reply and MOUSE_ON in term.raw:
                self.scroll_to(term, reply.sentinel)
                self.cpu_at_enter += term.usage()[0] - busy_cpu
                return max(busy_at, reply.sent_at or 0)
            elif now - busy_at > 10:
                raise Failed("not shown")
        return term.seen[reply.sentinel]

    def scroll_to(self, term: Terminal, word: str) -> None:
        """Turn the mouse wheel for a client that has stopped following its own output."""
        began = time.monotonic()
        while word not in term.seen:
            if time.monotonic() - began > 10:
                raise Failed("not shown")
            term.send(WHEEL_DOWN * 20)
            self.settle(term)
        self.scrolled = True

    def turn(self, term: Terminal, reply: Reply, metric: str = "") -> float:
        """Seconds from Enter to the sentinel; returns once the client is idle again."""
        entered = self.submit(term, reply)
        self.figures[metric] = seconds = self.finish(term, reply) - entered
        self.settle(term)
        return seconds

    def warm(self) -> Terminal:
        """A client that has had one short turn, so that lazy imports are behind it."""
        term = self.launch()
        self.turn(term, self.reply(20))
        self.deadline = time.monotonic() + self.cap
        return term
