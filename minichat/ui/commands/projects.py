"""/project: making one from the open chat, and using, changing or leaving one."""

import os
from collections.abc import Awaitable, Callable
from functools import partial

from msgspec.structs import replace

from minichat.chat.chat import Chat
from minichat.chat.projects.entering import entered, next_conversation, params_outside
from minichat.config import projects
from minichat.config.projects import Project
from minichat.core.language import joined, phrase, tr
from minichat.core.text import one_line
from minichat.render.layout import BLANK
from minichat.render.rows import Row, Span
from minichat.render.sections import Drawn, Prose, Section
from minichat.ui.chat_screen.view import ChatView
from minichat.wording.models import destination

_Step = Callable[[], Awaitable[None]]


async def project(view: ChatView, typed: str) -> None:
    name = projects.tidy_project_name(typed)
    if not name:
        await _choose(view)
    elif name in projects.project_paths(view.workspace.settings.home):
        await _use(view, name)
    elif name in projects.NO_PROJECT:
        await _leave(view)
    else:
        await _make(view, typed)


def words(chat: Chat) -> list[str]:
    return [*projects.project_paths(chat.workspace.settings.home), "off"]


async def start_from_agents_file(view: ChatView) -> None:
    from minichat.chat.projects.making import from_chat, new_project

    chat, text = view.chat, view.presenter.agents_text
    taken = projects.project_paths(view.workspace.settings.home)
    name = projects.tidy_project_name(os.path.basename(view.workspace.folder))
    if name in taken or not projects.is_project_name(name):
        name = await _ask_name(view)
    if not name:
        return
    made = from_chat(chat, new_project(chat, name), ()).project
    made = replace(made, instructions="\n\n".join(filter(None, (made.instructions, text))))
    if await _review(view, made, []):
        projects.write_project(view.workspace.settings.home, made)
        view.presenter.agents_text = ""
        defaults = view.workspace.settings.params({})
        in_use = entered(view.workspace.settings, defaults, made)
        chat.set_project(in_use, in_use.after)
        _tell_saved(view, made)


async def _choose(view: ChatView) -> None:
    from minichat.ui.dialogs.picker import Choice, Picker

    in_use = view.chat.conversation.project
    names = list(projects.project_paths(view.workspace.settings.home))
    choices = []
    if in_use:
        name = in_use.name
        steps: list[tuple[_Step, str, str]] = [
            (partial(_leave, view), phrase("Leave"), phrase("for this chat only"))
        ]
        if name in names:
            names.remove(name)
            update = phrase("to this chat's prompt, files and parameters")
            steps = [
                (partial(_update, view, name), phrase("Update"), update),
                (partial(_remove_file, view, name), phrase("Take a file out of it"), ""),
                *steps,
                (partial(_delete, view, name), phrase("Delete"), phrase("its chats stay")),
            ]
        group = phrase("Project {name}", name=name)
        choices += [Choice(*step, group=group) for step in steps]
    make = phrase("Make a project from this chat")
    choices.append(Choice(partial(_make, view, ""), make, group=phrase("New")))
    group = phrase("Start a chat in")
    choices += [Choice(partial(_use, view, name), name, group=group) for name in names]
    picked = await view.ask(Picker(phrase("Projects"), choices))
    if picked:
        step: _Step = picked.value
        await step()


async def _use(view: ChatView, name: str) -> None:
    """A chat that has begun keeps what it was sent, so the project gets a new one."""
    workspace, base = view.workspace, view.chat.route.base
    chosen = projects.read_project(workspace.settings, name)
    new = next_conversation(workspace, view.chat.conversation, chosen)
    if view.chat.conversation.turns:
        view = await view.open_chats.open_new(new)
    else:
        view.chat.set_project(new.project, new.params)
    said: list[str] = [phrase("In the project {name}. /project off leaves it.", name=name)]
    if view.chat.route.base != base:
        said.append(destination(view.chat.route))
    view.tell(joined(" ", said))


async def _leave(view: ChatView) -> None:
    chat, base = view.chat, view.chat.route.base
    chat.set_project(None, params_outside(chat.conversation))
    said: list[str] = [phrase("This chat is in no project.")]
    if any(file.fingerprint for turn in chat.branch for file in turn.attachments):
        said.append(phrase("It keeps the files that it was sent; /context leaves them out."))
    if chat.route.base != base:
        said.append(destination(chat.route))
    view.tell(joined(" ", said))


async def _make(view: ChatView, typed: str) -> None:
    from minichat.chat.projects.making import new_project, require_saving

    require_saving(view.chat)
    home = view.workspace.settings.home
    name = projects.new_project_name(home, typed) if typed else await _ask_name(view)
    if name:
        await _save_from_chat(view, new_project(view.chat, name))


async def _ask_name(view: ChatView) -> str:
    from minichat.ui.dialogs.input_dialog import InputDialog

    check = partial(projects.new_project_name, view.workspace.settings.home)
    suggested = projects.tidy_project_name(os.path.basename(view.workspace.folder))
    typed = await view.ask(InputDialog(phrase("The project's name"), "", suggested, check))
    return check(typed) if typed else ""


async def _update(view: ChatView, name: str) -> None:
    await _save_from_chat(view, projects.read_project(view.workspace.settings, name))


async def _save_from_chat(view: ChatView, start: Project) -> None:
    from minichat.chat.projects.making import from_chat, save_and_join

    outbox = view.outbox
    await outbox.converted()
    proposal = from_chat(view.chat, start, outbox.draft.attachments)
    if not await _review(view, proposal.project, proposal.refused):
        return
    save_and_join(view.chat, proposal.project)
    if not view.chat.conversation.turns:  # they go as the project's files now
        for chip in proposal.taken:
            outbox.remove(chip)
    _tell_saved(view, proposal.project)


def _tell_saved(view: ChatView, saved: Project) -> None:
    if saved.folder:
        message = phrase("Saved {name}. New chats in its folder start in it.", name=saved.name)
    else:
        message = phrase("Saved {name}. /project {name} starts a chat in it.", name=saved.name)
    view.tell(message)


async def _review(view: ChatView, made: Project, refused: list[str]) -> bool:
    from minichat.ui.dialogs.review import Review

    parameters = []
    for name, value in made.choices.items():
        if isinstance(value, bool):
            value = tr("on") if value else tr("off")
        if name != "base_url":
            parameters.append(f"{name} = {value}")
    parts = {
        tr("Folder"): made.folder,
        tr("Files"): "\n".join(map(one_line, made.files)),
        tr("Left out, as private or from no file"): "\n".join(refused),
        tr("Parameters"): "\n".join(parameters),
        tr("Instructions"): made.instructions,
    }
    sections: list[Section] = []
    for heading, text in parts.items():
        if text:
            sections += [_heading(heading), Prose(text, plain=True)]
    if not (made.files or made.instructions):
        advice = tr("It is empty. /system sets its instructions, and /attach adds files.")
        sections += [Drawn(lambda _: [BLANK]), Prose(advice, plain=True)]
    accept = view.keymap.label("remedy"), tr("save")
    return bool(await view.ask(Review(tr("Project {name}", name=made.name), sections, accept)))


def _heading(text: str) -> Section:
    return Drawn(lambda _: [BLANK, Row((Span(text, "muted"),))])


async def _remove_file(view: ChatView, name: str) -> None:
    from minichat.chat.projects.making import require_saving
    from minichat.ui.dialogs.picker import Choice, Picker

    require_saving(view.chat)
    settings = view.workspace.settings
    present = projects.read_project(settings, name)
    choices = [Choice(file, file) for file in present.files]
    title, if_empty = phrase("Take a file out of it"), phrase("It has no files.")
    picked = await view.ask(Picker(title, choices, if_empty=if_empty))
    if picked:
        files = tuple(file for file in present.files if file != picked.value)
        projects.write_project(settings.home, replace(present, files=files))
        view.chat.project_files.start()
        view.tell(phrase("New chats in {name} won't get {file}.", name=name, file=picked.value))


async def _delete(view: ChatView, name: str) -> None:
    from minichat.chat.projects.making import require_saving
    from minichat.ui.dialogs.picker import Choice, Picker

    require_saving(view.chat)
    choices = [Choice(False, phrase("Keep it")), Choice(True, phrase("Delete it; its chats stay"))]
    picked = await view.ask(Picker(phrase("Delete “{title}”?", title=name), choices))
    if picked and picked.value:
        projects.delete_project(view.workspace.settings.home, name)
        await _leave(view)
