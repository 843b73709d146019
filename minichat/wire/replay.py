"""One pass that makes any branch acceptable to any protocol. What is stored never changes."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from minichat.config.route import Route
from minichat.config.vision import MINIMAX_VISION, Picture
from minichat.core.language import phrase
from minichat.core.loops import without_loop
from minichat.core.parts import (
    Attachment,
    Json,
    Opaque,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    parse_arguments,
)
from minichat.core.searches import TOOL_NAME, Search, cites_pages, results_text
from minichat.core.turns import Recipe, Role, Turn
from minichat.store.blobs import Blobs
from minichat.wire.body import Inlined
from minichat.wire.labels import media_label, quoted_notes, wrapped
from minichat.wire.loose import loads, present
from minichat.wire.search_replay import Fate, paused_turns, search_fates

_NO_RESULT = "The call was interrupted before it gave a result."
_LOGIN = re.compile(r"\w+://([^/?#]+@)")


class Media(Struct, frozen=True):
    kind: Literal["image", "video"]
    media_type: str
    data: str  # stands for the base64 of the bytes; empty where `link` is set
    link: str
    options: Json

    @property
    def url(self) -> str:
        return self.link or f"data:{self.media_type};base64,{self.data}"


class Result(Struct, frozen=True):
    call_id: str
    text: str
    failed: bool
    images: tuple[Media, ...] = ()


Sendable = Text | Reasoning | ToolCall | Opaque | Media | Result


class ReadyTurn(Struct, frozen=True):
    """What an encoder takes. Its parts hold native payloads only if they may be sent."""

    role: Role
    parts: Sequence[Sendable]


class Replay:
    def __init__(self, branch: Sequence[Turn], route: Route, recipe: Recipe, blobs: Blobs):
        self._target, self._recipe, self._blobs = route.origin, recipe, blobs
        self._route = route
        self._vision = route.family.vision or MINIMAX_VISION
        self._call_ids: set[str] = set()
        self.inlined = Inlined()
        self.notes: Counter[str] = Counter()  # what was done, for the inspector
        self.warnings: list[str] = []  # what goes otherwise than the user asked
        self.messages: list[ReadyTurn] = []
        sent = [turn for turn in branch if turn.id not in recipe.left_out]
        self._fates = search_fates(sent, self._target)
        self._paused = paused_turns(sent, self._target)
        notes = ""  # the thinking that the next turn resumes
        for turn, following in zip(branch, [*branch[1:], None], strict=False):
            earlier_notes, notes = notes, ""
            if turn.id in recipe.left_out:
                self.notes[phrase("turns left out by you")] += 1
            elif turn.role == "user":
                self._user(turn, earlier_notes)
            elif turn.role == "assistant":
                turn = without_loop(turn)
                if following and following.resumes and following.id not in recipe.left_out:
                    notes, turn = turn.reasoning, replace(turn, parts=(Text(turn.text),))
                self._assistant(turn, following)
        if self.messages and self.messages[0].role != "user":
            self.messages.insert(0, ReadyTurn("user", [Text("[Earlier messages were left out.]")]))

    def _user(self, turn: Turn, notes: str) -> None:
        parts: list[Sendable] = [Text(quoted_notes(notes))] if notes.strip() else []
        self.notes[phrase("stopped thinking quoted in a prompt")] += len(parts)
        for part in turn.parts:
            if isinstance(part, Attachment):
                parts += self._attachment(turn, part)
            elif isinstance(part, Text) and part.text.strip():
                parts.append(Text(_without_logins(part.text, turn.attachments)))
        if parts:
            self.messages.append(ReadyTurn("user", parts))

    def _assistant(self, turn: Turn, following: Turn | None) -> None:
        own = turn.origin == self._target
        fates = [self._fates.get((turn.id, n)) for n in range(len(turn.parts))]
        if not _is_worth_sending(turn, own, fates):
            self.notes[phrase("turns without an answer left out")] += 1
            return
        waiting = following.results if following else []
        parts: list[Sendable] = []
        results: list[Result] = []
        searched = False  # `results` has those of a search, which the next words have seen
        for n, (part, fate) in enumerate(zip(turn.parts, fates, strict=True)):
            if searched and isinstance(part, Text | Reasoning):
                self._add_round(parts, results)
                parts, results, searched = [], [], False
            if isinstance(fate, Search):
                query = json.dumps({"query": fate.query}, ensure_ascii=False)
                call = self._call(ToolCall(fate.id, TOOL_NAME, query), f"{turn.id}_{n}")
                parts.append(call)
                results.append(Result(call.id, results_text(fate), fate.state == "failed"))
                searched = True
                self.notes[phrase("web searches translated to tool calls")] += 1
            elif fate == "dropped":
                continue
            elif isinstance(part, ToolCall):
                call = self._call(part if own else replace(part, native=None), f"{turn.id}_{n}")
                parts.append(call)
                results.append(self._result(call.id, _take(waiting, part.id), following))
            elif isinstance(part, Reasoning):
                cut = turn.status != "complete" and n == len(turn.parts) - 1
                parts += self._reasoning(part, turn, cut=cut)
            elif isinstance(part, Text) and cites_pages(part) and turn.id not in self._paused:
                parts.append(Text(part.text))  # the blocks that it points at are not sent
            elif isinstance(part, Text | Opaque) and own:
                parts.append(part)
            elif isinstance(part, Text) and part.text.strip():
                parts.append(Text(part.text))
            elif isinstance(part, Opaque):
                self.notes[phrase("unknown blocks held back for their origin")] += 1
        self.notes[phrase("results without a call left out")] += len(waiting)
        self._add_round(parts, results)

    def _reasoning(self, part: Reasoning, turn: Turn, *, cut: bool) -> list[Reasoning]:
        # The signature of a block that was cut short may be cut short too.
        if turn.origin == self._target and not cut:
            signed = part.native and part.native.get("signature")
            self.notes[
                phrase("signatures kept") if signed else phrase("reasoning blocks kept")
            ] += 1
            return [part]
        if not part.text:
            return []
        # Other vendors refuse reasoning that isn't theirs, on every later turn.
        writer = turn.origin and replace(turn.origin, protocol=self._target.protocol)
        if self._route.family.known or (writer == self._target and not cut):
            self.notes[phrase("reasoning blocks translated, unsigned")] += 1
            return [Reasoning(part.text)]
        self.notes[phrase("reasoning blocks held back from another vendor")] += 1
        return []

    def _add_round(self, parts: list[Sendable], results: list[Result]) -> None:
        if parts:
            self.messages.append(ReadyTurn("assistant", parts))
        if results:
            self.messages.append(ReadyTurn("tool", results))

    def _call(self, call: ToolCall, place: str) -> ToolCall:
        repaired = call
        if call.id in self._call_ids or not re.fullmatch(r"[!-~]+", call.id):
            repaired = replace(repaired, id=f"call_{place}")
        if not call.name:
            repaired = replace(repaired, name="unnamed")
        if parse_arguments(call.arguments) is None or loads(call.arguments) is None:
            repaired = replace(repaired, arguments="{}")
        self._call_ids.add(repaired.id)
        self.notes[phrase("calls repaired")] += repaired is not call
        return repaired

    def _result(self, call_id: str, result: ToolResult | None, turn: Turn | None) -> Result:
        if not result or not turn:
            self.notes[phrase("missing results filled in")] += 1
            return Result(call_id, _NO_RESULT, failed=True)
        if turn.id in self._recipe.left_out:
            return Result(call_id, "[The result was left out.]", failed=False)
        shown = [part for image in result.images for part in self._attachment(turn, image)]
        lines = [result.text, *(part.text for part in shown if isinstance(part, Text))]
        text = "\n".join(lines) if any(map(str.strip, lines)) else "(no output)"
        images = tuple(part for part in shown if isinstance(part, Media))
        return Result(call_id, text, result.state != "done", images)

    def _attachment(self, turn: Turn, attachment: Attachment) -> Iterator[Text | Media]:
        if turn.item(attachment) in self._recipe.left_out:
            self.notes[phrase("attachments left out by you")] += 1
            yield Text(f"[{attachment.name} was left out.]")
            return
        own = {part.sha256 for part in attachment.parts}
        for part in attachment.as_sent(self._recipe.stand_ins):
            if part.kind == "text":
                yield Text(wrapped(part, self._blobs.read(part.sha256).decode(errors="replace")))
                continue
            if _login(part):
                # The provider could not fetch it without, and would refuse every later request.
                self._warn_of_login(part)
                yield Text(f"[{part.name} was left out, since its address holds a login.]")
                continue
            self.notes[phrase("images and videos sent as a converted copy")] += (
                part.sha256 not in own
            )
            if turn.role == "user":  # a tool's result speaks for its own images
                yield Text(media_label(part))
            yield self._media(part.kind, part)

    def _warn_of_login(self, link: Attachment) -> None:
        self.notes[phrase("links with a login left out")] += 1
        warning = phrase(
            "{name} is left out, since its address holds a login. "
            "Attach it again, and minichat fetches it itself.",
            name=link.name,
        )
        self.warnings.append(warning)

    def _media(self, kind: Picture, part: Attachment) -> Media:
        options = {
            "detail": part.options.detail,
            "fps": part.options.fps if kind == "video" else None,
            "max_long_side_pixel": self._vision.side_option(kind, part.options.max_side),
        }
        if kind == "image" and not self._route.takes_image_options:
            # OpenAI's `detail` has no level called default, and Anthropic has no `detail`.
            is_known = part.options.detail != "default" and self._target.protocol != "messages"
            options = {"detail": part.options.detail} if is_known else {}
        if kind == "image" and part.url and part.options.max_side and not self._route.scales_images:
            warning = phrase(
                "{name} isn't scaled to {side} px, since it is a URL and this server has no such "
                "option. Attach it as a file.",
                name=part.name,
                side=part.options.max_side,
            )
            self.warnings.append(warning)
        file_id = self._recipe.uploads.get(part.sha256)
        link = f"mm_file://{file_id}" if file_id else part.url
        data = "" if link else self.inlined.mark(part)
        return Media(kind, part.media_type, data, link, present(options))


def _login(link: Attachment) -> str:
    """The `user:password@` of its URL. A chat of 0.2.0, or an imported one, may have one."""
    found = _LOGIN.match(link.url)
    return found[1] if found else ""


def _without_logins(text: str, files: Sequence[Attachment]) -> str:
    """A prompt may spell out the address that it attached."""
    for login in filter(None, map(_login, files)):
        text = text.replace(f"://{login}", "://")
    return text


def _is_worth_sending(turn: Turn, own: bool, fates: list[Fate | None]) -> bool:
    if turn.calls or turn.text.strip() or any(fate not in (None, "dropped") for fate in fates):
        return True
    unknown = (isinstance(p, Opaque) and not f for p, f in zip(turn.parts, fates, strict=True))
    return own and turn.status == "complete" and any(unknown)


def _take(results: list[ToolResult], call_id: str) -> ToolResult | None:
    """Results answer calls with the same id in order."""
    found = next((n for n, result in enumerate(results) if result.call_id == call_id), None)
    return None if found is None else results.pop(found)
