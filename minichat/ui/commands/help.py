"""Help, and the palette of commands."""

from minichat.core.language import phrase, tr
from minichat.ui.chat_screen.view import ChatView


async def palette(view: ChatView, _: str) -> None:
    from minichat.ui.dialogs.picker import Choice, Picker
    from minichat.ui.help_pages import keys_label

    keymap = view.keymap
    choices = []
    for name, action in keymap.commands.items():
        keys = keymap.keys[action.id]
        choices.append(
            Choice(
                action,
                action.name,
                note=f"/{name} {action.argument}",
                group=action.group,
                key=keys_label(keys if action.numbered else keys[:1]),
                about=action.summary,
            )
        )
    picked = await view.ask(Picker(phrase("Commands"), choices, [("Enter", tr("run"))]))
    if picked:
        action = picked.value
        if action.argument.required:
            view.outbox.set_text(f"/{action.command} ")
        else:
            view.perform(action.id)


async def show_help(view: ChatView, _: str) -> None:
    from minichat.ui.dialogs.reader import Reader
    from minichat.ui.help_pages import help_pages

    await view.ask(Reader(phrase("Help"), help_pages(view.keymap)))
