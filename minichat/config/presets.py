"""A preset lies over the user's own parameters, and can be taken off again."""

from msgspec.structs import asdict, replace

from minichat.core.params import Params, Preset

_HOST = ("provider", "base_url", "endpoint")


def with_preset(name: str, before: Params, after: Params) -> Params:
    """`after`, with the means to go back to `before`."""
    return replace(after, preset=Preset(name.strip().lower(), before, after))


def without_preset(params: Params) -> Params:
    """What the preset set goes back to what it was. What the user has changed since stays."""
    if not params.preset:
        return params
    now = asdict(params)
    before = asdict(params.preset.before)
    after = asdict(params.preset.after)
    untouched = {name for name in now if now[name] == after[name]}
    # An address and a model make sense only with their provider.
    if not untouched.issuperset(_HOST):
        untouched -= {*_HOST, "model"}
    elif any(before[name] != after[name] for name in _HOST):
        untouched.add("model")
    return replace(params, preset=None, **{name: before[name] for name in untouched})
