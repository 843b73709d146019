"""Help, and the palette of commands."""

from minichat.core.language import phrase, tr
from minichat.ui.chat_screen.view import ChatView


async def palette(view: ChatView, _: str) -> None:
    from minichat.ui.dialogs.picker import Choice, Picker

    keymap = view.keymap
    choices = [
        Choice(
            action,
            action.summary,
            " · ".join(dict.fromkeys(("/" + name, keymap.long_label(action.id)))),
        )
        for name, action in keymap.commands.items()
    ]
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
