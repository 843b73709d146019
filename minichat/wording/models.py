"""Saying where a request goes, and which model answered it."""

from minichat.config.providers_and_models import family_of, is_another_model
from minichat.config.route import Route
from minichat.core.language import phrase
from minichat.core.text import one_line
from minichat.core.turns import Turn


def model_label(model: str) -> str:
    return family_of(model).label or one_line(model, 40)


def destination(route: Route) -> str:
    return phrase(
        "With {model}, the chat goes to {provider} at {host}.",
        model=model_label(route.params.model),
        provider=route.provider.label,
        host=route.host,
    )


def answerer(turn: Turn) -> str:
    """The label of the model that wrote a turn, or "" if nothing says which."""
    if turn.origin and not rerouted(turn):
        return model_label(turn.origin.model)
    return model_label(turn.model)


def rerouted(turn: Turn) -> bool:
    return bool(turn.origin and is_another_model(turn.origin.model, turn.model))


def reroute_notice(turn: Turn) -> str:
    if not (turn.origin and rerouted(turn)):
        return ""
    return phrase(
        "{model} answered, although {asked} was asked for.",
        model=turn.model,
        asked=one_line(turn.origin.model),
    )
