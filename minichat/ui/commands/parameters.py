"""Choosing what the next turn is sent with."""

from functools import partial

from minichat.chat.chat import Chat
from minichat.chat.choices import cycle, depth_name, options, set_typed, use_preset
from minichat.chat.composing.resending import MEDIA_PARAMS, outdated
from minichat.chat.projects.entering import params_outside
from minichat.config.prompts import system_prompt
from minichat.core.errors import UsageError
from minichat.core.language import joined, phrase
from minichat.ui.base_app import app_of
from minichat.ui.chat_screen.view import ChatView
from minichat.ui.widgets.sidebar import LABELS
from minichat.wording.models import destination

_ADVICE = {
    "temperature": phrase("0 to 2; on Responses above 0 and up to 1. Empty for the default."),
    "top_p": phrase("0 to 1. Empty for the default."),
    "max_tokens": phrase("Thinking counts toward it. Empty for the default."),
    "system": phrase("Empty for none. /system @FILE takes it from a file."),
    "fps": phrase("0.2 to 5, for videos attached from now on. Empty for the default."),
    "max_side": phrase("In pixels, for media attached from now on. Empty for the default."),
}

_FEW_COLOURS = phrase(
    "This terminal shows 16 colours or none, so only themes in its own palette are offered. "
    "If it can show more, set TERM=xterm-256color and unset NO_COLOR."
)


def parameter(name: str, view: ChatView, typed: str) -> None:
    """With no value, it steps through the options or asks for one."""
    chat = view.chat
    if typed and name == "system":
        set_typed(chat, name, system_prompt(typed, view.workspace.cwd))
    elif typed:
        set_typed(chat, name, typed)
    elif name in ("effort", "thinking"):
        cycle(chat, depth_name(chat.route))
    elif options(chat.route, name):
        cycle(chat, name)
    elif name == "system":
        from minichat.ui.dialogs.text_dialog import TextDialog

        title, prompt = phrase("System prompt"), chat.conversation.params.system
        accept = partial(set_typed, chat, name)
        view.spawn(view.ask(TextDialog(title, _ADVICE[name], prompt, accept, view.keymap)))
    else:
        from minichat.ui.dialogs.input_dialog import InputDialog

        now = getattr(chat.conversation.params, name)
        value = "" if now is None else str(now)
        accept = partial(set_typed, chat, name)
        view.spawn(view.ask(InputDialog(LABELS[name], _ADVICE.get(name, ""), value, accept)))
    _tell_effect(view, name, typed)


def _tell_effect(view: ChatView, name: str, typed: str) -> None:
    """Say what the new value does, where the screen doesn't show that."""
    chat = view.chat
    spelled = name.replace("_", " ")
    if typed and name in chat.route.fixed_params:
        view.tell(
            phrase(
                "{provider} fixes {name} at {value:g}, whatever is sent.",
                provider=chat.route.provider.label,
                name=spelled,
                value=chat.route.fixed_params[name],
            )
        )
    elif name in MEDIA_PARAMS and (stale := outdated(chat, chat.conversation.tip)):
        message = phrase(
            "That is for media attached from now on. /retry offers to send {names} again.",
            names=stale.names,
        )
        view.tell(message)
    elif typed and name in (*MEDIA_PARAMS, "speech") and not view.panes.sidebar.display:
        view.tell(phrase("Set {name} for media attached from now on.", name=spelled))
    elif (
        typed and not view.panes.sidebar.display and name not in ("protocol", "effort", "thinking")
    ):
        view.tell(phrase("Set {name} for the next turn.", name=spelled))


def words(name: str, chat: Chat) -> list[str]:
    spelled = {True: "on", False: "off"}
    return [spelled.get(value, value) for value in options(chat.route, name) if value is not None]


async def preset(view: ChatView, name: str) -> None:
    from minichat.ui.dialogs.picker import Choice, Picker

    chat, presets = view.chat, view.workspace.settings.presets
    in_use, base = chat.conversation.params.preset, chat.route.base
    if not name and (presets or in_use):
        choices = [Choice(key, key, ", ".join(each)) for key, each in presets.items()]
        if in_use:
            choices.append(Choice("", phrase("No preset")))
        picked = await view.ask(Picker(phrase("Presets"), choices, start_at=in_use and in_use.name))
        if not picked:
            return
        name = picked.value
    elif not name:
        view.workspace.settings.preset(name)  # it says how to add one
    elif name.lower() in ("off", "none") and name.lower() not in presets:
        name = ""
    use_preset(chat, name)
    said: list[str] = [phrase("No preset is in use.")]
    if name:
        said = [phrase("Using the preset {name}. /preset off leaves it.", name=name)]
    if chat.route.base != base:
        said.append(destination(chat.route))
    view.tell(joined(" ", said))


def save_defaults(view: ChatView, _: str) -> None:
    if not view.workspace.save:
        raise UsageError("Nothing is written with --no-save. Start without it to save defaults.")
    # What a project sets is not meant for every chat.
    overruled = view.workspace.settings.save_defaults(params_outside(view.chat.conversation))
    said = [phrase("New chats will start with these parameters.")]
    if overruled:
        said.append(phrase("config.toml still decides {names}.", names=", ".join(overruled)))
    view.tell(joined(" ", said))


async def theme(view: ChatView, name: str) -> None:
    from minichat.config.themes import all_themes, load_theme
    from minichat.core.events import Notice
    from minichat.ui.dialogs.picker import Choice, Picker

    settings = view.workspace.settings
    before = app_of(view).painter.theme
    many_colours = app_of(view).has_many_colours
    if name:
        chosen = load_theme(name, settings.home.themes)
        if not (many_colours or chosen.ansi):
            raise UsageError(
                "{theme} needs more colours. {why}", theme=chosen.name, why=_FEW_COLOURS
            )
    else:
        themes, problems = all_themes(settings.home.themes)
        shades = {True: phrase("dark"), False: phrase("light")}
        choices = [
            Choice(t, t.name, phrase("your palette") if t.ansi else shades[t.dark])
            for t in themes.values()
            if many_colours or t.ansi
        ]
        picker = Picker(
            phrase("Theme"),
            choices,
            start_at=before,
            on_move=lambda c: view.open_chats.use_theme(c.value),
        )
        picker.add_class("clear")
        if problems:
            picker.notice = Notice(phrase("Skipped: {why}", why=joined(" ", problems)), "warning")
        elif not many_colours:
            picker.notice = Notice(_FEW_COLOURS)
        picked = await view.ask(picker)
        chosen = picked.value if picked else before
    view.open_chats.use_theme(chosen)
    if chosen != before and view.workspace.save and settings.save({"theme": chosen.name}):
        view.tell(phrase("The theme in config.toml will be back at the next start."))


def ways(chat: Chat) -> list[str]:
    """What an answer can be asked again with."""
    route = chat.route
    return [*words(depth_name(route), chat), *words("protocol", chat), *route.provider.models]
