"""The main screens, as text. To renew them, run this file with MINICHAT_RENEW_SNAPSHOTS=1."""

import os
import re
from pathlib import Path

from minichat.demo.script import Answer, Say, Think

ANSWER = "## Token bucket\n\nIt allows **short** bursts.\n\n```python\ntokens -= 1\n```"


def steady(screen):
    """Without what depends on the clock."""
    screen = re.sub(r"[⠀-⣿] Thinking \d+ s", "* Thinking N s", screen)
    screen = re.sub(r"▾ Reasoning.*─", "▾ Reasoning ─", screen)
    screen = re.sub(r"( for| ·) [\d.]+ s\b|~\d+ tok/s", "", screen)
    return "".join(row.rstrip() + "\n" for row in screen.split("\n"))


async def matches(user, name):
    path = Path(__file__).with_name("snapshots") / f"{name}.txt"
    if os.environ.get("MINICHAT_RENEW_SNAPSHOTS"):
        await user.pilot.pause(0.3)
        path.write_text(steady(user.screen), "utf-8")
    await user.until(lambda: steady(user.screen) == path.read_text("utf-8"))


async def test_the_start(start):
    async with start(size=(120, 24)) as user:
        await user.sees("choose a model")
        await matches(user, "start")


async def test_an_exchange_and_the_thinking_for_the_next(start, gateway):
    gateway.script(
        Answer(Think("Keep it short."), Say(ANSWER)),
        Answer(Think("Weigh the two. " * 20), Say("never"), stall_after=8),
    )
    async with start(size=(80, 24)) as user:
        await user.say("Explain a rate limiter")
        await matches(user, "exchange")
        await user.enter("And a leaky bucket?")
        await user.sees("Thinking", "Weigh")
        await matches(user, "thinking")


async def test_chips(start, tmp_path):
    (tmp_path / "notes.txt").write_text("word " * 600)
    (tmp_path / "log.txt").write_text("word " * 360_000)
    async with start(size=(80, 24)) as user:
        await user.type("Compare @notes.txt with @log.txt please")
        await user.sees("half your context")
        await matches(user, "chips")
