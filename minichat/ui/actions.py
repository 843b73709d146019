"""The one table behind the keys, the slash commands, the palette, help and docs/keys.md."""

from functools import partial

from minichat.ui.commands import (
    attachments,
    conversations,
    messages,
    parameters,
    providers,
    reading,
    workbench,
)
from minichat.ui.keymap import Action

_composer = partial(Action, scope="composer")
_reading = partial(Action, scope="reading")
_transcript = partial(Action, scope="transcript")


def _parameter(name: str, summary: str, argument: str, keys: str = "", command: str = "") -> Action:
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

    Action("help", "Show the keys and commands", workbench.show_help, "f1", "help"),
    Action("new", "Start a new chat", conversations.new, "ctrl+n", "new"),
    Action("history", "Browse and search all chats", conversations.browse, "ctrl+r",
           "history", "[WORDS]"),
    Action("model", "Choose the provider and model", providers.model, "ctrl+l", "model", "[ID]"),
    _parameter("protocol", "Next protocol", "[NAME]", "ctrl+o f2"),
    _parameter("effort", "Next effort; on M3, thinking on or off", "[LEVEL]", "shift+tab"),
    Action("attach", "Attach files, a glob or a URL", attachments.attach, "", "attach", "PATH"),
    Action("paste", "Attach the clipboard's image", attachments.paste, "ctrl+v alt+v", "paste"),
    Action("chips", "Open, adjust or remove what is attached", attachments.chips, "alt+a", "chips"),
    Action("editor", "Write the draft in $EDITOR", messages.external_editor, "ctrl+g", "editor"),

    Action("back", "Close what is open, or else stop the reply", messages.stop, "escape"),
    Action("stop", "Stop the reply and keep what came", messages.stop_reply, "", "stop"),
    Action("interrupt", "Copy the selection, else stop, else clear the draft, else quit",
           messages.interrupt, "ctrl+c"),
    Action("answer_now", "Answer now: ask again at low effort",
           lambda app, _: app.chat.answer_now(), "alt+n ctrl+b", "now"),
    Action("remedy", "Do what is offered after a reply ended badly", messages.apply_remedy,
           "ctrl+y"),
    Action("continue", "Go on with a stopped reply", lambda app, _: app.chat.carry_on(), "",
           "continue"),
    Action("retry", "Answer again, perhaps at another effort, protocol or model", messages.retry,
           "", "retry", "[HOW]", words=parameters.ways),
    Action("compare", "Answer in two or three ways, side by side", messages.compare, "",
           "compare", "HOW HOW", words=parameters.ways),

    Action("next_pane", "Complete, or else go to the next pane", reading.next_pane, "tab"),
    Action("page_up", "Scroll up", lambda app, _: app.pane.page(-1), "pageup"),
    Action("page_down", "Scroll down", lambda app, _: app.pane.page(1), "pagedown"),
    Action("latest", "Follow the reply again", reading.bottom, "ctrl+end"),
    Action("reasoning", "Open or collapse the reasoning", reading.toggle_reasoning, "ctrl+t",
           "reasoning"),
    Action("sidebar", "Show or hide the parameters", reading.toggle_sidebar, "ctrl+s f4", "params"),
    Action("quote", "Quote the selection in the composer", messages.quote, "alt+q", "quote"),

    Action("context", "List what is sent, and leave things out", workbench.context, "", "context"),
    Action("compact", "Summarise earlier turns on a new branch", messages.compact, "",
           "compact", "[FOCUS]"),
    Action("inspect", "Show a turn's request and events, or the next request", workbench.inspect,
           "", "inspect", "[next|ROUND]", words=lambda _: ["next"]),
    Action("tools", "Switch tools, and see their servers", workbench.tools, "",
           "tools", "[on|off]"),
    _parameter("thinking", "Turn M3's thinking on or off", "[on|off]"),
    _parameter("system", "Set the system prompt", "[TEXT]"),
    _parameter("temperature", "Set the temperature", "[X]"),
    _parameter("top_p", "Set top p", "[X]"),
    _parameter("max_tokens", "Set the output cap", "[N]"),
    _parameter("stream", "Turn streaming on or off", "[on|off]"),
    _parameter("detail", "Set the detail of new media", "[LEVEL]"),
    _parameter("fps", "Set the frame rate of new videos", "[X]"),
    _parameter("max_side", "Set the longest side of new media", "[PIXELS]"),
    _parameter("original", "Send new media as it is, or reduced", "[on|off]"),
    Action("preset", "Use a preset from config.toml", parameters.preset, "", "preset", "[NAME]",
           words=lambda app: list(app.workspace.settings.presets)),
    Action("defaults", "Save these parameters as the defaults", parameters.save_defaults, "",
           "defaults"),
    Action("rename", "Rename this chat", conversations.rename, "", "rename", "[TITLE]"),
    Action("export", "Write this chat as .md, .html or .json", conversations.export, "",
           "export", "[FILE]"),
    Action("delete", "Delete this chat", conversations.delete, "", "delete"),
    Action("theme", "Choose a theme", parameters.theme, "", "theme", "[NAME]"),
    Action("setup", "Add a provider's key", providers.setup, "", "setup"),
    Action("palette", "Search the commands", workbench.palette, "ctrl+p"),
    Action("quit", "Quit", lambda app, _: app.exit(), "ctrl+q", "quit"),

    _reading("previous_message", "Previous message, or row", partial(reading.step_message, -1),
             "k"),
    _reading("next_message", "Next message, or row", partial(reading.step_message, 1), "j"),
    _reading("row_up", "Scroll up a row", lambda app, _: app.pane.step_row(-1), "up"),
    _reading("row_down", "Scroll down a row", lambda app, _: app.pane.step_row(1), "down"),
    _reading("top", "Go to the top", reading.top, "g home"),
    _reading("bottom", "Go to the end", reading.bottom, "G end"),
    _reading("find", "Find", reading.find, "/", "find", "[WORDS]"),
    _reading("find_next", "Next match", lambda app, _: app.pane.find_next(1), "n"),
    _reading("find_previous", "Previous match", lambda app, _: app.pane.find_next(-1), "N"),
    _transcript("select_line", "Select a line; ↑ and ↓ move it",
                lambda app, _: app.pane.select_line(), "v"),
    _transcript("quote_line", "Quote the selection in the composer", messages.quote, ">"),
    _transcript("yank", "Copy the selection, the message or the reasoning", reading.yank, "y"),
    _transcript("copy_code", "Copy the code block with that number, or else the message",
                reading.copy_code, "1 2 3 4 5 6 7 8 9", "copy", "[N]"),
    _transcript("edit", "Edit the prompt, on a new branch", messages.edit, "e", "edit"),
    _transcript("again", "Answer again, on a new branch", messages.retry, "r"),
    _transcript("previous_branch", "Previous branch",
                lambda app, _: app.main.transcript.step_branch(-1), "["),
    _transcript("next_branch", "Next branch",
                lambda app, _: app.main.transcript.step_branch(1), "]", "branch"),
    _transcript("expand", "Open or close tool calls and long pastes", reading.expand, "enter x"),
    _transcript("open", "Open an attachment in the system viewer", attachments.open_file, "o",
                "open"),
    _transcript("inspect_turn", "Inspect the answer's request", workbench.inspect, "i"),
    _transcript("zoom", "Let the reasoning fill the screen", reading.zoom, "z", "zoom"),
)
# fmt: on
