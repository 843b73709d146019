"""Choosing a provider and model, and setting up a key."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from minichat.chat.choices import model_named
from minichat.config.model_names import way_to
from minichat.config.providers_and_models import FIRST_PROVIDER
from minichat.config.route import Route
from minichat.core.language import joined, locale_is_chinese, phrase, tr
from minichat.core.turns import Usage
from minichat.ui.chat_screen.view import ChatView
from minichat.wording.models import destination, model_label

if TYPE_CHECKING:
    from minichat.accounts.setup import NewAccount

_IN_CHINA = "minimax-cn"
_RECENT = phrase("Recent")
_SET_UP = phrase("Ready")
_NOT_SET_UP = phrase("Not set up")
_DEMO = phrase("Demo")
_GROUPS = (_RECENT, _SET_UP, _NOT_SET_UP, _DEMO)


async def model(view: ChatView, name: str) -> None:
    from minichat.store.spending import recent_models
    from minichat.ui.dialogs.picker import Choice, Picker, matching

    chat, settings = view.chat, view.workspace.settings
    if name:
        _use_named(view, name)
        return
    now = chat.route.params.provider, chat.route.params.model
    served: list[str] = []
    recent: list[tuple[str, str]] = []  # providers and models

    def way(provider: str) -> dict[str, object]:
        return dict(way_to(settings, chat.conversation.params, provider, chat.used_providers))

    def choices() -> list[Choice]:
        rows = []
        for key, provider in settings.providers.items():
            params = chat.params_with(way(key))
            own = [*filter(None, [params.model]), *(served if key == now[0] else ())]
            own += [each for used_at, each in recent if used_at == key]
            models = dict.fromkeys(map(provider.own_id, [*provider.models, *own]))
            for each in models or [""]:
                label = joined(
                    " · ", filter(None, (provider.label, each and _model_name(each, models)))
                )
                rows.append(row(key, each, label))
        places = {pair: place for place, pair in enumerate(dict.fromkeys(recent))}
        return sorted(
            rows, key=lambda c: (_GROUPS.index(c.group), places.get(c.value, len(places)))
        )

    def row(provider: str, model: str, label: str) -> Choice:
        pair = provider, model
        choice = Choice(pair, label, mark="● " if pair == now else "  ")
        params = chat.params_with(way(provider) | {"model": model})
        if not settings.ready(params):
            return choice._replace(group=_NOT_SET_UP)
        route = settings.route(params)
        group = _SET_UP
        if pair in recent:
            group = _RECENT
        elif route.provider.scripted and provider != now[0]:
            group = _DEMO
        withheld = settings.key(route, run_command=False).withheld
        note = _prices(route)
        if withheld:
            note = phrase("sends {variable} to {host}", variable=withheld, host=route.host)
        return choice._replace(note=note, group=group)

    async def source(query: str) -> Sequence[Choice]:
        if not recent:
            recent[:] = [now, *await view.workspace.stored(recent_models)]
        found = await matching(choices)(query)
        if not query.strip():
            return found
        # A search has no headings, so there each row says it.
        needs = phrase("needs set-up")
        return [each._replace(note=needs) if each.group == _NOT_SET_UP else each for each in found]

    async def list_served() -> None:
        served.extend(await view.workspace.served_models(chat.route))
        if picker.is_attached:
            picker.reload()

    picker = Picker(phrase("Provider and model"), source, start_at=now)
    view.spawn(list_served())
    picked = await view.ask(picker)
    if not picked:
        return
    provider, chosen = picked.value
    choice = way(provider)
    if chosen:
        choice["model"] = chosen
    params = chat.params_with(choice)
    if settings.ready(params):
        route = settings.route(params)
        if settings.key(route, run_command=False).withheld:  # the row said where the key will go
            settings.key_hosts.choose(route.base)
        chat.choose(**choice)
    elif await _set_up(view, provider) and chat.route.params.provider == provider:
        chat.choose(model=chosen or chat.conversation.params.model)


def _prices(route: Route) -> str:
    # Of a small request, since some prices double for a large one.
    read, written = route.cost(Usage(input=1000)), route.cost(Usage(output=1000))
    if read is None or written is None:
        return ""
    return phrase(
        "${read:.2f} in · ${written:.2f} out per 1M", read=read * 1000, written=written * 1000
    )


def _use_named(view: ChatView, name: str) -> None:
    chat = view.chat
    choices = model_named(chat, name)
    moves = chat.params_with(choices).provider != chat.route.params.provider
    if moves:
        chat.checked(choices)
    chat.choose(**choices)
    if moves:
        view.tell(destination(chat.route))


def _model_name(model: str, listed: Iterable[str]) -> str:
    """Its short name, unless another listed model has the same."""
    label = model_label(model)
    is_unique = sum(model_label(each) == label for each in listed) == 1
    return label if is_unique else model


async def setup(view: ChatView, _: str) -> None:
    from minichat.ui.dialogs.picker import Choice, Picker

    settings, providers = view.workspace.settings, view.workspace.settings.providers

    def choice(name: str) -> Choice:
        if providers[name].scripted:
            return Choice(name, phrase("Try without a key"), phrase("a scripted demo"))
        host = settings.route(view.chat.params_with({"provider": name})).host
        return Choice(name, providers[name].label, host or phrase("any compatible server"))

    names, start_at = list(providers), view.chat.route.params.provider
    if locale_is_chinese():
        names.sort(key=lambda name: name != _IN_CHINA)
        if start_at == FIRST_PROVIDER and not settings.ready(view.chat.conversation.params):
            start_at = _IN_CHINA
    choices = [choice(name) for name in names]
    title = phrase("Set up minichat: choose a provider")
    while picked := await view.ask(Picker(title, choices, start_at=start_at)):
        start_at = picked.value
        if providers[picked.value].scripted:
            view.chat.choose(provider=picked.value)
            return
        if await _set_up(view, picked.value):
            return


async def _set_up(view: ChatView, name: str) -> bool:
    from minichat.accounts.setup import NewAccount
    from minichat.ui.dialogs.input_dialog import InputDialog

    account = NewAccount(view.chat, name)

    async def answered(field: str, title: str, advice: str) -> bool:
        title = phrase("{provider}: {what}", provider=account.route.provider.label, what=title)
        now = getattr(account.route.params, field)
        return bool(await view.ask(InputDialog(title, advice, now, partial(account.set, field))))

    advice = phrase("With its /v1, such as http://127.0.0.1:8080/v1")
    if not (account.route.provider.base or await answered("base_url", "Base URL", advice)):
        return False
    # A pasted URL may have chosen another provider, and its endpoint too.
    provider = account.route.provider
    wants_endpoint = provider.needs_endpoint and "endpoint" not in account.pasted
    if wants_endpoint and not await answered(
        "endpoint", phrase("Endpoint"), phrase("Its name, or its whole URL.")
    ):
        return False

    async def accept(typed: str) -> None:
        account.take_key(typed)
        if account.route.params.model:
            view.tell(phrase("Testing it with one tiny request…"))
            await account.test()

    title = phrase("{provider}: API key", provider=provider.label)
    typed = await view.ask(
        InputDialog(title, _key_advice(view, account), accept=accept, secret=True)
    )
    if typed is None:
        return False
    if not account.route.params.model and not await _choose_model(view, account):
        return False
    account.save()
    source = view.workspace.settings.key(view.chat.route, run_command=False).source
    said = [phrase("{provider} is set up.", provider=provider.label)]
    if account.key and source != "keys.toml":
        said.append(phrase("The key from {source} is used first.", source=source))
    view.tell(joined(" ", said))
    return True


def _key_advice(view: ChatView, account: "NewAccount") -> str:
    provider, host = account.route.provider, account.route.host
    if view.workspace.save:
        file = view.workspace.settings.home.keys_file
        advice = tr(
            "Paste it here. It is saved in {file}, and goes only to {host}.", file=file, host=host
        )
    else:
        advice = tr("Paste it here. It is not saved, and goes only to {host}.", host=host)
    if provider.key_page:
        advice = tr("Get a key at {url}", url=provider.key_page) + "\n" + advice
    if not provider.needs_key:
        return joined(" ", [advice, tr("Leave it empty if the server needs none.")])
    return advice


async def _choose_model(view: ChatView, account: "NewAccount") -> bool:
    from minichat.ui.dialogs.picker import Choice, Picker

    served = await view.workspace.served_models(account.route, account.key)

    async def source(query: str) -> Sequence[Choice]:
        listed = [Choice(name, name) for name in served if query.lower() in name.lower()]
        typed = query.strip()
        if typed and typed not in served:
            listed.append(Choice(typed, typed, phrase("as typed")))
        return listed

    if_empty = phrase("The server lists none: type its id.")
    picked = await view.ask(Picker(phrase("Model"), source, if_empty=if_empty))
    if picked:
        account.set("model", picked.value)
    return bool(picked)
