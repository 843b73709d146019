"""Every way in which a server reports a failure, turned into a cause and its facts."""

import random
import re
import time
from typing import TypeVar

from msgspec.structs import replace

from minichat.config.credentials import Key, redact
from minichat.config.vision import Fault, Picture
from minichat.core.errors import ProblemError
from minichat.core.parts import Json
from minichat.core.problems import Cause, Problem, Reason
from minichat.core.text import one_line
from minichat.wire.loose import as_label, as_object, as_objects, as_text, loads

T = TypeVar("T")

LONGEST_RETRY_WAIT = 120

_CODES: dict[int, Cause] = {
    **dict.fromkeys((1000, 1001, 1002, 1013, 1024, 1033, 1039, 1041, 2045), "server"),
    **dict.fromkeys((1004, 2049), "key"),
    **dict.fromkeys((1008, 1028, 1030, 2056, 2067), "balance"),
    **dict.fromkeys((1042, 2013), "request"),
    1026: "input_filter",
    1027: "output_filter",
    2061: "plan",
}
_STATUSES: dict[int, Cause] = {401: "key", 403: "key", 402: "balance", 408: "server", 429: "server"}
_REFUSALS: dict[int, Reason] = {
    **dict.fromkeys(range(300, 400), "redirect"),
    404: "not_found",
    407: "proxy_login",
    413: "body_refused",
}
_WORDS: dict[str, Cause] = {
    "insufficient.(quota|balance)|billing_": "balance",
    "input_sensitive": "input_filter",
    "output_sensitive|content_filter": "output_filter",
}
_TYPES: dict[str, Cause] = {
    "overloaded|rate_limit|server_error|api_error|timeout": "server",
    "authentication|permission": "key",
}
# How servers refuse a picture. The two bare numbers are all that MiniMax says of those faults.
_PICTURES: dict[str, tuple[Picture, Fault | None]] = {
    r"invalid params, 400\b": ("video", "too_few_frames"),
    r"invalid params, 410\b": ("image", "tiny"),
    "video.s duration": ("video", "too_long"),
    "video.s aspect ratio": ("video", "sliver"),
    "image.s aspect ratio": ("image", "sliver"),
    r"(?<![a-z])videos?(?![a-z])": ("video", None),
    r"(?<![a-z])images?(?![a-z])": ("image", None),
}
_SIGNS = frozenset(("base_resp", "error", "input_sensitive", "output_sensitive"))
_FULL = re.compile(
    "context window exceeds|context.length|context.size|prompt is too long"
    "|exceed(s|ed)? (the )?(context (window|limit)|maximum number of tokens|model token limit)",
    re.I,
)
# Where servers put their words, the most telling first.
_WORD_FIELDS = ("message", "msg", "detail", "error_description", "error", "errors", "title")


class WireError(ProblemError):
    """A request that failed. Its attributes tell the caller what may be tried next."""

    def __init__(self, problem: Problem, *, retry: bool = False) -> None:
        super().__init__(problem.censored(redact))
        self.retry = retry
        self.retry_after: float | None = None
        self.about_file = False  # an uploaded one may have expired
        self.picture: Picture | None = None  # the kind that the server seems to refuse
        self.fault: Fault | None = None  # what it finds wrong with that picture

    @property
    def cause(self) -> Cause:
        return self.problem.cause


def server_failed(said: str = "") -> WireError:
    return WireError(Problem("server", said=quoted(said)), retry=True)


def quoted(said: str) -> str:
    """Another program's words, fit to be stored and to stand inside a sentence."""
    # Redact first: the cut could leave half a key, which would no longer match.
    return one_line(redact(said), 300).rstrip(".")


def error_in(payload: Json, status: int = 200) -> WireError | None:
    """The error that a body or an event reports, if any. It may come under HTTP 200."""
    labelled = "error" in (payload.get("type"), payload.get("object"))
    if status == 200 and _SIGNS.isdisjoint(payload) and not labelled:
        return None  # nearly every delta
    base = as_object(payload.get("base_resp"))  # MiniMax's own report
    error = payload.get("error")
    code = _code(base.get("status_code"))
    if type(error) is dict and not any(error.values()):
        error = None
    flags = [name for name in ("input_sensitive", "output_sensitive") if payload.get(name) is True]
    if not (code or error or flags or labelled or status != 200):
        return None
    fields = as_object(error) or as_object(payload.get("detail")) or payload
    said = as_text(base.get("status_msg")) if code else ""
    said = said or _said(fields) or _said(payload)
    ending = re.search(r"\((\d{4})\)\W*$", said[-20:])  # MiniMax ends a message with "(2013)"
    code = code or _code(ending and ending[1]) or _code(fields.get("code"))
    if 400 <= code < 600:  # an HTTP status in the place of a code, as routers send it
        if status == 200:
            status = code
        code = 0
    if ending and int(ending[1]) == code:
        said = said.removesuffix(ending[0])
    words = f"{flags} {fields.get('type')} {fields.get('code')} {said}"
    cause = _cause(code, status, words)
    reason = _reason(code, status)
    if status == 200:
        status = 0  # not worth telling
    problem = Problem(cause, reason=reason, said=quoted(said), status=status, code=code)
    found = WireError(problem, retry=cause == "server")
    if cause == "request":
        found.about_file = "file" in said.lower()
        if not reason:
            found.picture, found.fault = _first_match(_PICTURES, said.lower()) or (None, None)
    return found


def error_for(status: int, body: str) -> WireError:
    """For a reply that is no answer: an HTTP error, or a proxy's page."""
    value = loads(body)
    payload = as_object(value) or next(iter(as_objects(value)), {})
    if not payload:
        title = re.search(r"<title>([^<]*)", body[:4000], re.I)
        without_tags = re.sub(r"<[^<>]*>", " ", redact(body)[:2000])
        payload = {"message": title[1] if title else without_tags}
    return error_in(payload, status) or WireError(
        Problem("request", reason="not_an_api", said=quoted(_said(payload)))
    )


def _said(value: object, depth: int = 0) -> str:
    """The words in an error of any shape: text, an object, or a list of either."""
    if depth > 5:
        return ""
    if type(value) is list:
        return "; ".join(filter(None, (_said(item, depth + 1) for item in value[:10])))
    if type(value) is not dict:
        return as_text(value)
    words = next(filter(None, (_said(value.get(name), depth + 1) for name in _WORD_FIELDS)), "")
    upstream = as_text(as_object(value.get("metadata")).get("raw"))  # behind a router
    if upstream:
        words = f"{words}: {_said(loads(upstream), depth + 1) or upstream}"
    field = value.get("loc") or value.get("param") or value.get("field")
    path = ".".join(map(as_label, field)) if type(field) is list else as_text(field)
    path = path.removeprefix("body.")
    if words and path not in words:
        return f"{path}: {words}"
    return words


def _reason(code: int, status: int) -> Reason | None:
    if code == 2049:  # a key that this host doesn't know
        return "other_region"
    if code:
        return None
    return _REFUSALS.get(status)


def _cause(code: int, status: int, words: str) -> Cause:
    if code in (0, 2013) and _FULL.search(words):
        return "context"
    cause = _CODES.get(code) or _first_match(_WORDS, words) or _STATUSES.get(status)
    if not cause and status == 200:
        cause = _first_match(_TYPES, words)
    return cause or ("server" if status >= 500 else "request")


def _first_match(table: dict[str, T], words: str) -> T | None:
    return next((value for pattern, value in table.items() if re.search(pattern, words)), None)


def _code(value: object) -> int:
    text = str(value)
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else 0


def retry_wait(error: WireError, key: Key, attempts: int, retries: int) -> float:
    """The seconds until the next attempt. Where there will be none, this raises the error."""
    if error.cause == "key":
        raise WireError(replace(error.problem, source=key.source if key else "")) from None
    if not error.retry or attempts > retries:
        raise error
    if error.retry_after is None:
        return min(2.0 ** (attempts - 1), 30) * random.uniform(0.75, 1)
    if error.retry_after > LONGEST_RETRY_WAIT:
        raise WireError(replace(error.problem, seconds=error.retry_after)) from None
    return error.retry_after


def seconds_to_wait(retry_after: str) -> float | None:
    """RFC 9110 allows seconds or a date."""
    from email.utils import parsedate_to_datetime

    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    try:
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
