"""Asking the model for a title."""

from msgspec.structs import replace

from minichat.chat.answering.aside import ask_aside
from minichat.chat.chat import Chat, least_thinking
from minichat.core.conversation import TITLE_LENGTH, Conversation
from minichat.core.errors import UsageError
from minichat.core.parts import Text
from minichat.core.problems import Problem
from minichat.core.text import one_line
from minichat.core.turns import Turn
from minichat.store import spending
from minichat.wording.problems import explain

_REQUEST = (
    "Write a title of at most six words for the conversation above, in its language. "
    "Reply with the title alone."
)
_TURNS = 6
_CHARACTERS = 600  # of each text
_WRAPPING = "#*_`\"'“”‘’「」《》 "


async def suggest_title(chat: Chat) -> str:
    """From the start of the chat's text alone, so that it is quick and costs next to nothing."""
    choices = least_thinking(chat.route) if chat.route.family.known else None
    route = chat.checked(choices)
    route = replace(route, params=replace(route.params, system=""))
    prompt = Turn("user", (Text(f"{_opening(chat)}\n\n{_REQUEST}"),))
    answer = await ask_aside(chat.workspace, Conversation(params=route.params), prompt, route)
    chat.save_in_background(spending.note_aside, chat.conversation.id, answer)
    lines = (line.replace("**", "").strip(_WRAPPING) for line in answer.text.splitlines())
    title = one_line(next(filter(None, lines), ""), TITLE_LENGTH)
    if answer.problem or not title:
        raise UsageError(explain(answer.problem or Problem("empty")))
    return title


def _opening(chat: Chat) -> str:
    """What the user has left out of the context is not sent here either."""
    left_out = chat.conversation.left_out
    lines = []
    turns = [t for t in chat.branch if t.role != "tool" and t.id not in left_out]
    for turn in turns[:_TURNS]:
        names = [f"[{file.name}]" for file in turn.attachments if turn.item(file) not in left_out]
        texts = [turn.text]
        if turn.role == "user":
            # Each is cut by itself, or a long paste would leave no room for the question after it.
            texts = [part.text for part in turn.parts if isinstance(part, Text)][-3:]
        said = " ".join([*names[:5], *(one_line(text, _CHARACTERS) for text in texts)])
        lines.append(f"{turn.role}: {said}")
    return "\n".join(lines)
