"""What argparse itself says. Python ships no translation of it."""

import argparse

from minichat.core.language import phrase, translated

_WORDS = (
    phrase("usage: "),
    phrase("positional arguments"),
    phrase("options"),
    phrase("show this help message and exit"),
    phrase("%(prog)s: error: %(message)s\n"),
    phrase("argument %(argument_name)s: %(message)s"),
    phrase("unrecognized arguments: %s"),
    phrase("the following arguments are required: %s"),
    phrase("expected one argument"),
    phrase("expected at least one argument"),
    phrase("not allowed with argument %s"),
    phrase("ignored explicit argument %r"),
    phrase("invalid choice: %(value)r (choose from %(choices)s)"),
    phrase("ambiguous option: %(option)s could match %(matches)s"),
)


def translate_argparse() -> None:
    """It asks gettext, which goes by the locale alone and knows nothing of `language`."""
    words: dict[str, str] = {text: translated(text) for text in _WORDS}
    argparse._ = lambda text: words.get(text, text)  # type: ignore[attr-defined]
