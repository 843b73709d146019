"""Which conversation a command line means, and with what parameters."""

from minichat.chat.workspace import Workspace
from minichat.config.settings import Choices, under
from minichat.core.conversation import Conversation
from minichat.store import conversations, history


def latest_id(workspace: Workspace, prefer_chats: bool = False) -> str | None:
    """With `prefer_chats`, a run of `ask` or an archived chat only if there is no other."""
    found = history.newest(workspace.database, 1, history.CHATS) if prefer_chats else []
    return next((entry.id for entry in found or history.newest(workspace.database, 1)), None)


def open_conversation(
    workspace: Workspace, wanted: str | None, flags: Choices, preset: str = ""
) -> Conversation:
    """A stored conversation, or a new one. Flags that can't be honoured are refused."""
    settings = workspace.settings
    conversation = Conversation(folder=workspace.folder)
    if wanted:
        conversation = conversations.load(workspace.database, wanted)
    if conversation.tip:
        # Another process may have gone on from the turn that was saved last.
        conversation.tip = conversation.newest_leaf(conversation.tip)
    remembered = conversation.params if wanted else None
    choices = under(settings.with_pasted_url(flags), settings.preset(preset) if preset else {})
    conversation.set_params(settings.params(choices, remembered))
    route = settings.route(conversation.params)
    route.refuse_adjusted(flags)
    # An imported chat has no provider of its own, so like a new one it goes to the user's.
    brings_host = remembered and remembered.provider in settings.providers
    if brings_host and not settings.names_host(choices, route):
        settings.key_hosts.resume(route.base)
    else:
        settings.key_hosts.choose(route.base)
    return conversation
