"""The provider and model table. Nothing outside it knows a provider by name or by URL."""

import re
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from minichat.config.sight import MINIMAX_SIGHT, Sight
from minichat.core.params import Effort, Protocol
from minichat.core.turns import Usage

ReasoningField = Literal["both", "content", "summary"]


class Prices(Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens."""

    input: float
    output: float
    cached: float | None = None

    def cost(self, usage: Usage) -> float:
        cached = self.input if self.cached is None else self.cached
        fresh = usage.input - usage.cached
        return (fresh * self.input + usage.cached * cached + usage.output * self.output) / 1e6


class Family(Struct, frozen=True):
    """What a model accepts. The defaults describe one that we don't know."""

    label: str = ""
    pattern: str = ""
    has_effort: bool = True
    default_effort: Effort | None = None
    has_switch: bool = False  # thinking can be turned off
    window: int | None = None
    default_cap: int | None = None
    largest_cap: int | None = None
    doubles_above: int | None = None  # input tokens past which prices double
    list_prices: Prices | None = None
    sight: Sight | None = None

    @property
    def known(self) -> bool:
        return bool(self.pattern)


FAMILIES = (
    Family(
        "M3.1-Flash",
        "minimaxm31flash",
        default_effort="max",
        window=1_000_000,
        default_cap=131_072,
        largest_cap=524_288,
        list_prices=Prices(0.15, 0.60, 0.015),
        sight=MINIMAX_SIGHT,
    ),
    Family(
        "M3",
        r"minimaxm3(\d{4}|\d{6}|\d{8})?(?!\d)",  # not M3.5, though a date may follow
        has_effort=False,
        has_switch=True,
        window=1_000_000,
        default_cap=131_072,
        doubles_above=512_000,
        list_prices=Prices(0.30, 1.20, 0.06),
        sight=MINIMAX_SIGHT,
    ),
)


def family_of(model: str) -> Family:
    letters = re.sub(r"[^a-z0-9]", "", model.lower())
    return next((family for family in FAMILIES if re.search(family.pattern, letters)), Family())


class Provider(Struct, frozen=True):
    label: str
    base: str
    paths: dict[Protocol, str]  # the default protocol first
    models: tuple[str, ...] = ()  # the default model first
    open_ended: bool = False  # any base URL, any model, and perhaps no key
    key_variable: str = ""
    key_command: tuple[str, ...] = ()
    endpoint: str = ""
    endpoint_variable: str = ""
    count_paths: dict[Protocol, str] = {}
    upload_path: str = ""
    says_thinking_on: bool = True  # False where on is asked for by leaving the switch out
    responses_reasoning: ReasoningField = "both"
    has_list_prices: bool = False
    prices: dict[str, Prices] = {}
    window: int | None = None
    headers: dict[str, str] = {}
    body: dict[str, Any] = {}
    allow_http: bool = False
    scripted: bool = False

    @property
    def needs_key(self) -> bool:
        return not (self.open_ended or self.scripted)

    @property
    def needs_endpoint(self) -> bool:
        return any("{endpoint}" in path for path in self.paths.values())


_MINIMAX = Provider(
    "MiniMax",
    "https://api.minimax.io",
    {
        "messages": "/anthropic/v1/messages",
        "chat": "/v1/chat/completions",
        "responses": "/v1/responses",
    },
    ("MiniMax-M3.1-Flash", "MiniMax-M3"),
    key_variable="MINIMAX_API_KEY",
    count_paths={
        "messages": "/anthropic/v1/messages/count_tokens",
        "responses": "/v1/responses/input_tokens",
    },
    upload_path="/v1/files/upload",
    has_list_prices=True,
)

CUSTOM = Provider(
    "Custom",
    "",
    {"chat": "/chat/completions", "responses": "/responses", "messages": "/messages"},
    open_ended=True,
)

PROVIDERS: dict[str, Provider] = {
    "minimax": _MINIMAX,
    "minimax-cn": replace(
        _MINIMAX,
        label="MiniMax China",
        base="https://api.minimaxi.com",
        key_variable="MINIMAX_CN_API_KEY",
    ),
    "cloudsway": Provider(
        "Cloudsway",
        "https://genaiapi.cloudsway.net",
        {
            "chat": "/v1/ai/{endpoint}/chat/completions",
            "responses": "/v1/ai/{endpoint}/responses",
            "messages": "/{endpoint}/v1/messages",
        },
        ("MaaS_Minimax_M3.1_flash_20261019",),
        key_variable="CLOUDSWAY_API_KEY",
        endpoint_variable="CLOUDSWAY_ENDPOINT",
    ),
    "modelsite": Provider(
        "ModelSite",
        "https://api.modelsite.ai",
        {"chat": "/v1/chat/completions", "messages": "/v1/messages"},
        ("minimax-m3",),
        key_variable="MODELSITE_API_KEY",
        count_paths={"messages": "/v1/messages/count_tokens"},
        says_thinking_on=False,
    ),
    "custom": CUSTOM,
    "demo": replace(
        _MINIMAX,
        label="Demo (scripted)",
        base="http://demo.invalid",
        key_variable="",
        upload_path="",
        has_list_prices=False,
        scripted=True,
    ),
}

# Where a first start goes with no key at all, and with nothing but a base URL.
FIRST_PROVIDER, URL_PROVIDER = "minimax", "custom"
