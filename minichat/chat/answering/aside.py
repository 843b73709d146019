"""A request on the side, such as for a title or a summary, which leaves no trace in a chat."""

from msgspec.structs import replace

from minichat.chat.answering.reply import Reply
from minichat.chat.record import Record
from minichat.chat.workspace import Workspace
from minichat.config.route import Route
from minichat.core.conversation import Conversation
from minichat.core.turns import Turn


def without_tools(route: Route) -> Route:
    return replace(route, params=replace(route.params, tools=False, web=False))


async def ask_aside(
    workspace: Workspace, conversation: Conversation, prompt: Turn, route: Route
) -> Turn:
    """One reply, without tools or the web, in a copy of the conversation that is never saved."""
    record = Record(workspace, conversation.snapshot(), keep=False, is_aside=True)
    record.add(prompt)
    return await Reply(record, without_tools(route), Turn("assistant", parent=prompt.id)).run()
