"""The provider and model table. Nothing outside it knows a provider by name or by URL."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from minichat.config.vision import MINIMAX_VISION, Vision
from minichat.core.language import phrase
from minichat.core.params import Effort, Protocol
from minichat.core.turns import Usage

ReasoningField = Literal["both", "content", "summary"]
CapField = Literal["max_completion_tokens", "max_tokens"]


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

    label: str = ""  # empty for a model that is shown under its own id
    version: float = 0
    variant: str = ""
    has_effort: bool = True
    default_effort: Effort | None = None
    has_switch: bool = False  # thinking can be turned off
    template_thinking_off: dict[str, str] = {}  # the same, in its chat template's words
    takes_schema: bool = False  # it can be held to a JSON Schema
    window: int | None = None
    default_cap: int | None = None
    largest_cap: int | None = None
    doubles_above: int | None = None  # input tokens past which prices double
    list_prices: Prices | None = None
    vision: Vision | None = None

    @property
    def known(self) -> bool:
        """Whether MiniMax's rules and request fields apply."""
        return bool(self.version)


_M4 = Family(
    "M4",
    version=4,
    default_effort="max",
    window=1_000_000,
    default_cap=131_072,
    largest_cap=262_144,
    list_prices=Prices(0.80, 3.10, 0.05),
    vision=MINIMAX_VISION,
)

FAMILIES = (
    Family(
        "M3.1-Flash",
        version=3.1,
        variant="flash",
        takes_schema=True,
        default_effort="max",
        window=1_000_000,
        default_cap=131_072,
        largest_cap=524_288,
        list_prices=Prices(0.15, 0.60, 0.015),
        vision=MINIMAX_VISION,
    ),
    _M4,
    replace(_M4, label="M4-Highspeed", variant="highspeed", list_prices=None),
    Family(
        "M3",
        version=3,
        has_effort=False,
        has_switch=True,
        template_thinking_off={"thinking_mode": "disabled"},
        window=1_000_000,
        default_cap=131_072,
        largest_cap=524_288,
        doubles_above=512_000,
        list_prices=Prices(0.30, 1.20, 0.06),
        vision=MINIMAX_VISION,
    ),
)

# The minor version is the 1 of M3.1, M3p1, M31 and M3-1, not the 4 of M3-4bit or part of a date.
_ID = re.compile(
    r"minimax[\W_]*m(?P<major>\d)(?P<minor>[.p]?\d(?!\d)|[-_ ]\d(?![a-z\d]|.bit))?(?P<rest>.*)"
)
# Words that say how a model is packed or sold, and not which model it is.
_PACKAGING = {"awq", "gguf", "gptq", "mlx", "ud", "free", "cloud", "latest", "preview"}


@lru_cache(256)
def family_of(model: str) -> Family:
    """A MiniMax id newer than the table gets the nearest row's rules, but no label or price."""
    found = _ID.search(model.lower())
    if not found:
        return Family()
    minor = (found["minor"] or "0")[-1]  # without the sign before it
    version = float(f"{found['major']}.{minor}")
    words = takewhile(_is_variant, re.findall(r"[a-z\d]+", found["rest"]))
    variant = "".join(words)
    earlier = [family for family in FAMILIES if family.version <= version]
    if not earlier:
        return Family()
    nearest = max(earlier, key=lambda family: (family.version, family.variant == variant))
    if (nearest.version, nearest.variant) == (version, variant):
        return nearest
    return replace(
        nearest, label="", version=version, variant=variant, list_prices=None, doubles_above=None
    )


def answering_model(asked: str, named: str) -> str:
    """The id that a reply names if it is another MiniMax model, and else the one asked for."""
    return named if is_another_model(asked, named) else asked


def is_another_model(asked: str, named: str) -> bool:
    """Only a known one counts, since gateways have ids of their own for the same model."""
    family = family_of(named)
    return family.known and family != family_of(asked)


def _is_variant(word: str) -> bool:
    return word.isalpha() and word not in _PACKAGING


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


class Provider(Struct, frozen=True):
    label: str
    base: str
    paths: dict[Protocol, str]  # the default protocol first
    models: tuple[str, ...] = ()  # the default model first
    hosts: tuple[str, ...] = ()  # all that its own pages name
    # Used where no base URL is given. Unlike a `base`, it doesn't count as set up by the user.
    default_base: str = ""
    open_ended: bool = False  # any base URL and any model
    needs_key: bool = True
    key_page: str = ""  # where a user gets a key
    key_variable: str = ""
    key_command: tuple[str, ...] = ()
    endpoint: str = ""
    endpoint_variable: str = ""
    count_paths: dict[Protocol, str] = {}
    upload_path: str = ""
    delete_path: str = ""  # of an upload
    quota_path: str = ""
    balance_path: str = ""
    balance_keys: tuple[str, ...] = ()  # how the keys start that have a balance in place of a plan
    speech_path: str = ""
    speech_model: str = ""
    models_path: str = ""
    web_protocols: tuple[Protocol, ...] = ()  # those on which it searches the web itself
    search_price: float = 0  # US dollars for one search
    schema_protocols: tuple[Protocol, ...] = ()  # those on which it takes a JSON Schema
    fixed_params: dict[str, float] = {}  # what it uses, whatever a request says
    cap_field: CapField = "max_completion_tokens"  # on Chat
    takes_template_kwargs: bool = False
    says_thinking_on: bool = True  # False where on is asked for by leaving the switch out
    takes_effort_none: bool = False  # on Chat too, thinking is turned off by that effort
    takes_image_options: bool = True  # in MiniMax's form, for MiniMax's models
    takes_gifs: bool = True
    takes_video: bool = True  # for MiniMax's models
    fetches_images: bool = True  # from a URL
    chat_reasoning: str = "reasoning_content"  # the field that it reads an earlier turn's from
    responses_reasoning: ReasoningField = "both"
    has_list_prices: bool = False
    prices: dict[str, Prices] = {}
    window: int | None = None
    headers: dict[str, str] = {}
    body: dict[str, Any] = {}  # an empty table removes the field, since TOML has no null
    allow_http: bool = False
    scripted: bool = False

    def own_id(self, model: str) -> str:
        """This provider's id for a family's usual name, such as MiniMax-M3. Others stay."""
        if model in self.models:
            return model
        name = _letters(model).removeprefix("minimax")
        for each in self.models:
            if name and name == _letters(family_of(each).label):
                return each
        return model

    @property
    def needs_endpoint(self) -> bool:
        return any("{endpoint}" in path for path in self.paths.values())


def _key_pages(platform: str) -> str:
    """The two kinds of key can't stand in for each other."""
    return phrase(
        "{prepaid} (pay as you go), or {plan} (M Plan)",
        prepaid=f"{platform}/user-center/basic-information/interface-key",
        plan=f"{platform}/console/plan",
    )


_MINIMAX = Provider(
    "MiniMax",
    "https://api.minimax.io",
    {
        "messages": "/anthropic/v1/messages",
        "chat": "/v1/chat/completions",
        "responses": "/v1/responses",
    },
    ("MiniMax-M3.1-Flash", "MiniMax-M4", "MiniMax-M4-Highspeed", "MiniMax-M3"),
    hosts=("api.minimax.io", "api-us.minimax.io"),
    key_page=_key_pages("https://platform.minimax.io"),
    key_variable="MINIMAX_API_KEY",
    count_paths={
        "messages": "/anthropic/v1/messages/count_tokens",
        "responses": "/v1/responses/input_tokens",
    },
    upload_path="/v1/files/upload",
    delete_path="/v1/files/delete",
    quota_path="/v1/token_plan/remains",
    balance_path="/account/query_balance",
    balance_keys=("sk-api-",),
    speech_path="/v1/speech_to_text",
    speech_model="asr-1.0",
    models_path="/v1/models",
    web_protocols=("messages", "responses"),
    search_price=0.01,
    schema_protocols=("chat",),
    fixed_params={"temperature": 1, "top_p": 0.95},
    has_list_prices=True,
)

CUSTOM = Provider(
    phrase("Custom"),
    "",
    {"chat": "/chat/completions", "responses": "/responses", "messages": "/messages"},
    open_ended=True,
    needs_key=False,
    models_path="/models",
    cap_field="max_tokens",  # the only one that Ollama reads
    takes_template_kwargs=True,  # how SGLang and vLLM turn thinking off
)

PROVIDERS: dict[str, Provider] = {
    "minimax": _MINIMAX,
    "minimax-cn": replace(
        _MINIMAX,
        label=phrase("MiniMax China"),
        base="https://api.minimaxi.com",
        hosts=("api.minimaxi.com", "api.minimax.cn"),
        key_page=_key_pages("https://platform.minimaxi.com"),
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
        hosts=("genaiapi.cloudsway.net",),
        key_page="https://console.cloudsway.ai",
        key_variable="CLOUDSWAY_API_KEY",
        endpoint_variable="CLOUDSWAY_ENDPOINT",
    ),
    "modelsite": Provider(
        "ModelSite",
        "https://api.modelsite.ai",
        {"chat": "/v1/chat/completions", "messages": "/v1/messages"},
        ("minimax-m3",),
        hosts=("api.modelsite.ai",),
        key_page="https://modelsite.ai",
        key_variable="MODELSITE_API_KEY",
        count_paths={"messages": "/v1/messages/count_tokens"},
        says_thinking_on=False,
    ),
    "openrouter": replace(
        CUSTOM,
        label="OpenRouter",
        default_base="https://openrouter.ai/api/v1",
        models=("minimax/minimax-m3.1-flash", "minimax/minimax-m3"),
        hosts=("openrouter.ai",),
        needs_key=True,
        key_page="https://openrouter.ai/keys",
        key_variable="OPENROUTER_API_KEY",
        takes_template_kwargs=False,
        takes_effort_none=True,
        takes_image_options=False,
    ),
    "ollama": replace(
        CUSTOM,
        label="Ollama",
        default_base="http://localhost:11434/v1",
        takes_template_kwargs=False,
        takes_effort_none=True,
        takes_image_options=False,
        takes_gifs=False,
        takes_video=False,
        fetches_images=False,
        chat_reasoning="reasoning",
    ),
    "custom": CUSTOM,
    "demo": replace(
        _MINIMAX,
        label=phrase("Demo (scripted)"),
        base="http://demo.invalid",
        hosts=(),
        key_page="",
        key_variable="",
        upload_path="",
        delete_path="",
        quota_path="",
        balance_path="",
        fixed_params={},
        has_list_prices=False,
        needs_key=False,
        scripted=True,
    ),
}

# Where a first start goes with no key at all, and with nothing but a base URL.
FIRST_PROVIDER = "minimax"
URL_PROVIDER = "custom"
