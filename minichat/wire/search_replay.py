"""How the web searches of a branch go back: as tool calls, as they came, or not at all.

MiniMax refuses its own search blocks in a later turn. They go back only to let it carry on.
"""

from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import Literal

from minichat.core.searches import Search, is_query, search_id, searches_in
from minichat.core.turns import Origin, Turn

Place = tuple[str, int]  # a turn's id, and a part's position in it
# A search stands for a tool call with its result, which any model and protocol can read.
Fate = Literal["kept", "dropped"] | Search


def paused_turns(sent: Sequence[Turn], target: Origin) -> set[str]:
    """The ids of the turns that the server paused, and that this request asks it to go on with."""

    def is_paused(turn: Turn) -> bool:
        return turn.paused and turn.origin == target and not turn.calls

    return {turn.id for turn in takewhile(is_paused, reversed(sent))}


def search_fates(sent: Sequence[Turn], target: Origin) -> dict[Place, Fate]:
    """For each query and block of results. Servers refuse one of the two without the other."""
    paused = paused_turns(sent, target)
    # A query that came beside a local call is run once that call's result is there.
    waiting = set(paused)
    if len(sent) > 1 and sent[-1].role == "tool" and sent[-2].origin == target:
        waiting.add(sent[-2].id)
    fates: dict[Place, Fate] = {}
    for is_prompt, answer in groupby(sent, lambda turn: turn.role == "user"):
        if not is_prompt:
            fates |= _fates_in(list(answer), paused, waiting)
    return fates


def _fates_in(answer: Sequence[Turn], paused: set[str], waiting: set[str]) -> dict[Place, Fate]:
    """`waiting` has the turns whose open queries the server is about to run."""
    searches = iter(searches_in(part for turn in answer for part in turn.parts))
    fates: dict[Place, Fate] = {}
    unanswered: list[str] = []  # the ids of kept queries whose results are still to come
    for turn in answer:
        for n, part in enumerate(turn.parts):
            belongs_to = search_id(part)
            if belongs_to is None:
                continue
            fates[turn.id, n] = "dropped"
            if is_query(part):
                search = next(searches)
                ended = search.state != "pending"
                if turn.id in (paused if ended else waiting):
                    fates[turn.id, n] = "kept"
                    unanswered.append(belongs_to)
                elif ended:
                    fates[turn.id, n] = search
            elif belongs_to in unanswered:
                unanswered.remove(belongs_to)
                fates[turn.id, n] = "kept"
    return fates
