"""Telling a command that was mistyped, or guessed, from the first word of a prompt."""

from collections.abc import Sequence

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


def meant_command(words: Sequence[str], commands: Sequence[str]) -> str | None:
    """What to type after `minichat` instead. A quoted sentence is never taken for a command."""
    from difflib import get_close_matches

    word = words[0].strip().lower() if words else ""
    if word in _GUESSES and len(words) <= 2:  # more, as in `help me with this`, is a sentence
        return _GUESSES[word]
    as_long = [command for command in commands if abs(len(command) - len(word)) <= 1]
    return next(iter(get_close_matches(word, as_long, 1, 0.66)), None)
