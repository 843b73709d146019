"""Setting up a provider: its key is tested before it is saved."""

from minichat.accounts.key_test import test_account
from minichat.chat.chat import Chat
from minichat.config.credentials import Account, Key, check_key
from minichat.config.route import Route
from minichat.config.settings import Choices, overlay
from minichat.core.errors import MinichatError, UsageError
from minichat.wording.problems import explain


class NewAccount:
    def __init__(self, chat: Chat, name: str) -> None:
        self._chat = chat
        self._settings = chat.workspace.settings
        self.params = chat.params_with({"provider": name})
        self.key = Key()
        self.pasted: Choices = {}  # what a URL from a provider's page stood for
        self._failed: str | None = None  # the key that failed its test

    @property
    def route(self) -> Route:
        return self._settings.route(self.params)

    def set(self, name: str, value: str) -> None:
        if not value:
            raise UsageError("This can't be empty. Type it, or press Esc.")
        choices = self._settings.with_pasted_url({name: value})
        if name == "endpoint" and "://" in value:
            choices = self._settings.with_pasted_url({"base_url": value})
            if "endpoint" not in choices:
                raise UsageError("That URL names no endpoint. Type the endpoint's name alone.")
        params = overlay(self.params, choices)
        self._settings.route(params)
        self.params = params
        if "provider" in choices:
            self.pasted = choices

    def take_key(self, typed: str) -> None:
        route = self.route
        self.key = Key(typed, "the set-up screen")
        if route.provider.needs_key and not self.key:
            raise UsageError("Paste the key, or press Esc.")
        check_key(route, self.key)

    async def test(self) -> None:
        """A key that failed may be entered again to keep it, say while offline."""
        if self._failed == self.key.value:
            return
        try:
            await test_account(self._chat.workspace, self.params, self.key)
        except MinichatError as error:
            self._failed = self.key.value
            raise UsageError(
                "{reason} Press Enter again to keep it anyway.", reason=explain(error)
            ) from None

    def save(self) -> None:
        route = self.route
        model = self.params.model if route.provider.open_ended else ""
        account = Account(route.base, self.key.value, route.params.endpoint, model)
        self._settings.add_account(self.params.provider, account, save=self._chat.workspace.save)
        chosen = ("provider", "base_url", "endpoint", "model", *self.pasted)
        self._chat.choose(**{field: getattr(self.params, field) for field in chosen})
