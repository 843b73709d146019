"""Words for the user, kept as an English template with its facts until a front end shows them.

Only what passes through `translated` changes with the language. So whatever is stored, printed as
JSON or sent to a model stays English.
"""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from gettext import NullTranslations

Language = Literal["auto", "en", "zh"]
CATALOGUES = Path(__file__).parent.parent / "locale"

_catalogue: "NullTranslations | None" = None


class Phrase(str):
    """Reads as English, and remembers how it was made. Any string operation gives plain English."""

    template: str
    facts: Mapping[str, object]


class Joined(Phrase):
    separator: str
    items: list[str]


def phrase(template: str, /, **facts: object) -> Phrase:
    """`template` must be a literal, with fields as in str.format. A fact may be a phrase itself."""
    made = Phrase(template.format_map(facts))
    made.template = template
    made.facts = facts
    return made


Blank = Callable[..., Phrase]


def blank(template: str, /) -> Blank:
    """For a table: a phrase that is called with its facts later. It ignores spare ones."""
    return partial(phrase, template)


def plural(one: str, many: str, count: int, /, **facts: object) -> Phrase:
    """A phrase with the further fact `count`. Each form is translated by itself."""
    return phrase(one if count == 1 else many, count=count, **facts)


def joined(separator: str, texts: Iterable[str]) -> Phrase:
    """Like str.join, for whole sentences or the items of a list, each still translatable."""
    items = list(texts)
    made = Joined(separator.join(items))
    made.separator = separator
    made.items = items
    return made


def translated(text: str) -> str:
    """A phrase in the user's language, as plain text. Any other text stays as it is."""
    if not isinstance(text, Phrase):
        return text
    if not _catalogue:
        return str(text)
    if isinstance(text, Joined):
        return _joined_in_chinese(text.separator, [translated(item) for item in text.items])
    facts = {k: translated(v) if isinstance(v, Phrase) else v for k, v in text.facts.items()}
    if not text.template:  # gettext would answer with the catalogue's header
        return ""
    return _catalogue.gettext(text.template).format_map(facts)


def _joined_in_chinese(separator: str, items: list[str]) -> str:
    if separator != " ":
        return {", ": "，", "; ": "；"}.get(separator, separator).join(items)
    # Full-width punctuation brings its own space.
    spaced = [item if item.endswith(tuple("。！？：；）")) else item + " " for item in items[:-1]]
    return "".join(spaced + items[-1:])


def tr(template: str, /, **facts: object) -> str:
    """For a front end: a phrase, translated at once."""
    if _catalogue:
        template = _catalogue.gettext(template)
    return template.format_map(facts)


def in_english(value: str) -> str:
    """msgspec's `enc_hook` for data that may hold a phrase. Any other type is still refused."""
    return str.__str__(value)


def use_language(language: Language) -> None:
    global _catalogue
    _catalogue = None
    if language == "en" or (language == "auto" and not locale_is_chinese()):
        return
    import gettext

    _catalogue = gettext.NullTranslations()
    for path in sorted((CATALOGUES / "zh").glob("*.mo")):
        with path.open("rb") as file:
            _catalogue.add_fallback(gettext.GNUTranslations(file))


def locale_is_chinese() -> bool:
    variables = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    name = next(filter(None, map(os.environ.get, variables)), "")
    if not name and sys.platform == "win32":
        import ctypes
        import locale

        name = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return name.lower().startswith("zh")
