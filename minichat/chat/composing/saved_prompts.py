"""A saved prompt, typed as a slash command."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from minichat.config.home import Home
from minichat.config.prompts import around_input, read_prompt, saved_prompts, takes_input
from minichat.core.draft import Draft, Paste


def with_saved_prompt(draft: Draft, home: Home, commands: Collection[str]) -> Draft | None:
    """The message that the draft stands for, if it names a saved prompt and not a command."""
    call = re.match(r"/(\S+)\s*", draft.text)
    if not call:
        return None
    name = call[1].lower()
    if name in commands or name not in saved_prompts(home):
        return None
    prompt = read_prompt(home, name)
    added = draft.text[call.end() :].rstrip()
    pieces = around_input(prompt)
    if not added and draft.pastes and takes_input(prompt):
        filled = Paste(draft.pastes[-1].text.rstrip("\n").join(pieces))
        return replace(draft, text="", mentions=(), pastes=(*draft.pastes[:-1], filled))
    # Only an @ that the user typed attaches a file: one in the saved text stays text.
    mentions = tuple(at - call.end() + len(pieces[0]) for at in draft.mentions if at >= call.end())
    return replace(draft, text=added.join(pieces).rstrip(), mentions=mentions)
