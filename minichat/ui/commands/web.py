"""Turning the provider's web search on and off."""

from minichat.config.route import why_no_web
from minichat.config.values import read_param
from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.ui.chat_screen.view import ChatView


def switch(view: ChatView, typed: str) -> None:
    chat = view.chat
    wanted = not chat.conversation.params.web
    if typed:
        wanted = read_param("web", typed, "web")
    reason = why_no_web(chat.route.provider, chat.route.protocol)
    if wanted and reason:
        raise UsageError("The web can't be turned on here: {reason}.", reason=reason)
    chat.choose(web=wanted)
    if wanted:
        view.tell(phrase("The model may now search the web."))
    else:
        view.tell(phrase("The web is off."))
