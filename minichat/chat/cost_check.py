"""What the input of the next request will cost, and the question before a dear one."""

import asyncio
import time
from collections.abc import Sequence

from msgspec import Struct

from minichat.chat.approvals import tool_specs
from minichat.chat.context import context_used, part_tokens
from minichat.chat.record import Record
from minichat.config.route import Route
from minichat.core.conversation import Conversation
from minichat.core.events import Changed
from minichat.core.language import joined, phrase
from minichat.core.parts import ToolSpec
from minichat.core.text import short_cost, short_count
from minichat.core.turns import Turn, Usage

_CACHE_SECONDS = 15 * 60  # a guess, since MiniMax names no time
_ASKS_AGAIN = 1.5  # times the cost that was accepted

_EXPIRED = phrase("The cache has probably expired.")


class Forecast(Struct, frozen=True):
    """Of the input alone, since nobody knows how long the answer will be."""

    cost: float
    tokens: int
    cached: int = 0
    why_uncached: str = ""
    is_news: bool = False  # a change or a new attachment is what makes it dear


def cost_question(forecast: Forecast) -> str:
    amounts = {"cost": short_cost(forecast.cost), "tokens": short_count(forecast.tokens)}
    figure = phrase("This costs about {cost} before the answer, for {tokens} tokens.", **amounts)
    cache = forecast.why_uncached
    if forecast.cached:
        cache = phrase("{cached} of them are cached.", cached=short_count(forecast.cached))
    return joined(" ", [each for each in (figure, cache) if each])


class CostCheck:
    """Owns the open question, and the cost that the user has agreed to."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self.is_on = False  # only a front end that can ask turns it on
        self.question: Forecast | None = None
        self._answered = asyncio.Event()
        self._accepted = 0.0

    def accept(self) -> None:
        """To decline, stop the chat."""
        self._answered.set()

    async def confirm(
        self, prompt: Turn, routes: Sequence[Route], *, is_aside: bool = False
    ) -> None:
        """Returns once the branch up to this turn, which may be a new one, can go to each route."""
        workspace = self._record.workspace
        limit = workspace.settings.preferences.confirm_above
        if not self.is_on:
            return
        conversation = self._record.conversation.snapshot()
        is_new = prompt.id not in conversation.turns
        conversation.add(prompt)
        if sum(_uncached(conversation, prompt.id, route).cost for route in routes) <= limit:
            return
        proposed = Record(workspace, conversation, keep=False, is_aside=is_aside)
        each = [await _forecast(proposed, prompt.id, route) for route in routes]
        added = part_tokens(prompt.parts, routes[0].family.vision) if is_new else 0
        added_cost = sum(route.cost(Usage(input=added)) or 0 for route in routes)
        forecast = Forecast(
            cost=sum(one.cost for one in each),
            tokens=sum(one.tokens for one in each),
            cached=sum(one.cached for one in each),
            why_uncached=next((one.why_uncached for one in each if one.why_uncached), ""),
            is_news=added_cost > limit or any(one.is_news for one in each),
        )
        is_as_accepted = forecast.cost <= _ASKS_AGAIN * self._accepted and not forecast.is_news
        if forecast.cost > limit and not is_as_accepted:
            await self._ask(forecast)
            self._accepted = max(self._accepted, forecast.cost)

    async def _ask(self, forecast: Forecast) -> None:
        self._answered.clear()
        self.question = forecast
        self._record.emit(Changed())
        try:
            await self._answered.wait()
        finally:
            self.question = None
            self._record.emit(Changed())


def _uncached(conversation: Conversation, tip: str, route: Route) -> Forecast:
    tokens = context_used(conversation, tip, route).tokens
    return Forecast(route.cost(Usage(input=tokens)) or 0, tokens)


async def _forecast(record: Record, tip: str, route: Route) -> Forecast:
    """A server has cached the input of any recent request that this one begins with."""
    conversation = record.conversation
    whole = _uncached(conversation, tip, route)
    branch = {turn.id for turn in conversation.branch(tip)}
    answers = [
        turn
        for turn in reversed(conversation.turns.values())
        if turn.parent in branch and turn.usage and turn.exchange
    ]
    if not answers:
        return whole
    tools = await tool_specs(record, tip, route)
    alike = [turn for turn in answers if not _difference(turn, conversation, route, tools)]
    if not alike:
        why = _difference(answers[0], conversation, route, tools)
        return Forecast(whole.cost, whole.tokens, why_uncached=why, is_news=True)
    usages = [turn.usage for turn in alike if turn.usage]
    if len(usages) > 1 and not any(usage.cached for usage in usages):
        return whole  # this server has no cache
    if time.time() - alike[0].created - alike[0].timing.total > _CACHE_SECONDS:
        return Forecast(whole.cost, whole.tokens, why_uncached=_EXPIRED)
    cached = min(usages[0].input, whole.tokens)
    return Forecast(route.cost(Usage(whole.tokens, cached)) or 0, whole.tokens, cached)


def _difference(
    answer: Turn, conversation: Conversation, route: Route, tools: tuple[ToolSpec, ...]
) -> str:
    """Why the request for an earlier answer is no start of the next one. Empty if it is."""
    assert answer.exchange
    origin, params, recipe = answer.origin, answer.params, answer.exchange.recipe
    if not (origin and params) or origin.host != route.origin.host:
        return phrase("The change of provider has lost the cache.")
    if origin.model != route.origin.model:
        return phrase("The change of model has lost the cache.")
    if origin.protocol != route.protocol:
        return phrase("The change of protocol has lost the cache.")
    if params.system != route.params.system:
        return phrase("The change of system prompt has lost the cache.")
    if recipe.tools != tools or params.web != route.params.web:
        return phrase("The change of tools has lost the cache.")
    if recipe.left_out != conversation.left_out:
        return phrase("The change in what is left out has lost the cache.")
    return ""
