"""Every way in which a request fails, turned into a cause and a next step."""

import re
import time

from minichat.config.credentials import redact
from minichat.core.errors import MinichatError
from minichat.core.parts import Json
from minichat.core.text import one_line
from minichat.core.turns import Cause, Problem
from minichat.wire.loose import as_object, as_text, loads

_CODES: dict[int, Cause] = {
    **dict.fromkeys((1000, 1001, 1002, 1013, 1024, 1033, 1039, 1041, 2045), "server"),
    **dict.fromkeys((1004, 2049), "key"),
    **dict.fromkeys((1008, 2056), "balance"),
    **dict.fromkeys((1042, 2013), "request"),
    1026: "input_filter",
    1027: "output_filter",
}
_STATUSES: dict[int, Cause] = {401: "key", 403: "key", 402: "balance", 408: "server", 429: "server"}
_WORDS: tuple[tuple[str, Cause], ...] = (
    ("insufficient.(quota|balance)|billing_", "balance"),
    ("input_sensitive", "input_filter"),
    ("output_sensitive|content_filter", "output_filter"),
)
_TYPES: tuple[tuple[str, Cause], ...] = (
    ("overloaded|rate_limit|server_error|api_error|timeout", "server"),
    ("authentication|permission", "key"),
)
_SIGNS = frozenset(("base_resp", "error", "input_sensitive", "output_sensitive"))
_FULL = re.compile(r"context window exceeds|context.length|context.size|prompt is too long", re.I)
_ADVICE: dict[Cause, tuple[str, str]] = {
    "key": ("The key was refused", "Check it, or save another with /setup."),
    "balance": ("The balance or quota is used up", "Top up or wait, then use /retry."),
    "input_filter": (
        "Moderation blocked the request",
        "Leave the offending item out with /context, or edit the prompt.",
    ),
    "output_filter": ("Moderation stopped the answer", "Reword the prompt, or use /retry."),
    "context": ("The context is full", "Leave something out with /context, or use /compact."),
    "request": ("The request was refused", "Check the model and parameters; /inspect shows them."),
    "server": ("The server is busy or failing", "Wait a little, then use /retry."),
}


class WireError(MinichatError):
    def __init__(
        self, cause: Cause, message: str, retry: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(redact(message))
        self.cause, self.retry, self.retry_after = cause, retry, retry_after

    @property
    def problem(self) -> Problem:
        return Problem(self.cause, str(self))


def advised(cause: Cause, detail: str = "", advice: str = "") -> WireError:
    what, usual = _ADVICE[cause]
    # Redact first: the cut could leave half a key, which would no longer match.
    detail = one_line(redact(detail), 400).rstrip(".")
    message = f"{what}{': ' if detail else ''}{detail}. {advice or usual}"
    return WireError(cause, message, retry=cause == "server")


def error_in(payload: Json, status: int = 200) -> WireError | None:
    """The error that a body or an event reports, if any. It may come under HTTP 200."""
    if status == 200 and _SIGNS.isdisjoint(payload) and payload.get("type") != "error":
        return None  # nearly every delta
    base, error = payload.get("base_resp"), payload.get("error")
    code = _code(as_object(base).get("status_code")) if base else 0
    if type(error) is dict and not any(error.values()):
        error = None
    flag = "input_sensitive" if payload.get("input_sensitive") is True else ""
    flag += "output_sensitive" if payload.get("output_sensitive") is True else ""
    if not (code or error or flag or status != 200 or payload.get("type") == "error"):
        return None
    fields = as_object(error) or payload
    said = (as_object(base).get("status_msg"), error, fields.get("message"), fields.get("detail"))
    message = next(filter(None, map(as_text, said[0 if code else 1 :])), "")
    ending = re.search(r"\((\d{4})\)\W*$", message[-20:])
    code = code or _code(ending and ending[1]) or _code(fields.get("code"))
    if 400 <= code < 600:
        code, status = 0, code if status == 200 else status
    words = f"{flag} {fields.get('type')} {fields.get('code')} {message}"
    cause = _CODES.get(code) or _cause_from(_WORDS, words) or _STATUSES.get(status)
    if not cause:
        by_type = _cause_from(_TYPES, words) if status == 200 else None
        cause = by_type or ("server" if status >= 500 else "request")
    if code in (0, 2013) and _FULL.search(words):
        cause = "context"
    marks = [f"HTTP {status}"] if status != 200 else []
    if code and not ending:
        marks.append(f"code {code}")
    detail = f"{one_line(redact(message), 300)} ({', '.join(marks)})" if marks else message
    return advised(cause, detail, _special_advice(code, status))


def error_for(status: int, body: str) -> WireError:
    """For a reply that is no answer: an HTTP error, or a proxy's page."""
    if not (payload := as_object(loads(body))):
        title = re.search(r"<title>([^<]*)", body[:4000], re.I)
        payload = {"message": title[1] if title else re.sub(r"<[^<>]*>", " ", redact(body)[:2000])}
    return error_in(payload, status) or advised(
        "request", as_text(payload.get("message")), "That is no API reply: check the base URL."
    )


def _special_advice(code: int, status: int) -> str:
    if code == 2049:
        return "It may belong to the other region: try --provider minimax or minimax-cn."
    if 300 <= status < 400:
        return "Redirects are not followed, to protect the key: use the final URL as base URL."
    if status == 404 and not code:
        return "Check the base URL, the model, and that the server speaks this protocol."
    if status == 407:
        return "The proxy wants a login: put it in the proxy's URL, as user:password@host."
    if status == 413:
        return "It is too large for this server: leave media out with /context."
    return ""


def _cause_from(table: tuple[tuple[str, Cause], ...], words: str) -> Cause | None:
    return next((cause for pattern, cause in table if re.search(pattern, words)), None)


def _code(value: object) -> int:
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text := str(value)) else 0


def seconds_to_wait(retry_after: str) -> float | None:
    """RFC 9110 allows seconds or a date."""
    from email.utils import parsedate_to_datetime

    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    try:
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
