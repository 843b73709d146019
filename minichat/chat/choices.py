"""Parameters as keys and commands choose them."""

from collections.abc import Sequence
from typing import Any

from minichat.chat.chat import Chat
from minichat.config.catalog import family_of
from minichat.config.route import Route
from minichat.config.values import not_one_of, read_param
from minichat.core.errors import UsageError
from minichat.core.params import DETAILS, EFFORTS, PROTOCOLS, Params


def options(route: Route, name: str) -> Sequence[Any]:
    """The values that can be sent, for a parameter that has few. None is the server's default."""
    match name:
        case "protocol":
            return [protocol for protocol in PROTOCOLS if protocol in route.provider.paths]
        case "effort":
            return EFFORTS if route.family.default_effort else (None, *EFFORTS)
        case "detail":
            return DETAILS
        case "thinking" | "stream" | "tools" | "web" | "original" | "speech":
            return (True, False)
    return ()


def depth_name(route: Route) -> str:
    """The parameter that sets how much this model thinks."""
    return "effort" if route.family.has_effort else "thinking"


def shown(route: Route, name: str) -> Any:
    value = getattr(route.params, name)
    return "default" if name == "detail" and not value else value


def stepped(route: Route, name: str, step: int = 1) -> Any:
    values = list(options(route, name))
    return values[(values.index(shown(route, name)) + step) % len(values)]


def cycle(chat: Chat, name: str) -> None:
    chat.choose(**{name: stepped(chat.route, name)})


def set_typed(chat: Chat, name: str, typed: str) -> None:
    """Nothing, or "default", gives the parameter back to the model's default."""
    word = typed.strip().lower()
    unset = not word or (word == "default" and name not in ("system", "detail"))
    value = getattr(Params(), name) if unset else read_param(name, typed, name.replace("_", " "))
    chat.workspace.settings.route(chat.params_with({name: value})).refuse_choices([name])
    chat.choose(**{name: value})


def from_word(chat: Chat, word: str) -> dict[str, Any]:
    """An effort, a protocol, on or off, or a model; several may be joined by +."""
    choices: dict[str, Any] = {}
    for part in word.split("+"):
        lower = part.lower()
        if lower in EFFORTS:
            choices["effort"] = lower
        elif lower in PROTOCOLS:
            choices["protocol"] = lower
        elif lower in ("on", "off"):
            choices["thinking"] = lower == "on"
        else:
            choices["model"] = model_named(chat.route, part, [*EFFORTS, *PROTOCOLS])
    return choices


def model_named(route: Route, word: str, others: Sequence[str] = ()) -> str:
    names = {model.lower(): model for model in route.provider.models}
    for model in route.provider.models:
        label = family_of(model).label.lower()
        if label:
            names |= {label: model, label.rpartition("-")[2]: model}
    if word.lower() in names:
        return names[word.lower()]
    own = route.provider.own_id(word)
    family = family_of(own)
    is_newer = family.known and not family.label
    if route.provider.open_ended or own in route.provider.models or is_newer:
        return own
    raise UsageError(not_one_of(word, [*others, *route.provider.models]))
