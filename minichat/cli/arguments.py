"""Reading the command line, whose first word is either a command or the start of a prompt."""

import argparse
import os
import sys

from minichat.cli.argparse_words import translate_argparse
from minichat.cli.mistyped import refuse_mistyped_command
from minichat.cli.options import chat_parser, parser_and_commands
from minichat.core.language import translated


def parse_arguments() -> argparse.Namespace:
    translate_argparse()
    parser, commands = parser_and_commands()
    given, more_each = _without_expanded_each(sys.argv[1:])
    given = _with_globs_attached(parser, given)
    before_dashes = given[: given.index("--")] if "--" in given else given
    words = _from_first_word(before_dashes)
    if words and words[0] not in commands:
        refuse_mistyped_command(parser, words, commands)
        arguments = _parse_with_prompt(before_dashes, given)
    elif not words and "--" in given:
        arguments = _parse_with_prompt(before_dashes, given)
    else:
        arguments = parser.parse_args(given)
    # These options may be given both before a command and after it.
    arguments.attach += getattr(arguments, "attach_more", [])
    arguments.allow_tool += getattr(arguments, "allow_tool_more", [])
    if more_each and arguments.command == "ask":
        arguments.each += more_each
    return arguments


def _without_expanded_each(given: list[str]) -> tuple[list[str], list[str]]:
    """A shell turns `--each *.txt` into one value and then many words, which come back apart."""
    end = given.index("--") if "--" in given else len(given)
    kept: list[str] = []
    paths: list[str] = []
    follows_path = False
    for word in given[:end]:
        is_path = not word.startswith("-") and os.path.lexists(word)
        if follows_path and is_path:
            paths.append(word)
        else:
            follows_path = is_path and kept[-1:] == ["--each"]
            kept.append(word)
    return kept + given[end:], paths


def _with_globs_attached(parser: argparse.ArgumentParser, given: list[str]) -> list[str]:
    if "-a" not in given and "--attach" not in given:
        return given
    from minichat.cli.shell_globs import with_each_attached
    from minichat.core.errors import UsageError
    from minichat.core.text import printable

    try:
        return with_each_attached(given)
    except UsageError as error:
        parser.exit(2, f"minichat: {printable(translated(error.args[0]))}\n")


def _from_first_word(given: list[str]) -> list[str]:
    """The arguments from the first that is no option or value: a command, or a prompt."""
    if not given:
        return []
    parser = chat_parser(add_help=False)
    parser.add_argument("words", nargs=argparse.REMAINDER)
    return list(parser.parse_known_args(given)[0].words)


def _parse_with_prompt(before_dashes: list[str], given: list[str]) -> argparse.Namespace:
    """Options may stand among the prompt's words. All that follows `--` is prompt."""
    parser = chat_parser()
    parser.add_argument("prompt", nargs="*", metavar="PROMPT")
    arguments = parser.parse_intermixed_args(before_dashes)
    arguments.prompt = [*arguments.prompt, *given[len(before_dashes) + 1 :]]
    return arguments
