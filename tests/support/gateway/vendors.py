"""What other vendors' servers refuse, for a gateway that stands in for one of them."""

from collections.abc import Callable, Iterator

from minichat.core.parts import Json
from tests.support.gateway.checks import require


def check(vendor: str, body: Json) -> None:
    for entry in _objects(body):
        _RULES[vendor](entry)


def _objects(value: object) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _objects(inner)


def _anthropic(entry: Json) -> None:
    if entry.get("type") == "thinking":
        require(entry.get("signature"), "thinking.signature: Field required")
    if entry.get("type") == "image":
        known = {"type", "media_type", "data", "url"}
        require(entry["source"].keys() <= known, "image.source: Extra inputs are not permitted")


def _openai(entry: Json) -> None:
    if entry.get("type") == "reasoning":
        require(not entry.get("content"), "a reasoning item's content must be empty")
    require(entry.get("detail") != "default", "detail must be low, high or auto")
    require("max_long_side_pixel" not in entry, "unknown parameter max_long_side_pixel")
    _bare_image_url(entry)


def _mistral(entry: Json) -> None:
    require(entry.keys().isdisjoint({"reasoning_content", "reasoning"}), "extra_forbidden")


def _nvidia(entry: Json) -> None:
    require(not ("model" in entry and "thinking" in entry), "Unsupported parameter(s): thinking")


def _ollama(entry: Json) -> None:
    _bare_image_url(entry)
    for name in ("url", "image_url", "media_type"):
        source = str(entry.get(name))
        require(not source.startswith("http"), "image URLs are not supported, use base64")
        require(not source.startswith(("data:image/gif", "image/gif")), "invalid image input")


def _bare_image_url(entry: Json) -> None:
    if entry.get("type") == "input_image":
        require(isinstance(entry.get("image_url"), str), "image_url must be a string")


_RULES: dict[str, Callable[[Json], None]] = {
    "anthropic": _anthropic,
    "openai": _openai,
    "mistral": _mistral,
    "nvidia": _nvidia,
    "ollama": _ollama,
}
