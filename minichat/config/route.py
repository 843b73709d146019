"""From what the user chose to what will really be sent, and where."""

import ipaddress
import os
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, urlsplit

from msgspec import Struct
from msgspec.structs import replace

from minichat.config.addresses import clean_base
from minichat.config.providers_and_models import Family, Provider, answering_model, family_of
from minichat.config.values import not_one_of
from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.core.params import Params, Protocol
from minichat.core.turns import Origin, Usage

# Messages needs a cap. For an unknown model, this one fits nearly every server's window.
_MESSAGES_CAP = 8192
_ABOVE_ZERO = 0.01

# What servers have listed: by base URL, each model's id with its window where that was told.
Served = Mapping[str, Mapping[str, int | None]]


class Route(Struct, frozen=True):
    provider: Provider
    family: Family
    params: Params  # as sent
    protocol: Protocol
    base: str
    adjusted: dict[str, str]  # why a value differs from the user's, by parameter
    window: int | None = None  # tokens of input and output together
    cap_is_chosen: bool = False  # by the user

    @property
    def host(self) -> str:
        return urlsplit(self.base).netloc.lower()

    @property
    def origin(self) -> Origin:
        return Origin(self.protocol, self.host, self.params.model)

    @property
    def fixed_params(self) -> dict[str, float]:
        """The values that the provider uses, whatever is sent."""
        return self.provider.fixed_params if self.family.known else {}

    @property
    def takes_schema(self) -> bool:
        return self.family.takes_schema and self.protocol in self.provider.schema_protocols

    @property
    def takes_image_options(self) -> bool:
        """Whether they go in MiniMax's form. Other servers know at most OpenAI's `detail`."""
        return self.family.known and self.provider.takes_image_options

    @property
    def scales_images(self) -> bool:
        """Whether the server has a field for an image's `max_side`."""
        return self.takes_image_options and self.protocol != "responses"

    @property
    def takes_video(self) -> bool:
        """Whether a video can go as a clip."""
        return self.family.known and self.provider.takes_video

    def url(self, path: str = "") -> str:
        path = path or self.provider.paths[self.protocol]
        path = path.replace("{endpoint}", quote(self.params.endpoint, safe=""))
        root, mark, query = self.base.partition("?")
        return root + path + mark + query

    def within(self, window: int | None) -> "Route":
        """With the window that a server has, where that is known."""
        if not window:
            return self
        cap = self.params.max_tokens
        if cap and not self.cap_is_chosen:
            cap = min(cap, max(window // 2, 1))  # the input needs room too
        return replace(self, params=replace(self.params, max_tokens=cap), window=window)

    def cost(self, usage: Usage, model: str | None = None, searches: int = 0) -> float | None:
        """In US dollars. `model` is the id that the reply names, as a server may reroute."""
        model = answering_model(self.params.model, model or "")
        family = family_of(model)
        prices = self.provider.prices.get(model)
        if not prices and self.provider.has_list_prices:
            prices = family.list_prices
        if not prices:
            return None
        for_tokens = prices.cost(usage)
        if family.doubles_above and usage.input > family.doubles_above:
            for_tokens *= 2
        return for_tokens + searches * self.provider.search_price

    def refuse_adjusted(self, flags: Iterable[str]) -> None:
        """A value from a flag is never changed behind the user's back."""
        for name in flags:
            if name in self.adjusted:
                flag = name.replace("_", "-")
                raise UsageError(
                    "--{flag} can't be used like this: {adjusted}.",
                    flag=flag,
                    adjusted=self.adjusted[name],
                )

    def refuse_choices(self, names: Iterable[str]) -> None:
        """The same, for a command in the chat."""
        for name in names:
            if name in self.adjusted:
                raise UsageError("That can't be sent: {adjusted}.", adjusted=self.adjusted[name])

    def require_complete(self) -> None:
        name = self.params.provider
        if not self.base:
            raise UsageError(
                "The provider {name} needs --base-url, such as http://HOST:8080/v1.", name=name
            )
        if not self.params.model:
            raise UsageError(
                "The provider {name} needs a model: give --model, or use /model.", name=name
            )
        if self.provider.needs_endpoint and not self.params.endpoint:
            variable = self.provider.endpoint_variable
            raise UsageError(
                "The provider {name} needs --endpoint, or {variable} set.",
                name=name,
                variable=variable,
            )


class _Changes:
    """The values that are sent in the place of the chosen ones."""

    def __init__(self, chosen: Params) -> None:
        self.chosen = chosen
        self.values: dict[str, Any] = {}
        self.reasons: dict[str, str] = {}

    def fill(self, name: str, value: object) -> None:
        """A default, or another spelling of the user's choice, which needs no word."""
        self.values[name] = value

    def overrule(self, name: str, value: object, reason: str) -> None:
        """The reason is kept if the user had chosen something else."""
        if getattr(self.chosen, name) not in (None, value):
            self.reasons[name] = reason
        self.values[name] = value


def plan(chosen: Params, providers: Mapping[str, Provider], served: Served | None = None) -> Route:
    provider = providers.get(chosen.provider)
    if not provider:
        raise UsageError("Unknown provider: {wrong}", wrong=not_one_of(chosen.provider, providers))
    provider = replace(provider, base=provider.base or provider.default_base)
    base = clean_base(chosen.base_url, provider) if chosen.base_url else provider.base

    changes = _Changes(chosen)
    model = _settle_model(changes, provider)
    protocol = _settle_protocol(changes, provider)
    family = family_of(model)
    _settle_thinking(changes, provider, protocol, model)
    _settle_sampling(changes, protocol)
    if reason := why_no_web(provider, protocol):
        changes.overrule("web", False, reason)
    _settle_cap(changes, protocol, model)
    from_environment = os.environ.get(provider.endpoint_variable, "").strip()
    changes.fill("endpoint", chosen.endpoint or from_environment or provider.endpoint)

    route = Route(
        provider=provider,
        family=family,
        params=replace(chosen, **changes.values),
        protocol=protocol,
        base=base,
        adjusted=changes.reasons,
        cap_is_chosen=bool(chosen.max_tokens),
    )
    served_window = (served or {}).get(base, {}).get(model)
    return route.within(provider.window or served_window or family.window)


def _settle_model(changes: _Changes, provider: Provider) -> str:
    model = provider.own_id(changes.chosen.model) or next(iter(provider.models), "")
    family = family_of(model)
    offered = [family_of(name) for name in provider.models]
    if family.label and not provider.open_ended and family not in offered:
        models = ", ".join(provider.models)
        reason = phrase("{label} offers only {models}", label=provider.label, models=models)
        changes.overrule("model", provider.models[0], reason)
        return provider.models[0]
    changes.fill("model", model)
    return model


def _settle_protocol(changes: _Changes, provider: Provider) -> Protocol:
    chosen = changes.chosen.protocol
    if chosen and chosen in provider.paths:
        return chosen
    default = next(iter(provider.paths))
    paths = ", ".join(provider.paths)
    reason = phrase("{label} speaks only {paths}", label=provider.label, paths=paths)
    changes.overrule("protocol", default, reason)
    return default


def _settle_thinking(changes: _Changes, provider: Provider, protocol: Protocol, model: str) -> None:
    family = family_of(model)
    label = family.label or model
    if family.has_effort:
        changes.fill("effort", changes.chosen.effort or family.default_effort)
    else:
        reason = phrase("{label} has no effort levels, only thinking on or off", label=label)
        changes.overrule("effort", None, reason)

    turned_off = changes.chosen.thinking is False
    if family.has_switch:
        changes.fill("thinking", not turned_off)
    elif family.known:
        reason = phrase("{label} always thinks; a low effort keeps it short", label=label)
        changes.overrule("thinking", True, reason)
    elif provider.takes_effort_none and protocol != "messages":
        if not turned_off:
            changes.fill("thinking", None)  # only off can be said, as the effort "none"
    else:
        reason = phrase("{label} is not known to have a thinking switch", label=label)
        changes.overrule("thinking", None, reason)


def _settle_sampling(changes: _Changes, protocol: Protocol) -> None:
    for name in ("temperature", "top_p"):
        value = getattr(changes.chosen, name)
        if protocol == "responses" and value is not None:
            reason = phrase("Responses takes above 0 and up to 1")
            changes.overrule(name, min(value or _ABOVE_ZERO, 1), reason)


def _settle_cap(changes: _Changes, protocol: Protocol, model: str) -> None:
    family = family_of(model)
    cap = changes.chosen.max_tokens or family.default_cap
    if not cap and protocol == "messages":
        cap = _MESSAGES_CAP
    largest = family.largest_cap
    if cap and largest and cap > largest:
        label = family.label or model
        reason = phrase("{label} writes at most {largest} tokens", label=label, largest=largest)
        changes.overrule("max_tokens", largest, reason)
    else:
        changes.fill("max_tokens", cap)


def why_no_web(provider: Provider, protocol: Protocol) -> str:
    """Empty where the provider can search the web."""
    usable = [each for each in provider.web_protocols if each in provider.paths]
    if protocol in usable:
        return ""
    if usable:
        return phrase(
            "{label} searches the web only on the protocols {usable}",
            label=provider.label,
            usable=", ".join(usable),
        )
    return phrase(
        "{label} is not known to search the web; MiniMax's own API does", label=provider.label
    )


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
