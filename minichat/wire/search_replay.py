"""How the web searches of a branch go back: as they came, as tool calls, or not at all."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from minichat.core.searches import Search, is_query, search_id, searches_in
from minichat.core.turns import Origin, Turn

Place = tuple[str, int]  # a turn's id, and a part's position in it
# A search stands for a tool call with its result, which any model and protocol can read.
Fate = Literal["kept", "dropped"] | Search


def search_fates(sent: Sequence[Turn], target: Origin) -> dict[Place, Fate]:
    """For each query and block of results. Servers refuse one of the two without the other."""
    fates: dict[Place, Fate] = {}
    for is_prompt, run in groupby(sent, lambda turn: turn.role == "user"):
        if not is_prompt:
            answer = list(run)
            goes_on = answer[-1] is sent[-1] and answer[-1].status == "complete"
            fates |= _fates_in(answer, target, goes_on)
    return fates


def _fates_in(answer: Sequence[Turn], target: Origin, goes_on: bool) -> dict[Place, Fate]:
    searches = iter(searches_in(part for turn in answer for part in turn.parts))
    own = all(turn.origin == target for turn in answer if turn.role == "assistant")
    fates: dict[Place, Fate] = {}
    waiting: list[str] = []  # the ids of kept queries whose results are still to come
    for turn in answer:
        for n, part in enumerate(turn.parts):
            belongs_to = search_id(part)
            if belongs_to is None:
                continue
            fates[turn.id, n] = "dropped"
            if is_query(part):
                search = next(searches)
                ended = search.state != "pending"
                # The server runs an open query when the answer goes on.
                if own and (ended or (goes_on and turn.status == "complete")):
                    fates[turn.id, n] = "kept"
                    waiting.append(belongs_to)
                elif ended:
                    fates[turn.id, n] = search
            elif belongs_to in waiting:
                waiting.remove(belongs_to)
                fates[turn.id, n] = "kept"
    return fates
