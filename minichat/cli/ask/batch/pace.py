"""How many requests a batch may have open, given what the server says of its rate limit."""

import time

from minichat.core.problems import Problem

# MiniMax's codes for too many requests, tokens and connections, and for too quick a rise.
_LIMIT_CODES = (1002, 1039, 1041, 2045)
_ANSWERS_PER_STEP = 5


def is_rate_limit(problem: Problem | None) -> bool:
    if not problem or problem.cause != "server":
        return False
    return problem.status == 429 or problem.code in _LIMIT_CODES


class RateLimiter:
    """A refusal halves the jobs and holds back new ones. Answers bring them back one by one."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.jobs = most
        self._held_until = 0.0  # on the monotonic clock
        self._answers = 0  # since `jobs` last changed

    @property
    def is_held(self) -> bool:
        return time.monotonic() < self._held_until

    def refused(self, until: float) -> None:
        if not self.is_held:  # requests that were open together are refused together
            self.jobs = max(self.jobs // 2, 1)
        self._held_until = max(self._held_until, until)
        self._answers = 0

    def answered(self) -> None:
        self._answers += 1
        if self._answers >= _ANSWERS_PER_STEP and self.jobs < self.most:
            self.jobs += 1
            self._answers = 0
