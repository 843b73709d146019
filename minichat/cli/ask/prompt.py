"""The text of the question: typed words, piped text and a saved prompt."""

from minichat.config.prompts import around_input, takes_input
from minichat.core.language import plural
from minichat.core.parts import Text
from minichat.core.text import short_size


def prompt_texts(piped: str, typed: str, saved_prompt: str | None) -> list[Text]:
    """A saved prompt's `$input` is what was typed, or else what was piped."""
    if "://" in typed:
        from minichat.attach.sources.mentions import without_url_secrets

        typed = without_url_secrets(typed)
    if saved_prompt:
        around = around_input(saved_prompt)
        if takes_input(saved_prompt) and piped.strip() and not typed.strip():
            piped = piped.rstrip("\n").join(around)
        else:
            typed = typed.join(around).rstrip()
    return [part for part in (Text(piped, pasted=True), Text(typed)) if part.text.strip()]


def how_much_was_read(piped: str) -> str:
    """In a `while read` loop, stdin is the rest of the loop's input, and was not meant for us."""
    return plural(
        "Read 1 line ({size}) from stdin into the prompt. To leave stdin alone, add </dev/null.",
        "Read {count:,} lines ({size}) from stdin into the prompt. "
        "To leave stdin alone, add </dev/null.",
        len(piped.splitlines()),
        size=short_size(len(piped.encode())),
    )
