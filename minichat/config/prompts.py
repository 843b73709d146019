"""Prompts from files: `prompts/NAME.md` in the config folder, and a system prompt's @FILE."""

import os
import re
from pathlib import Path

from minichat.config.home import Home, read_text
from minichat.config.values import not_one_of
from minichat.core.draft import TEXT_LIMIT
from minichat.core.errors import UsageError

_INPUT = re.compile(r"\$input(?![A-Za-z0-9_])|\$\{input\}")


def saved_prompts(home: Home) -> dict[str, Path]:
    """Each file by the name that calls it: in lower case, with dashes for spaces."""
    try:
        paths = sorted(home.prompts.iterdir())
    except OSError:
        return {}
    return {
        _name(path.stem): path
        for path in paths
        if path.suffix.lower() == ".md" and not path.name.startswith(".") and path.is_file()
    }


def read_prompt(home: Home, name: str) -> str:
    prompts = saved_prompts(home)
    path = prompts.get(_name(name).removesuffix(".md"))
    if not prompts:
        raise UsageError(
            "There are no saved prompts. Write one as {prompts}.", prompts=home.prompts / "NAME.md"
        )
    if not path:
        raise UsageError("Unknown saved prompt: {wrong}", wrong=not_one_of(name, prompts))
    text = read_text(path).strip()
    if not text:
        raise UsageError("{path} is empty. Write the prompt in it.", path=path)
    return text


def system_prompt(typed: str, cwd: Path) -> str:
    """One line that begins with @ names a file, and @@ stands for an @."""
    line = typed.strip()
    if line.startswith("@@"):
        return line[1:]
    if not line.startswith(("@", "＠")) or "\n" in line:
        return typed
    spellings = (line[1:].strip(), line[1:].strip(" '\""), line[1:].replace("\\ ", " "))
    paths = (cwd / os.path.expanduser(spelling) for spelling in spellings)
    path = next((path for path in paths if os.path.exists(path)), None)
    if not path:
        raise UsageError(
            "There is no file {name}. Check the path. For a system prompt that begins with an @, "
            "write @@.",
            name=line[1:],
        )
    if path.stat().st_size > TEXT_LIMIT:
        raise UsageError("{path} is too large for a system prompt. Attach it instead.", path=path)
    text = read_text(path).strip()
    if not text:
        raise UsageError("{path} is empty. Write the prompt in it.", path=path)
    return text


def takes_input(prompt: str) -> bool:
    return bool(_INPUT.search(prompt))


def around_input(prompt: str) -> list[str]:
    """The pieces to join with what the user adds. With no `$input`, that goes at the end."""
    if takes_input(prompt):
        return _INPUT.split(prompt)
    return [prompt + "\n\n", ""]


def _name(words: str) -> str:
    return "-".join(words.lower().split())
