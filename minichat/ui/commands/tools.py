"""Switching tools, and seeing their servers."""

from minichat.chat.choices import set_typed
from minichat.core.language import joined, phrase, tr
from minichat.core.text import one_line
from minichat.ui.chat_screen.view import ChatView

_STATES = {"starting": phrase("starting"), "ready": phrase("ready"), "failed": phrase("failed")}


async def tools(view: ChatView, switch: str) -> None:
    from minichat.ui.dialogs.picker import BOXES, Choice, Picker, matching

    chat, toolbox = view.chat, view.workspace.toolbox
    if switch:
        set_typed(chat, "tools", switch)
        return

    def choices() -> list[Choice]:
        on = chat.approvals.tools_on()
        groups = [("", phrase("built in"), toolbox.built_in)]
        groups += [
            (s.name, joined(" ", [_STATES[s.state], s.message]), s.tools) for s in toolbox.servers
        ]
        rows = []
        for server, state, group in groups:
            ids = {tool.id for tool in group}
            rows.append(
                Choice((server, ids), server or phrase("File tools"), state, BOXES[bool(ids & on)])
            )
            for tool in group:
                note = one_line(tool.spec.description, 44)
                if tool.id in on and chat.approvals.is_approved(tool):
                    note = phrase("approved · {about}", about=note)
                box = "    " + BOXES[tool.id in on]
                rows.append(Choice((server, {tool.id}), tool.spec.name, note, box))
        return rows

    def toggle(choice: Choice) -> None:
        server, ids = choice.value
        if ids:
            chat.approvals.switch_tools(ids)
        else:
            toolbox.restart(server)

    keys = [("Enter", tr("switch, or start a failed server"))]
    await view.ask(Picker(phrase("Tools"), matching(choices), keys, actions={"enter": toggle}))
