"""Choosing a provider and model, and setting up a key."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from minichat.chat.choices import model_named
from minichat.ui.view import ChatView
from minichat.wording.models import model_label

if TYPE_CHECKING:
    from minichat.chat.providers.accounts import NewAccount


async def model(view: ChatView, name: str) -> None:
    from minichat.ui.screens.picker import Choice, Picker, matching

    chat, settings = view.chat, view.workspace.settings
    if name:
        return chat.choose(model=model_named(chat.route, name))
    now = chat.route.params.provider, chat.route.params.model
    served: list[str] = []

    def choices() -> list[Choice]:
        rows = []
        for key, provider in settings.providers.items():
            params = chat.params_with({"provider": key})
            own = [*filter(None, [params.model]), *(served if key == now[0] else ())]
            models = dict.fromkeys(map(provider.own_id, [*provider.models, *own]))
            for each in models or [""]:
                label = provider.label + (f" · {_model_name(each, models)}" if each else "")
                mark = "● " if (key, each) == now else "  "
                rows.append(Choice((key, each), label, note(key, each), mark))
        return rows

    def note(provider: str, model: str) -> str:
        params = chat.params_with({"provider": provider, "model": model})
        if not settings.ready(params):
            return "needs set-up"
        route = settings.route(params)
        withheld = settings.key(route, run_command=False).withheld
        return f"sends {withheld} to {route.host}" if withheld else ""

    async def list_served() -> None:
        served.extend(await view.workspace.served_models(chat.route))
        if picker.is_attached:
            picker.reload()

    picker = Picker("Provider and model", matching(choices), start_at=now)
    view.spawn(list_served())
    if not (picked := await view.ask(picker)):
        return None
    provider, chosen = picked.value
    choice = {"provider": provider} | ({"model": chosen} if chosen else {})
    params = chat.params_with(choice)
    if settings.ready(params):
        route = settings.route(params)
        if settings.key(route, run_command=False).withheld:  # the row said where the key will go
            settings.key_hosts.choose(route.base)
        chat.choose(**choice)
    elif await _set_up(view, provider) and chat.route.params.provider == provider:
        chat.choose(**choice)
    return None


def _model_name(model: str, listed: Iterable[str]) -> str:
    """Its short name, unless another listed model has the same."""
    label = model_label(model)
    return label if sum(model_label(each) == label for each in listed) == 1 else model


async def setup(view: ChatView, _: str) -> None:
    from minichat.ui.screens.picker import Choice, Picker

    providers = view.workspace.settings.providers

    def choice(name: str) -> Choice:
        if providers[name].scripted:
            return Choice(name, "Try without a key", "a scripted demo")
        host = view.workspace.settings.route(view.chat.params_with({"provider": name})).host
        return Choice(name, providers[name].label, host or "any compatible server")

    choices = [choice(name) for name in providers]
    start_at = view.chat.route.params.provider
    while picked := await view.ask(
        Picker("Set up minichat: choose a provider", choices, start_at=start_at)
    ):
        if providers[start_at := picked.value].scripted:
            return view.chat.choose(provider=picked.value)
        if await _set_up(view, picked.value):
            break
    return None


async def _set_up(view: ChatView, name: str) -> bool:
    from minichat.chat.providers.accounts import NewAccount
    from minichat.ui.screens.prompt import Prompt

    account = NewAccount(view.chat, name)

    async def answered(field: str, title: str, advice: str) -> bool:
        title = f"{account.route.provider.label}: {title}"
        now = getattr(account.route.params, field)
        return bool(await view.ask(Prompt(title, advice, now, partial(account.set, field))))

    advice = "With its /v1, such as http://127.0.0.1:8080/v1"
    if not (account.route.provider.base or await answered("base_url", "Base URL", advice)):
        return False
    # A pasted URL may have chosen another provider, and its endpoint too.
    provider = account.route.provider
    wants_endpoint = provider.needs_endpoint and "endpoint" not in account.pasted
    if wants_endpoint and not await answered("endpoint", "Endpoint", "Its name, or its whole URL."):
        return False

    async def accept(typed: str) -> None:
        account.take_key(typed)
        if account.route.params.model:
            view.tell("Testing it with one tiny request…")
            await account.test()

    kept = (
        f"saved in {view.workspace.settings.home.keys_file}" if view.workspace.save else "not saved"
    )
    advice = f"Paste it here. It is {kept}, and goes only to {account.route.host}."
    if provider.key_page:
        advice = f"Get a key at {provider.key_page}\n{advice}"
    advice += " Leave it empty if the server needs none." if not provider.needs_key else ""
    if (
        await view.ask(Prompt(f"{provider.label}: API key", advice, accept=accept, secret=True))
        is None
    ):
        return False
    if not account.route.params.model and not await _choose_model(view, account):
        return False
    account.save()
    source = view.workspace.settings.key(view.chat.route, run_command=False).source
    outranked = account.key and source != "keys.toml"
    view.tell(
        f"{provider.label} is set up."
        + (f" The key from {source} is used first." if outranked else "")
    )
    return True


async def _choose_model(view: ChatView, account: "NewAccount") -> bool:
    from minichat.ui.screens.picker import Choice, Picker

    served = await view.workspace.served_models(account.route, account.key)

    async def source(query: str) -> Sequence[Choice]:
        listed = [Choice(name, name) for name in served if query.lower() in name.lower()]
        typed = query.strip()
        return listed + (
            [Choice(typed, typed, "as typed")] if typed and typed not in served else []
        )

    if picked := await view.ask(
        Picker("Model", source, if_empty="The server lists none: type its id.")
    ):
        account.set("model", picked.value)
    return bool(picked)
