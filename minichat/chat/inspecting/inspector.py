"""What went over the wire for a turn, or will for the next. Nothing is sent, saved or converted."""

import asyncio
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from rich.cells import set_cell_size

from minichat.attach.describe import describe
from minichat.chat.answering.output_cap import cap_for, with_cap
from minichat.chat.answering.uploader import UPLOAD_ABOVE
from minichat.chat.chat import Chat
from minichat.chat.context import context_used
from minichat.chat.figures import rate_of
from minichat.chat.inspecting.curl import curl_command, shown_headers, shown_url
from minichat.chat.inspecting.prefix import prefix_change
from minichat.config.credentials import redact
from minichat.config.known_secrets import learn_keys
from minichat.config.route import Route
from minichat.core.draft import Draft
from minichat.core.errors import MinichatError, UsageError
from minichat.core.language import phrase, tr, translated
from minichat.core.parts import Attachment
from minichat.core.text import printable, short_cost, short_size, short_time
from minichat.core.turns import Recipe, Turn
from minichat.wire import body
from minichat.wire.request import Request
from minichat.wire.stream import EVENTS_KEPT
from minichat.wording.problems import explain
from minichat.wording.states import STATES

_Row = tuple[str, str]
_LABEL_WIDTH = 12
_BASE64 = re.compile(r";base64,([A-Za-z0-9+/=]{200,})")
_NO_EVENTS = phrase(
    "Raw events are kept only for the latest reply since this conversation was opened."
)
_NO_REQUEST = phrase(
    "No request is on record for this turn. Choose an answer that minichat asked for."
)
_NO_ADDRESS = phrase(
    "This provider has no address now. Choose it with /model and give its base URL."
)


class Inspection(Struct, frozen=True):
    """Translated text for three tabs. The command is made when asked for, as it can be long."""

    title: str
    summary: str
    request: str
    events: str
    curl: Callable[[], str]


async def inspect(chat: Chat, turn_id: str | None, draft: Draft | None = None) -> Inspection:
    """An assistant turn, or with None the next request, which includes the draft."""
    learn_keys(chat.workspace.settings)
    if turn_id is None:
        return await _next(chat, draft or Draft())
    turn = chat.conversation.turns.get(turn_id)
    if not turn or turn.role != "assistant":
        raise UsageError("Only an answer has a request. Choose one, or inspect the next request.")
    branch = chat.conversation.branch(turn.parent)
    events = _events(chat, turn.id)
    title = tr("Request for answer {number}", number=sum(t.role == "user" for t in branch))
    if not turn.params:
        nothing = translated(_NO_REQUEST)
        return Inspection(
            title,
            summary=nothing,
            request=nothing,
            events=events,
            curl=partial(_refuse, _NO_REQUEST),
        )
    route = _route_of(chat, turn)
    if turn.exchange:
        recipe = turn.exchange.recipe
    else:
        recipe = await _recipe(chat, branch, route)

    def build() -> Inspection:
        request = _rebuilt(chat, turn, recipe)
        rows = [(tr("Rebuilt"), _fidelity(turn, request, route)), *_outcome(turn)]
        return _present(chat, route, request, branch, title=title, outcome=rows, events=events)

    return await asyncio.to_thread(build)


async def _next(chat: Chat, draft: Draft) -> Inspection:
    conversation = chat.conversation.snapshot()
    prompt = chat.new_prompt(draft.parts(), replaces=draft.replaces)
    tip = prompt.parent
    if draft:
        conversation.add(prompt)
        tip = prompt.id
    branch = conversation.branch(tip)
    route = with_cap(chat.route, cap_for(chat.route, context_used(conversation, tip, chat.route)))
    recipe = await _recipe(chat, branch, route)
    events = _events(chat, chat.rounds.last_reply.turn.id if chat.rounds.last_reply else "")
    notes = [tr("Not sent. It has the draft.") if draft else tr("Not sent. The draft is empty.")]
    if draft.unfinished or draft.mentions:
        notes.append(tr("Files that are still converting, or named with @, are added on sending."))
    if chat.busy:
        notes.append(tr("The reply that is coming and queued messages will be added."))
    videos = _videos(chat, branch)
    waiting = any(v.size > UPLOAD_ABOVE and v.sha256 not in recipe.uploads for v in videos)
    if waiting and route.provider.upload_path:
        notes.append(tr("Large videos will be uploaded first, and sent by their id."))

    def build() -> Inspection:
        request = Request(branch, route, recipe, chat.workspace.blobs)
        if request.body.size > body.BODY_LIMIT:
            notes.append(
                tr("Media will be shrunk to fit in {limit}.", limit=short_size(body.BODY_LIMIT))
            )
        rows = [(tr("Status"), "\n".join(notes))]
        return _present(
            chat, route, request, branch, title=tr("Next request"), outcome=rows, events=events
        )

    return await asyncio.to_thread(build)


def _videos(chat: Chat, branch: Sequence[Turn]) -> list[Attachment]:
    files = (file for turn in branch for file in turn.attachments)
    sent = (part for file in files for part in file.as_sent(chat.conversation.stand_ins))
    return [part for part in sent if part.kind == "video"]


async def _recipe(chat: Chat, branch: Sequence[Turn], route: Route) -> Recipe:
    conversation = chat.conversation
    videos = _videos(chat, branch)
    # Uploads are filed under the key, so a video is the one reason to ask a password manager.
    needs_key = bool(videos and route.provider.upload_path)
    key = await asyncio.to_thread(chat.workspace.settings.key, route, run_command=needs_key)
    uploads = await chat.uploader.ids(videos, route, key, send=False)
    tools = await chat.approvals.offered(route)
    return Recipe(
        cache_key=conversation.cache_key,
        left_out=conversation.left_out,
        stand_ins=conversation.stand_ins,
        uploads=uploads,
        tools=tools,
    )


def _route_of(chat: Chat, turn: Turn) -> Route:
    """A turn may be imported, so it can name one of the user's providers but never an address."""
    assert turn.params
    settings = chat.workspace.settings
    own = chat.conversation.params
    params = turn.params.without_host()
    if params.provider == own.provider or params.provider not in settings.providers:
        params = replace(
            params, provider=own.provider, base_url=own.base_url, endpoint=own.endpoint
        )
    return settings.route(settings.with_account(params))


def _rebuilt(chat: Chat, turn: Turn, recipe: Recipe) -> Request:
    """The turn's host only decides which signatures go into the body."""
    route = _route_of(chat, turn)
    if turn.origin:
        route = replace(route, base=f"//{turn.origin.host}")
    return Request(chat.conversation.branch(turn.parent), route, recipe, chat.workspace.blobs)


def _fidelity(turn: Turn, request: Request, route: Route) -> str:
    if not turn.exchange:
        verdict = tr(
            "Not verified: this turn has no checksum, so today's tools and files are used."
        )
    elif turn.exchange.checksum == request.body.checksum():
        verdict = tr("Exact: the body matches the checksum of what was sent.")
    else:
        verdict = tr(
            "This differs from what was sent. "
            "The provider's settings or minichat have changed since, or an export hid a key."
        )
    if request.route.host != route.host:
        host = request.route.host
        verdict += "\n" + tr("It went to {host}. The URL here is from today's settings.", host=host)
    return verdict


def _outcome(turn: Turn) -> Iterator[_Row]:
    exchange = turn.exchange
    timing = turn.timing
    usage = turn.usage
    status = translated(STATES[turn.status])
    if exchange and exchange.http_status:
        status += f" · HTTP {exchange.http_status}"
    if turn.problem:
        status += "\n" + translated(explain(turn.problem))
    yield tr("Status"), status
    if exchange:
        yield tr("Request id"), exchange.request_id or tr("none given")
        yield tr("Attempts"), str(exchange.attempts)
    times = {
        tr("first token"): timing.first_token,
        tr("thought"): timing.thought,
        tr("total"): timing.total,
    }
    timed = (f"{name} {translated(short_time(took))}" for name, took in times.items() if took)
    yield tr("Timing"), " · ".join(timed)
    rate = rate_of(usage.output, timing.total - timing.first_token) if usage else 0
    if rate and timing.first_token:
        yield tr("Speed"), f"{rate:.0f} tok/s"
    if turn.signed:
        yield tr("Reasoning"), tr("signed")
    if usage:
        tokens = tr(
            "{input:,} in ({cached:,} cached) · {output:,} out",
            input=usage.input,
            cached=usage.cached,
            output=usage.output,
        )
        if usage.reasoning:
            tokens += " " + tr("({reasoning:,} reasoning)", reasoning=usage.reasoning)
        if turn.cost is not None:
            tokens += f" · {short_cost(turn.cost)}"
        yield tr("Tokens"), tokens


def _prefix(chat: Chat, request: Request, branch: Sequence[Turn]) -> str:
    for turn in reversed(branch):
        if turn.params and turn.exchange:
            try:
                previous = _rebuilt(chat, turn, turn.exchange.recipe)
            except MinichatError as error:
                return tr(
                    "The previous request can't be rebuilt. {reason}",
                    reason=translated(explain(error)),
                )
            change = prefix_change(previous, request)
            if previous.body.checksum() != turn.exchange.checksum:
                change += "\n" + tr("The previous request could not be rebuilt exactly.")
            return change
    return tr("No earlier request on this branch is on record.")


def _present(
    chat: Chat,
    route: Route,
    request: Request,
    branch: Sequence[Turn],
    *,
    title: str,
    outcome: list[_Row],
    events: str,
) -> Inspection:
    workspace = chat.workspace
    url = route.url()
    headers = shown_headers(route, workspace.settings.key(route, run_command=False))
    secrets = [*(header.variable for header in headers), shown_url(url)[1]]
    variables = ", ".join(f"${name}" for name in secrets if name)
    counts = {translated(note): count for note, count in request.notes.items()}
    notes = [f"{note[0].upper()}{note[1:]}: {count}" for note, count in counts.items()]
    if route.provider.scripted:
        advice = tr("The demo has no server to call.")
    elif variables:
        advice = tr("Reads {variables} from the environment.", variables=variables)
    else:
        advice = tr("Needs no key.")
    left_out = request.recipe.left_out
    files = [
        file
        for turn in branch
        for file in turn.attachments
        if left_out.isdisjoint((turn.id, turn.item(file)))
    ]
    rows = [
        (tr("Request"), f"POST {url}\n{route.params.model} · {short_size(request.body.size)}"),
        *outcome,
        (tr("Files"), "\n".join(map(_file_lines, files))),
        (tr("Replay"), "\n".join(notes) or tr("Nothing had to be translated or repaired.")),
        (tr("Prefix"), _prefix(chat, request, branch)),
        ("curl", advice),
    ]
    indent = "\n" + " " * _LABEL_WIDTH
    summary = "\n".join(
        set_cell_size(label, _LABEL_WIDTH) + text.replace("\n", indent)
        for label, text in rows
        if text
    )
    fields = msgspec.json.format(request.body.folded()).decode()
    text = "\n".join([f"POST {url}", *map(str, headers), "", fields])
    folder = workspace.settings.home.attachments
    curl = partial(curl_command, url, headers, request.body, workspace.blobs, folder)
    return Inspection(
        f"{title} · {route.protocol}",
        summary=_shown(summary),
        request=_shown(text),
        events=_shown(events),
        curl=curl if route.base else partial(_refuse, _NO_ADDRESS),
    )


def _events(chat: Chat, turn_id: str) -> str:
    reply = chat.rounds.replies.get(turn_id, chat.rounds.last_reply)
    if not reply or reply.turn.id != turn_id:
        return translated(_NO_EVENTS)
    events = list(reply.events)
    if len(events) == EVENTS_KEPT:
        events.insert(0, tr("These are the last {count:,} events.", count=EVENTS_KEPT) + "\n")
    return "\n".join(events) or tr("The server has sent no events.")


def _shown(text: str) -> str:
    hidden = redact(printable(text))
    return _BASE64.sub(
        lambda found: f";base64,[base64 of {short_size(len(found[1]) * 3 // 4)}]", hidden
    )


def _refuse(reason: str) -> str:
    raise UsageError(reason)


def _file_lines(file: Attachment) -> str:
    """Short enough for 80 columns, where a longer line would go on under the labels."""
    return textwrap.fill(translated(describe(file)), 60, subsequent_indent="  ")
