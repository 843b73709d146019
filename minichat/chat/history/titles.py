"""Asking the model for a title."""

from msgspec.structs import replace

from minichat.chat.answering.reply import Reply
from minichat.chat.chat import Chat
from minichat.chat.record import Record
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
_TURNS, _CHARACTERS = 6, 600
_WRAPPING = "#*_`\"'“”‘’「」《》 "


async def suggest_title(chat: Chat) -> str:
    """From the start of the chat's text alone, so that it is quick and costs next to nothing."""
    family = chat.route.family
    quick = {"effort": "low"} if family.has_effort else {"thinking": False}
    route = chat.checked(quick if family.known else None)
    route = replace(route, params=replace(route.params, system="", tools=False, web=False))
    aside = Record(chat.workspace, Conversation(params=route.params), keep=False)
    prompt = Turn("user", (Text(f"{_opening(chat)}\n\n{_REQUEST}"),))
    aside.add(prompt)
    answer = await Reply(aside, route, Turn("assistant", parent=prompt.id)).run()
    chat.record.saver.write(spending.note_aside, chat.conversation.id, answer)
    lines = (line.replace("**", "").strip(_WRAPPING) for line in answer.text.splitlines())
    title = one_line(next(filter(None, lines), ""), TITLE_LENGTH)
    if answer.problem or not title:
        raise UsageError(explain(answer.problem or Problem("empty")))
    return title


def _opening(chat: Chat) -> str:
    """What the user has left out of the context is not sent here either."""
    left_out, lines = chat.conversation.left_out, []
    turns = [t for t in chat.branch if t.role != "tool" and t.id not in left_out]
    for turn in turns[:_TURNS]:
        names = [f"[{file.name}]" for file in turn.attachments if turn.item(file) not in left_out]
        # Each by itself, or a long paste would leave no room for the question after it.
        texts = [p.text for p in turn.parts if isinstance(p, Text)]
        texts = texts[-3:] if turn.role == "user" else [turn.text]
        said = " ".join([*names[:5], *(one_line(text, _CHARACTERS) for text in texts)])
        lines.append(f"{turn.role}: {said}")
    return "\n".join(lines)
