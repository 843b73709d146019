"""The output cap. The window holds input and output together, so a long input takes from it."""

from msgspec.structs import replace

from minichat.chat.context import Used
from minichat.config.route import Route

LONG_THINK = 65_536
SMALLEST_CAP = 1024


def cap_for(route: Route, used: Used) -> int | None:
    """A count by the server can take all of the cap, but an estimate leaves room to think."""
    cap = route.params.max_tokens
    window = route.window
    if not (cap and window):
        return cap
    margin = min(SMALLEST_CAP, window // 64)
    room = window - used.tokens - used.estimated // 4 - margin  # an estimate may be a quarter low
    if used.estimated:
        # It may also be too high, so only what the server has counted may crowd out thinking.
        counted = used.tokens - used.estimated
        to_think = min(LONG_THINK, window // 8, window - counted - margin)
        room = max(room, to_think)
    return min(cap, max(room, margin))


def with_cap(route: Route, cap: int | None) -> Route:
    return replace(route, params=replace(route.params, max_tokens=cap))
