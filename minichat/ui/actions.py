"""The one table behind the keys, the slash commands, the palette, help and docs/keys.md."""

from functools import partial

from minichat.chat.composing.commands import Argument
from minichat.ui.commands import (
    attachments,
    chats,
    conversations,
    inspecting,
    messages,
    parameters,
    providers,
    reading,
    speech,
    tools,
    viewing,
)
from minichat.ui.commands.help import palette, show_help
from minichat.ui.keymap import Action

_anytime = partial(Action, over_dialogs=True)
_composer = partial(Action, scope="composer")
_reading = partial(Action, scope="reading")
_transcript = partial(Action, scope="transcript")


def _parameter(
    name: str, summary: str, argument: Argument, keys: str = "", command: str = ""
) -> Action:
    run, words = partial(parameters.parameter, name), partial(parameters.words, name)
    return Action(
        name, summary, run, keys, command or name.replace("_", "-"), argument, words=words
    )


# fmt: off
ACTIONS = (
    _composer("send", "Send; during a reply, queue", messages.send, "enter"),
    _composer("newline", "New line; so does a backslash before Enter", messages.newline,
              "ctrl+j shift+enter alt+enter"),
    _composer("recall_older", "Take back a queued message, or recall an earlier prompt",
              partial(messages.recall, 1), "up"),
    _composer("recall_newer", "Recall a later prompt", partial(messages.recall, -1), "down"),

    Action("help", "Show the keys and commands", show_help, "f1", "help"),
    _anytime("new", "Start a new chat; the others stay open", chats.new, "ctrl+n", "new"),
    _anytime("chat", "Show the open chat with that number", chats.go_to,
             " ".join(f"alt+{n}" for n in range(1, 10)), numbered=True),
    _anytime("previous_chat", "Previous open chat", partial(chats.step, -1), "ctrl+pageup"),
    _anytime("next_chat", "Next open chat", partial(chats.step, 1), "ctrl+pagedown"),
    Action("chats", "List the open chats, or show one", chats.pick, "", "chats", Argument("N")),
    Action("close", "Close this chat; it stays in the history", chats.close, "", "close",
           Argument("N")),
    Action("history", "Browse and search all chats", conversations.browse, "ctrl+r",
           "history", Argument("WORDS")),
    Action("model", "Choose the provider and model", providers.model, "ctrl+l", "model",
           Argument("ID")),
    _parameter("protocol", "Next protocol", Argument("NAME"), "ctrl+o f2"),
    _parameter("effort", "Next effort; on M3, thinking on or off", Argument("LEVEL"), "shift+tab"),
    Action("attach", "Attach files, a glob or a URL", attachments.attach, "", "attach",
           Argument("PATH", required=True)),
    Action("paste", "Attach the clipboard's image", attachments.paste, "ctrl+v alt+v", "paste"),
    Action("chips", "Open, adjust or remove what is attached", attachments.chips, "alt+a", "chips"),
    Action("view", "See a picture, a PDF or a moment of a video", viewing.view_at, "f3", "view",
           Argument("TIME")),
    Action("closer", "Attach a moment of the video in full detail", viewing.closer, "", "closer",
           Argument("TIME", required=True)),
    Action("transcribe", "Transcribe the sound of the attached videos", speech.transcribe, "alt+s",
           "transcribe"),
    Action("editor", "Write the draft in $EDITOR", messages.external_editor, "ctrl+g", "editor"),

    Action("back", "Close what is open, or else stop the reply", messages.stop, "escape"),
    Action("stop", "Stop the reply and keep what came", messages.stop_reply, "", "stop"),
    Action("interrupt", "Copy the selection, else stop, else clear the draft, else quit",
           messages.interrupt, "ctrl+c"),
    Action("answer_now", "Answer now, from the thinking so far",
           lambda view, _: view.chat.answer_now(), "alt+n ctrl+b", "now"),
    Action("remedy", "Accept what is offered: a remedy, or a private file", messages.apply_remedy,
           "ctrl+y"),
    Action("continue", "Go on with a stopped reply", lambda view, _: view.chat.carry_on(), "",
           "continue"),
    Action("retry", "Answer again, perhaps at another effort, protocol or model", messages.retry,
           "", "retry", Argument("HOW"), words=parameters.ways),
    Action("compare", "Answer in two or three ways, side by side", messages.compare, "",
           "compare", Argument("HOW HOW", required=True), words=parameters.ways),

    Action("next_pane", "Complete, or else go to the next pane",
           lambda view, _: view.focus_next_pane(), "tab"),
    Action("page_up", "Scroll up", lambda view, _: view.reading_pane.page(-1), "pageup"),
    Action("page_down", "Scroll down", lambda view, _: view.reading_pane.page(1), "pagedown"),
    Action("latest", "Follow the reply again", reading.bottom, "ctrl+end"),
    Action("reasoning", "Open or collapse the reasoning", reading.toggle_reasoning, "ctrl+t",
           "reasoning"),
    Action("sidebar", "Show or hide the parameters", reading.toggle_sidebar, "ctrl+s f4", "params"),
    Action("quote", "Quote the selection in the composer", messages.quote, "alt+q", "quote"),

    Action("context", "List what is sent, and leave things out", inspecting.context, "", "context"),
    Action("compact", "Summarise earlier turns on a new branch", messages.compact, "",
           "compact", Argument("FOCUS")),
    Action("inspect", "Show a turn's request and events, or the next request", inspecting.inspect,
           "", "inspect", Argument("next|ROUND"), words=lambda _: ["next"]),
    Action("tools", "Switch tools, and see their servers", tools.tools, "",
           "tools", Argument("on|off")),
    _parameter("thinking", "Turn M3's thinking on or off", Argument("on|off")),
    _parameter("system", "Set the system prompt", Argument("TEXT", is_long=True)),
    _parameter("temperature", "Set the temperature", Argument("X")),
    _parameter("top_p", "Set top p", Argument("X")),
    _parameter("max_tokens", "Set the output cap", Argument("N")),
    _parameter("stream", "Turn streaming on or off", Argument("on|off")),
    _parameter("detail", "Set the detail of new media", Argument("LEVEL")),
    _parameter("fps", "Set the frame rate of new videos", Argument("X")),
    _parameter("max_side", "Set the longest side of new media", Argument("PIXELS")),
    _parameter("original", "Send new media as it is, or reduced", Argument("on|off")),
    _parameter("speech", "Transcribe the sound of new videos, or not", Argument("on|off")),
    Action("preset", "Use a preset from config.toml", parameters.preset, "", "preset",
           Argument("NAME"),
           words=lambda chat: list(chat.workspace.settings.presets)),
    Action("defaults", "Save these parameters as the defaults", parameters.save_defaults, "",
           "defaults"),
    Action("rename", "Rename this chat; the model offers a title", conversations.rename, "",
           "rename", Argument("TITLE")),
    Action("pin", "Pin this chat to the top of the history, or unpin it",
           partial(conversations.mark, "pinned"), "", "pin"),
    Action("archive", "Move this chat to the history's archive, or back",
           partial(conversations.mark, "archived"), "", "archive"),
    Action("usage", "Show tokens and cost by day and model, and the plan's quota",
           conversations.show_usage, "", "usage", Argument("DAYS")),
    Action("export", "Write this chat as .md, .html or .json", conversations.export, "",
           "export", Argument("FILE")),
    Action("delete", "Delete this chat", conversations.delete, "", "delete"),
    Action("forget", "Remove cleared drafts for good", conversations.forget, "", "forget"),
    Action("theme", "Choose a theme", parameters.theme, "", "theme", Argument("NAME")),
    Action("setup", "Add a provider's key", providers.setup, "", "setup"),
    Action("palette", "Search the commands", palette, "ctrl+p"),
    Action("quit", "Quit", chats.quit_app, "ctrl+q", "quit", over_dialogs=True),

    _reading("previous_message", "Previous message, or row", partial(reading.step_message, -1),
             "k"),
    _reading("next_message", "Next message, or row", partial(reading.step_message, 1), "j"),
    _reading("row_up", "Scroll up a row", lambda view, _: view.reading_pane.step_row(-1), "up"),
    _reading("row_down", "Scroll down a row", lambda view, _: view.reading_pane.step_row(1),
           "down"),
    _reading("top", "Go to the top", reading.top, "g home"),
    _reading("bottom", "Go to the end", reading.bottom, "G end"),
    _reading("find", "Find", reading.find, "/", "find", Argument("WORDS")),
    _reading("find_next", "Next match", lambda view, _: view.reading_pane.find_next(1), "n"),
    _reading("find_previous", "Previous match", lambda view, _: view.reading_pane.find_next(-1),
           "N"),
    _transcript("select_line", "Select a line; ↑ and ↓ move it",
                lambda view, _: view.reading_pane.select_line(), "v"),
    _transcript("quote_line", "Quote the selection in the composer", messages.quote, ">"),
    _transcript("yank", "Copy the selection, the message or the reasoning", reading.yank, "y"),
    _transcript("copy_code", "Copy the code block with that number, or else the message",
                reading.copy_code, "1 2 3 4 5 6 7 8 9", "copy", Argument("N"), numbered=True),
    _transcript("edit", "Edit the prompt, on a new branch", messages.edit, "e", "edit"),
    _transcript("again", "Answer again, on a new branch", messages.retry, "r"),
    _transcript("previous_branch", "Previous branch",
                lambda view, _: view.step_branch(-1), "["),
    _transcript("next_branch", "Next branch",
                lambda view, _: view.step_branch(1), "]", "branch"),
    _transcript("expand", "Open or close tool calls and long pastes, or view the selected time",
                reading.expand, "enter x"),
    _transcript("next_time", "Select the next cited time", partial(viewing.step_link, 1), "t"),
    _transcript("previous_time", "Select the previous cited time", partial(viewing.step_link, -1),
                "T"),
    _transcript("open", "Open an attachment in the system viewer", attachments.open_file, "o",
                "open"),
    _transcript("inspect_turn", "Inspect the answer's request", inspecting.inspect, "i"),
    _transcript("zoom", "Let the reasoning fill the screen", reading.zoom, "z", "zoom"),
)
# fmt: on
