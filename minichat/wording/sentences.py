"""What is said of each cause or reason. Sentences stay whole, so that they can be translated."""

from typing import NamedTuple

from minichat.core.language import Blank, blank
from minichat.core.problems import Cause, Reason


class Sentences(NamedTuple):
    """`{said}` brings its own colon, since a server may say nothing."""

    what: Blank
    advice: Blank | None = None
    shell_advice: Blank | None = None  # where `advice` names a command of the chat


_REFUSED = blank("The request was refused{said}.")
_KEY_REFUSED = blank("The key was refused{said}.")
_UNREACHABLE = blank("Can't connect to {host}{said}.")
# Pairs of advice: for the chat, and for a shell.
_RETRY = blank("Use /retry."), blank("Ask again.")
_CONTINUE_OR_RETRY = (
    blank("Use /continue or /retry."),
    blank("Ask again, with -c to keep what came."),
)
_CONTINUE = blank("Use /continue."), blank("Go on with `ask -c continue`.")
_LEAVE_OUT = (
    blank("Leave something out with /context."),
    blank("Leave something out with --leave-out."),
)
_WAIT = blank("Wait a little, then use /retry."), blank("Wait a little, then ask again.")

SENTENCES: dict[Cause | Reason, Sentences] = {
    "key": Sentences(
        _KEY_REFUSED,
        blank("Check it, or save another with /setup."),
        blank("Check it, or save another with /setup in the chat."),
    ),
    "other_region": Sentences(
        _KEY_REFUSED,
        blank("It may belong to the other region: try --provider minimax or minimax-cn."),
    ),
    "balance": Sentences(
        blank("The balance or quota is used up{said}."),
        blank("Top up or wait, then use /retry."),
        blank("Top up or wait, then ask again."),
    ),
    "plan": Sentences(
        blank("Your plan doesn't include this model{said}."),
        blank("Choose another with /model, or change the plan."),
        blank("Choose another with --model, or change the plan."),
    ),
    "input_filter": Sentences(
        blank("Moderation blocked the request{said}."),
        blank("Leave the offending item out with /context, or edit the prompt."),
        blank("Leave the offending item out with --leave-out, or edit the prompt."),
    ),
    "output_filter": Sentences(
        blank("Moderation stopped the answer{said}."),
        blank("Reword the prompt, or use /retry."),
        blank("Reword the prompt, or ask again."),
    ),
    "request": Sentences(
        _REFUSED,
        blank("Check the model and parameters; /inspect shows them."),
        blank("Check the model and parameters; --dry-run shows them."),
    ),
    "not_an_api": Sentences(_REFUSED, blank("That is no API reply: check the base URL.")),
    "redirect": Sentences(
        _REFUSED,
        blank("Redirects are not followed, to protect the key: use the final URL as base URL."),
    ),
    "not_found": Sentences(
        _REFUSED, blank("Check the base URL, the model, and that the server speaks this protocol.")
    ),
    "proxy_login": Sentences(
        _REFUSED,
        blank("The proxy wants a login: put it in the proxy's URL, as user:password@host."),
    ),
    "body_refused": Sentences(
        _REFUSED,
        blank("It is too large for this server: leave media out with /context."),
        blank("It is too large for this server: leave media out with --leave-out."),
    ),
    "unbuildable": Sentences(
        blank("The request to {host} can't be built."),
        blank("Check the base URL and extra headers."),
    ),
    "upload_refused": Sentences(blank("{name} goes inline, since its upload failed{said}.")),
    "media": Sentences(
        blank("The server refused an attachment, most likely {name}{said}."),
        blank("It fails every request until you leave it out with /context."),
        blank("Ask again without it, or go on with -c --leave-out{argument}"),
    ),
    "server": Sentences(blank("The server is busy or failing{said}."), *_WAIT),
    "huge_event": Sentences(blank("The server sent over {limit_size} in one event."), *_RETRY),
    "no_file_id": Sentences(blank("The server took the upload, but gave no file id."), *_WAIT),
    "network": Sentences(blank("Part of the answer is missing."), *_RETRY),
    "unreachable": Sentences(
        _UNREACHABLE,
        blank("Check the network, the base URL and any proxy, then use /retry."),
        blank("Check the network, the base URL and any proxy, then ask again."),
    ),
    "certificate": Sentences(
        _UNREACHABLE, blank("Check the URL, or name your CA bundle in SSL_CERT_FILE.")
    ),
    "not_socks": Sentences(
        blank("Can't connect to {host}: the proxy doesn't speak SOCKS5."), blank("Check its URL.")
    ),
    "silent": Sentences(
        blank("{host} was silent for {seconds:g} s."),
        blank("Use /retry, or raise `timeout` in config."),
        blank("Ask again, or raise `timeout` in config."),
    ),
    "no_answer": Sentences(
        blank("{host} gave no answer in {seconds:g} s."), blank("Check the URL, and try again.")
    ),
    "broken": Sentences(blank("The connection to {host} broke."), *_CONTINUE_OR_RETRY),
    "cut": Sentences(blank("The stream ended before the answer did."), *_CONTINUE_OR_RETRY),
    "not_transcribed": Sentences(
        blank("{host} could not transcribe {name}{said}."),
        blank(
            "Check the key and the server, or name another under [transcription] in config.toml. "
            "Finished pieces are kept, so the next try goes on from here."
        ),
    ),
    "not_srt": Sentences(
        blank("{host} did not answer with SRT subtitles for {name}."),
        blank("Check base_url under [transcription], and name a model there that can write SRT."),
    ),
    "slow_transcription": Sentences(
        blank("{host} took over {seconds:g} s for one piece of {name}."),
        blank(
            "Raise `timeout` in config. "
            "Finished pieces are kept, so the next try goes on from here."
        ),
    ),
    "stopped": Sentences(blank("You stopped this reply."), *_CONTINUE_OR_RETRY),
    "during_retries": Sentences(blank("You stopped the retries.")),
    "during_tools": Sentences(blank("You stopped the tools."), *_CONTINUE),
    "closed": Sentences(blank("minichat was closed during this reply."), *_CONTINUE_OR_RETRY),
    "exported": Sentences(blank("This reply was exported while it was still coming.")),
    "internal_error": Sentences(blank("minichat failed during this reply.")),
    "cap": Sentences(blank("The answer hit the output cap."), *_CONTINUE),
    "all_thinking": Sentences(
        blank("Thinking used the whole output cap."), blank("Raise it, or lower the effort.")
    ),
    "tool_rounds": Sentences(blank("The model used {limit} tool rounds, the limit."), *_CONTINUE),
    "search_pauses": Sentences(
        blank("The model was still searching after {limit} pauses, the limit."), *_CONTINUE
    ),
    "loop": Sentences(blank("The model fell into a loop, and kept repeating itself."), *_RETRY),
    "empty": Sentences(blank("The model ended its reply without an answer."), *_RETRY),
    "size": Sentences(
        blank(
            "The request is {amount_size}, over the limit of {limit_size}, "
            "and can't be shrunk further."
        ),
        *_LEAVE_OUT,
    ),
    "count": Sentences(
        blank("The request holds {amount} images, over the limit of {limit}."),
        blank("Leave some out with /context, or start a new chat."),
        blank("Attach fewer, or leave earlier ones out with --leave-out."),
    ),
    "context": Sentences(
        blank("The context is full{said}."),
        blank("Leave something out with /context, or use /compact."),
        blank("Leave something out with --leave-out, or use /compact in the chat."),
    ),
}

MAYBE_MEDIA = Sentences(
    _REFUSED,
    blank("The server may not take {name}: leave it out with /context, or see /inspect."),
    blank("The server may not take {name}: ask without it, or go on with -c --leave-out{argument}"),
)
TOO_MANY_VIDEOS = blank("The request holds {amount} videos, over the limit of {limit}.")
OVER_THE_WINDOW = blank(
    "The context is full: about {amount_count} tokens, in a window of {limit_count}."
)
LARGEST_ITEMS = blank("The largest items are {items}.")
KEY_SOURCE = blank("It came from {source}.")
NO_KEY = blank("No key was set.")
LONG_WAIT = blank("It asks for a wait of {seconds:.0f} s.")
RETRYING = blank("Retry {attempt} of {retries}: {what}")
