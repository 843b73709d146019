"""What is said of each cause or reason. Sentences stay whole, so that they can be translated."""

from typing import NamedTuple

from minichat.core.problems import Cause, Reason


class Sentences(NamedTuple):
    """`{said}` brings its own colon, since a server may say nothing."""

    what: str
    advice: str = ""
    shell_advice: str = ""  # where `advice` names a command of the chat


_REFUSED = "The request was refused{said}."
_KEY_REFUSED = "The key was refused{said}."
_UNREACHABLE = "Can't connect to {host}{said}."
_RETRY = "Use /retry.", "Ask again."
_CONTINUE_OR_RETRY = "Use /continue or /retry.", "Ask again, with -c to keep what came."
_CONTINUE = "Use /continue.", "Go on with `ask -c continue`."
_LEAVE_OUT = "Leave something out with /context.", "Leave something out with --leave-out."
_WAIT = "Wait a little, then use /retry.", "Wait a little, then ask again."

SENTENCES: dict[Cause | Reason, Sentences] = {
    "key": Sentences(
        _KEY_REFUSED,
        "Check it, or save another with /setup.",
        "Check it, or save another with /setup in the chat.",
    ),
    "other_region": Sentences(
        _KEY_REFUSED, "It may belong to the other region: try --provider minimax or minimax-cn."
    ),
    "balance": Sentences(
        "The balance or quota is used up{said}.",
        "Top up or wait, then use /retry.",
        "Top up or wait, then ask again.",
    ),
    "plan": Sentences(
        "Your plan doesn't include this model{said}.",
        "Choose another with /model, or change the plan.",
        "Choose another with --model, or change the plan.",
    ),
    "input_filter": Sentences(
        "Moderation blocked the request{said}.",
        "Leave the offending item out with /context, or edit the prompt.",
        "Leave the offending item out with --leave-out, or edit the prompt.",
    ),
    "output_filter": Sentences(
        "Moderation stopped the answer{said}.",
        "Reword the prompt, or use /retry.",
        "Reword the prompt, or ask again.",
    ),
    "request": Sentences(
        _REFUSED,
        "Check the model and parameters; /inspect shows them.",
        "Check the model and parameters; --dry-run shows them.",
    ),
    "not_an_api": Sentences(_REFUSED, "That is no API reply: check the base URL."),
    "redirect": Sentences(
        _REFUSED, "Redirects are not followed, to protect the key: use the final URL as base URL."
    ),
    "not_found": Sentences(
        _REFUSED, "Check the base URL, the model, and that the server speaks this protocol."
    ),
    "proxy_login": Sentences(
        _REFUSED, "The proxy wants a login: put it in the proxy's URL, as user:password@host."
    ),
    "body_refused": Sentences(
        _REFUSED,
        "It is too large for this server: leave media out with /context.",
        "It is too large for this server: leave media out with --leave-out.",
    ),
    "unbuildable": Sentences(
        "The request to {host} can't be built.", "Check the base URL and extra headers."
    ),
    "upload_refused": Sentences("{name} goes inline, since its upload failed{said}."),
    "media": Sentences(
        "The server refused an attachment, most likely {name}{said}.",
        "It fails every request until you leave it out with /context.",
        "Ask again without it, or go on with -c --leave-out{argument}",
    ),
    "server": Sentences("The server is busy or failing{said}.", *_WAIT),
    "huge_event": Sentences("The server sent over {limit_size} in one event.", *_RETRY),
    "no_file_id": Sentences("The server took the upload, but gave no file id.", *_WAIT),
    "network": Sentences("Part of the answer is missing.", *_RETRY),
    "unreachable": Sentences(
        _UNREACHABLE,
        "Check the network, the base URL and any proxy, then use /retry.",
        "Check the network, the base URL and any proxy, then ask again.",
    ),
    "certificate": Sentences(
        _UNREACHABLE, "Check the URL, or name your CA bundle in SSL_CERT_FILE."
    ),
    "not_socks": Sentences(
        "Can't connect to {host}: the proxy doesn't speak SOCKS5.", "Check its URL."
    ),
    "silent": Sentences(
        "{host} was silent for {seconds:g} s.",
        "Use /retry, or raise `timeout` in config.",
        "Ask again, or raise `timeout` in config.",
    ),
    "no_answer": Sentences(
        "{host} gave no answer in {seconds:g} s.", "Check the URL, and try again."
    ),
    "broken": Sentences("The connection to {host} broke.", *_CONTINUE_OR_RETRY),
    "cut": Sentences("The stream ended before the answer did.", *_CONTINUE_OR_RETRY),
    "not_transcribed": Sentences(
        "{host} could not transcribe {name}{said}.",
        "Check the key and the server, or name another under [transcription] in config.toml. "
        "Finished pieces are kept, so the next try goes on from here.",
    ),
    "not_srt": Sentences(
        "{host} did not answer with SRT subtitles for {name}.",
        "Check base_url under [transcription], and name a model there that can write SRT.",
    ),
    "slow_transcription": Sentences(
        "{host} took over {seconds:g} s for one piece of {name}.",
        "Raise `timeout` in config. Finished pieces are kept, so the next try goes on from here.",
    ),
    "stopped": Sentences("You stopped this reply.", *_CONTINUE_OR_RETRY),
    "during_retries": Sentences("You stopped the retries."),
    "during_tools": Sentences("You stopped the tools.", *_CONTINUE),
    "closed": Sentences("minichat was closed during this reply.", *_CONTINUE_OR_RETRY),
    "exported": Sentences("This reply was exported while it was still coming."),
    "internal_error": Sentences("minichat failed during this reply."),
    "cap": Sentences("The answer hit the output cap.", *_CONTINUE),
    "all_thinking": Sentences(
        "Thinking used the whole output cap.", "Raise it, or lower the effort."
    ),
    "tool_rounds": Sentences("The model used {limit} tool rounds, the limit.", *_CONTINUE),
    "search_pauses": Sentences(
        "The model was still searching after {limit} pauses, the limit.", *_CONTINUE
    ),
    "loop": Sentences("The model fell into a loop, and kept repeating itself.", *_RETRY),
    "empty": Sentences("The model ended its reply without an answer.", *_RETRY),
    "size": Sentences(
        "The request is {amount_size}, over the limit of {limit_size}, "
        "and can't be shrunk further.",
        *_LEAVE_OUT,
    ),
    "count": Sentences(
        "The request holds {amount} images, over the limit of {limit}.",
        "Leave some out with /context, or start a new chat.",
        "Attach fewer, or leave earlier ones out with --leave-out.",
    ),
    "context": Sentences(
        "The context is full{said}.",
        "Leave something out with /context, or use /compact.",
        "Leave something out with --leave-out, or use /compact in the chat.",
    ),
}

TOO_MANY_VIDEOS = "The request holds {amount} videos, over the limit of {limit}."
OVER_THE_WINDOW = "The context is full: about {amount_count} tokens, in a window of {limit_count}."
LARGEST_ITEMS = "The largest items are {items}."
KEY_SOURCE = "It came from {source}."
NO_KEY = "No key was set."
LONG_WAIT = "It asks for a wait of {seconds:.0f} s."
RETRYING = "Retry {attempt} of {retries}: {what}"
