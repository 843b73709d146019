"""An earlier chat, or one of its answers, as text to attach to another."""

from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.text import one_line
from minichat.core.turns import Turn
from minichat.store import conversations
from minichat.store.database import Database
from minichat.store.history import Entry

_SPEAKERS = {"user": "User", "assistant": "Assistant"}


def as_text(database: Database, entry: Entry, *, whole: bool) -> tuple[str, str]:
    """A name and the text. It is of the branch that a search found, or else of the shown one."""
    conversation = conversations.read(database, entry.id)
    found = entry.turn if entry.turn in conversation.turns else None
    branch = conversation.branch(conversation.tip)
    if found and found not in (turn.id for turn in branch):
        branch = conversation.branch(conversation.newest_leaf(found))
    title = one_line(conversation.title, 60).replace("/", " ")
    if whole:
        lead = f"An earlier chat, “{title}”, without its reasoning, tool results and files."
        said = [_said(turn, conversation) for turn in branch if turn.role in _SPEAKERS]
        return f"{title} (chat).md", "\n\n".join([lead, *filter(None, said)])
    prompt = conversation.prompt_of(found or branch[-1].id)
    answer = "\n\n".join(turn.text for turn in _answer_to(prompt, branch) if turn.text.strip())
    if not answer:
        raise UsageError("“{title}” has no answer there. Attach the whole chat.", title=title)
    return f"{title} (answer).md", answer


def _said(turn: Turn, conversation: Conversation) -> str:
    """What the user left out of that chat stays out."""
    if turn.id in conversation.left_out or not (turn.text.strip() or turn.attachments):
        return ""
    files = [f"[{file.name} was attached, and is not included.]" for file in turn.attachments]
    return "\n\n".join([f"## {_SPEAKERS[turn.role]}", *files, turn.text]).strip()


def _answer_to(prompt: Turn | None, branch: list[Turn]) -> list[Turn]:
    after = branch[branch.index(prompt) + 1 :] if prompt else []
    end = next((number for number, turn in enumerate(after) if turn.role == "user"), len(after))
    return [turn for turn in after[:end] if turn.role == "assistant"]
