"""`minichat lsit` is a slip, and must not go to a paid model as a prompt."""

from argparse import ArgumentParser
from collections.abc import Sequence

from minichat.core.language import tr

# What other programs call things, and what does the job here.
_GUESSES = {
    "help": "--help",
    "version": "--version",
    "ls": "list",
    "history": "list",
    "chats": "list",
    "rm": "delete",
    "config": "doctor",
    "settings": "doctor",
    "status": "doctor",
    "models": "doctor",
    "setup": "",
    "login": "",
    "resume": "--continue",
    "continue": "--continue",
    "cost": "usage",
}


def refuse_mistyped_command(
    parser: ArgumentParser, words: Sequence[str], commands: Sequence[str]
) -> None:
    """Exits if the first word is close to a command. A quoted sentence never is."""
    from difflib import get_close_matches

    word = words[0].strip().lower()
    about_as_long = [command for command in commands if abs(len(command) - len(word)) <= 1]
    close = get_close_matches(word, about_as_long, n=1, cutoff=0.66)
    if word in _GUESSES and len(words) <= 2:  # more, as in `help me with this`, is a sentence
        meant = _GUESSES[word]
    elif close:
        meant = close[0]
    else:
        return
    message = tr(
        "{word!r} is not a command. Did you mean `{line}`? To send it as a prompt, put -- "
        "before it.",
        word=words[0],
        line=f"minichat {meant}".strip(),
    )
    parser.exit(2, f"minichat: {message}\n")
