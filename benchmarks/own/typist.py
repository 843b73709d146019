"""Types while something else goes on, and times each key's echo."""

import statistics
from itertools import islice

from benchmarks.own.trial import CAP, Trial, require
from benchmarks.rig.run import KEYS
from benchmarks.rig.terminal import Terminal

# Each is typed once and is in no reply, so seeing it drawn is its echo.
LETTERS = KEYS + "".join(map(chr, [*range(0x48A, 0x530), *range(0x1401, 0x166D)]))
MOST_AT_ONCE = 600  # leaves letters for a later stage


class Typist:
    def __init__(self, trial: Trial, term: Terminal) -> None:
        self._trial, self._term, self._letters = trial, term, iter(LETTERS)

    def until(self, word: str, gap: float) -> list[float]:
        """Echo times in milliseconds. It never waits for an echo, so a stall shows in full."""
        trial, term, typed = self._trial, self._term, {}
        for key in islice(self._letters, MOST_AT_ONCE):
            term.watched.add(key)
            typed[key] = term.send(key)
            # Uneven, so that keys don't fall in step with frames.
            trial.pause(term, gap * trial.rng.uniform(0.5, 1.5))
            if word in term.seen:
                break
        trial.wait_for(term, word, CAP)
        return [(trial.wait_for(term, key) - at) * 1000 for key, at in typed.items()]


def p95(echoes: list[float]) -> float:
    require(len(echoes) >= 10, f"only {len(echoes)} keys were typed in time")
    return statistics.quantiles(echoes, n=20, method="inclusive")[18]
