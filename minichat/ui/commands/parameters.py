"""Choosing what the next turn is sent with."""

from functools import partial

from minichat.chat.chat import Chat
from minichat.chat.choices import cycle, depth_name, options, set_typed
from minichat.core.errors import UsageError
from minichat.ui.base import app_of
from minichat.ui.view import ChatView

_ADVICE = {
    "temperature": "0 to 2; on Responses above 0 and up to 1. Empty for the default.",
    "top_p": "0 to 1. Empty for the default.",
    "max_tokens": "Thinking counts toward it. Empty for the default.",
    "system": "Empty for none. /system also takes several lines from the composer.",
    "fps": "0.2 to 5, for videos attached from now on. Empty for the default.",
    "max_side": "In pixels, for media attached from now on. Empty for the default.",
}

_FEW_COLOURS = (
    "This terminal shows 16 colours or none, so only themes in its own palette are offered. "
    "If it can show more, set TERM=xterm-256color and unset NO_COLOR."
)


def parameter(name: str, view: ChatView, typed: str) -> None:
    """With no value, it steps through the options or asks for one."""
    chat = view.chat
    if typed:
        set_typed(chat, name, typed)
    elif name in ("effort", "thinking"):
        cycle(chat, depth_name(chat.route))
    elif options(chat.route, name):
        cycle(chat, name)
    elif name == "system" and "\n" in chat.conversation.params.system:
        # One line of a dialog would flatten it.
        view.outbox.set_text(f"/system {chat.conversation.params.system}")
    else:
        from minichat.ui.screens.prompt import Prompt

        title, now = name.replace("_", " ").capitalize(), getattr(chat.conversation.params, name)
        accept = partial(set_typed, chat, name)
        view.spawn(view.ask(Prompt(title, _ADVICE[name], "" if now is None else str(now), accept)))
    if typed and name in chat.route.fixed_params:
        fixed = f"{name.replace('_', ' ')} at {chat.route.fixed_params[name]:g}"
        view.tell(f"{chat.route.provider.label} fixes {fixed}, whatever is sent.")
    elif typed and not view.sidebar.display and name not in ("protocol", "effort", "thinking"):
        view.tell(f"Set {name.replace('_', ' ')} for the next turn.")


def words(name: str, chat: Chat) -> list[str]:
    spelled = {True: "on", False: "off"}
    return [spelled.get(value, value) for value in options(chat.route, name) if value is not None]


async def preset(view: ChatView, name: str) -> None:
    from minichat.ui.screens.picker import Choice, Picker

    settings = view.workspace.settings
    if not name and settings.presets:
        choices = [Choice(key, key, ", ".join(each)) for key, each in settings.presets.items()]
        if not (picked := await view.ask(Picker("Presets", choices))):
            return
        name = picked.value
    view.chat.choose(**settings.preset(name))
    view.tell(f"Using the preset {name}.")


def save_defaults(view: ChatView, _: str) -> None:
    if not view.workspace.save:
        raise UsageError("Nothing is written with --no-save. Start without it to save defaults.")
    overruled = view.workspace.settings.save_defaults(view.chat.conversation.params)
    but = f" config.toml still decides {', '.join(overruled)}." if overruled else ""
    view.tell(f"New chats will start with these parameters.{but}")


async def theme(view: ChatView, name: str) -> None:
    from minichat.config.themes import all_themes, load_theme
    from minichat.core.events import Notice
    from minichat.ui.screens.picker import Choice, Picker

    settings, before = view.workspace.settings, app_of(view).painter.theme
    many_colours = app_of(view).has_many_colours
    if name:
        chosen = load_theme(name, settings.home.themes)
        if not (many_colours or chosen.ansi):
            raise UsageError(f"{chosen.name} needs more colours. {_FEW_COLOURS}")
    else:
        themes, problems = all_themes(settings.home.themes)
        shades = {True: "dark", False: "light"}
        choices = [
            Choice(t, t.name, "your palette" if t.ansi else shades[t.dark])
            for t in themes.values()
            if many_colours or t.ansi
        ]
        picker = Picker(
            "Theme", choices, start_at=before, on_move=lambda c: view.desk.use_theme(c.value)
        )
        picker.add_class("clear")
        picker.notice = Notice("Skipped: " + " ".join(problems), "warning") if problems else None
        if not (many_colours or problems):
            picker.notice = Notice(_FEW_COLOURS)
        chosen = picked.value if (picked := await view.ask(picker)) else before
    view.desk.use_theme(chosen)
    if chosen != before and view.workspace.save and settings.save({"theme": chosen.name}):
        view.tell("The theme in config.toml will be back at the next start.")


def ways(chat: Chat) -> list[str]:
    """What an answer can be asked again with."""
    route = chat.route
    return [*words(depth_name(route), chat), *words("protocol", chat), *route.provider.models]
