"""A branch as sections. What was made for a turn is kept until that turn changes."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from minichat.core.conversation import Conversation
from minichat.core.draft import is_long
from minichat.core.events import Grew
from minichat.core.language import plural, tr, translated
from minichat.core.parts import Text
from minichat.core.searches import Search, is_query, searches_in, sources_of
from minichat.core.text import short_size
from minichat.core.turns import Turn
from minichat.render.layout import BLANK
from minichat.render.pictures.placement import Pictures
from minichat.render.rows import Span
from minichat.render.sections import Changing, Drawn, Prose, Section, line
from minichat.render.transcript import turns
from minichat.render.transcript.attachments import galleries
from minichat.render.transcript.prompts import Prompt, on_band
from minichat.render.transcript.searches import query_line, source_lines

TurnGroup = list[Turn]  # a prompt, or all the rounds of an answer


def messages_of(branch: Sequence[Turn]) -> list[TurnGroup]:
    """Each prompt stands alone, and the turns between prompts go together."""
    runs = groupby(branch, lambda turn: turn.id if turn.role == "user" else None)
    return [list(run) for _, run in runs]


def size_label(text: str) -> str:
    lines = plural("{count:,} line", "{count:,} lines", text.rstrip("\n").count("\n") + 1)
    return f"{translated(lines)} · {short_size(len(text.encode()))}"


def gap() -> Drawn:
    return Drawn(lambda _: [BLANK])


class Surroundings(NamedTuple):
    """What the rest of the screen says, and how much room it has."""

    way: Sequence[str] = ()  # the protocol and the effort that the composer's border names
    is_short: bool = False  # so no empty row follows the thinking
    offer: Sequence[Span] = ()  # the key that mends or goes on from the last message


class TurnViews:
    def __init__(
        self,
        conversation: Conversation,
        scripted: Sequence[str] = (),
        pictures: Pictures | None = None,
    ) -> None:
        self._pictures = pictures or Pictures()
        self._look = self._pictures.look
        self._conversation = conversation
        self._scripted = scripted
        self.is_short = False
        self.opened: set[str] = set()  # tool calls and long pastes that show in full
        self.activity = Changing()  # stands where the live answer will come
        self._answers: dict[str, Prose] = {}
        self._thoughts: dict[str, Prose] = {}
        self._live_calls: dict[str, tuple[tuple[str, str], ...]] = {}
        self._live_searches: dict[str, tuple[Search, ...]] = {}
        # For each message: all that its sections were made from, and those sections.
        self._made: dict[str, tuple[object, list[Section]]] = {}

    def answer(self, turn: Turn) -> Prose:
        if turn.id not in self._answers:
            self._answers[turn.id] = Prose(turn.text, copy_label=tr("copy"))
        return self._answers[turn.id]

    def thoughts(self, turn: Turn) -> Prose:
        if turn.id not in self._thoughts:
            self._thoughts[turn.id] = Prose(turn.reasoning, style="reasoning")
        return self._thoughts[turn.id]

    def start(self, turn: Turn) -> None:
        self._live_calls[turn.id] = ()
        self.answer(turn)
        self.thoughts(turn)

    def grow(self, news: Grew) -> bool:
        """True if the sections are different, and not just longer."""
        if news.retracts:
            self._answers[news.turn_id] = Prose(copy_label=tr("copy"))
            self._made.clear()
        begins = bool(news.text) and not self._answers[news.turn_id].size
        self._answers[news.turn_id].append(news.text)
        self._thoughts[news.turn_id].append(news.reasoning)
        changed = self._live_calls[news.turn_id] != news.calls
        changed |= self._live_searches.get(news.turn_id, ()) != news.searches
        self._live_calls[news.turn_id] = news.calls
        self._live_searches[news.turn_id] = news.searches
        return changed or begins or news.retracts

    def end(self, turn: Turn) -> None:
        """A server may finish with other words than it streamed."""
        self._live_calls.pop(turn.id, None)
        self._live_searches.pop(turn.id, None)
        for made, final in ((self._answers, turn.text), (self._thoughts, turn.reasoning)):
            if turn.id in made and made[turn.id].source != final:
                del made[turn.id]

    def transcript(
        self, messages: Sequence[TurnGroup], around: Surroundings, live_thought: float | None
    ) -> list[Section]:
        """`live_thought` is None, or the seconds for which the live answer has thought."""
        busy = live_thought is not None
        if around.is_short != self.is_short:
            self.is_short = around.is_short
            self._made.clear()
        children = self._conversation.children()
        left_out = self._conversation.left_out
        # A key is a turn's id, or for a piece of the turn its id, a slash and more.
        marked = {key.partition("/")[0] for key in left_out | self.opened}
        sections: list[Section] = []
        pictures_changed = self._look != self._pictures.look
        self._look = self._pictures.look
        for message in messages:
            first = message[0]
            if pictures_changed and any(turn.attachments for turn in message):
                self._made.pop(first.id, None)
            siblings = children[first.parent]
            place = siblings.index(first.id) + 1, len(siblings)
            is_last = message is messages[-1]
            live = busy and is_last
            marks = None
            if any(turn.id in marked for turn in message):
                marks = left_out, set(self.opened)
            news = self._live_calls.get(message[-1].id), self._live_searches.get(message[-1].id)
            is_awaited = live and self._is_awaited(message[-1])
            way = self._way_to_name(first, siblings, around)
            offer = around.offer if is_last else ()
            state = (message, place, marks, live, is_last, news, is_awaited, way, offer)
            if first.id not in self._made or self._made[first.id][0] != state:
                body = list(self.body(message, live=live, advises=is_last and not busy))
                if offer:
                    body.append(turns.note(Span("  "), offer))
                if first.role == "user":
                    body = self._framed_prompt(first, body, place)
                elif live:
                    body = self._framed_live(message, body, live_thought or 0)
                    body += filter(None, [turns.marks(place, left_out=False)])
                else:
                    body = self._framed_answer(message, body, place, way)
                for section in body:
                    section.owner = first.id
                self._made[first.id] = state, [gap(), *body]
            sections += self._made[first.id][1]
        return sections[1:]  # no gap above the first message

    def _way_to_name(self, turn: Turn, siblings: Sequence[str], around: Surroundings) -> list[str]:
        """Nothing if it and its siblings all have the way that the border names."""
        for sibling in (self._conversation.turns[each] for each in siblings):
            if turns.way_of(sibling.params, sibling.origin) != around.way:
                return turns.way_of(turn.params, turn.origin)
        return []

    def _is_awaited(self, turn: Turn) -> bool:
        """Whether it is live, and has nothing to show yet."""
        return self._live_calls.get(turn.id) == () and not self.answer(turn).size

    def _framed_prompt(
        self, turn: Turn, body: list[Section], place: tuple[int, int]
    ) -> list[Section]:
        if turn.summary:
            body.insert(0, line(Span(tr("Summary"), "muted bold")))
        marks = turns.marks(place, left_out=turn.id in self._conversation.left_out)
        return [*body, marks] if marks else body

    def _framed_live(
        self, message: TurnGroup, body: list[Section], thought: float
    ) -> list[Section]:
        if self._is_awaited(message[-1]):
            body.append(self.activity)
            message = message[:-1]  # the activity speaks for this round's thinking
        return [*self._thought(message, thought), *body]

    def _framed_answer(
        self, message: TurnGroup, body: list[Section], place: tuple[int, int], way: list[str]
    ) -> list[Section]:
        first = message[0]
        remarks = []
        if first.params and first.params.provider in self._scripted:
            remarks.append(tr("scripted demo"))
        left_out = first.id in self._conversation.left_out
        footer = turns.answer_footer(message, [*remarks, *way], place, left_out=left_out)
        thought = sum(turn.timing.thought for turn in message)
        return [*self._thought(message, thought), *body, gap(), footer]

    def _thought(self, message: TurnGroup, seconds: float) -> list[Section]:
        if not any(self.thoughts(turn).size for turn in message):
            return []
        thought = turns.thought_line(seconds)
        return [thought] if self.is_short else [thought, gap()]

    def thoughts_of(self, message: TurnGroup) -> list[Prose]:
        rounds = [self.thoughts(turn) for turn in message if turn.role == "assistant"]
        for prose in rounds:
            prose.owner = message[0].id
        return rounds

    def reasoning(self, message: TurnGroup) -> list[Section]:
        rounds = self.thoughts_of(message)
        if len(rounds) == 1:
            return list(rounds)
        sections: list[Section] = []
        for number, prose in enumerate(rounds, 1):
            sections += [line(Span(tr("Round {number}", number=number), "muted bold", "")), prose]
        return sections

    def body(self, message: TurnGroup, live: bool, *, advises: bool = False) -> Iterator[Section]:
        """With `advises`, an answer that ended badly says what to do about it."""
        if message[0].role == "user":
            yield from self._prompt(message[0])
            return
        earlier: list[Prose] = []
        searches = searches_in(part for turn in message for part in turn.parts)
        in_order = iter(searches)
        for turn, following in zip(message, [*message[1:], None], strict=True):
            ours = live or turn.id in self._live_calls
            if turn.role == "assistant":
                stored = [next(in_order) for part in turn.parts if is_query(part)]
                for search in self._live_searches.get(turn.id, stored):
                    yield query_line(search, running=ours)
                prose = self.answer(turn)
                prose.after = list(earlier)
                earlier.append(prose)
                yield prose
                yield from self._calls(turn, following, live=live)
            problem = turns.problem(turn, ours=ours, advises=advises and following is None)
            if problem:
                yield problem
        if not live:
            key = f"{message[0].id}/sources"
            yield from source_lines(sources_of(searches), key, is_open=key in self.opened)

    def _prompt(self, turn: Turn) -> Iterator[Section]:
        noted = []
        for file in turn.attachments:
            is_left_out = turn.item(file) in self._conversation.left_out
            noted.append((file, Span(tr("left out") if is_left_out else "", "warning")))
        yield from galleries(noted, self._pictures, in_prompt=True)
        texts = [part.text for part in turn.parts if isinstance(part, Text)]
        for n, text in enumerate(texts):
            if is_long(text) and not turn.summary:
                yield from self._folded(f"{turn.id}/{n}", text)
            else:
                yield Prompt(text, plain=not turn.summary, style="user")

    def _folded(self, key: str, text: str) -> Iterator[Section]:
        is_open = key in self.opened
        size = size_label(text)
        label = line(turns.fold_mark(is_open=is_open), Span(size, "muted", ""))
        head = Drawn(partial(on_band, label.rows), label.source)
        head.target = key
        yield head
        start = "\n".join(text[:300].split("\n")[:3]) + " …"
        yield Prompt(text if is_open else start, plain=True, style="user")

    def _calls(self, turn: Turn, following: Turn | None, *, live: bool) -> Iterator[Section]:
        for name, arguments in self._live_calls.get(turn.id, ()):
            yield turns.call_line(name, arguments, None, busy=True, is_open=False)
        results = following.results if following else []
        for n, call in enumerate(turn.calls):
            key = f"{turn.id}/{n}"
            # Ids may repeat, so the place decides where it can.
            placed = results[n : n + 1] + results
            result = next((each for each in placed if each.call_id == call.id), None)
            head = turns.call_line(
                call.name, call.arguments, result, busy=live, is_open=key in self.opened
            )
            head.target = key
            yield head
            if key in self.opened:
                yield line(Span(tr("Arguments"), "bold", ""))
                yield Prose(turns.pretty_arguments(call.arguments), plain=True, style="muted")
                if result:
                    yield line(Span(tr("Result"), "bold", ""))
                    yield Prose(result.text, plain=True, style="muted")
            if result and result.images:  # what the model saw is never folded away
                yield from galleries([(i, Span("")) for i in result.images], self._pictures)
            elif key in self.opened:
                yield gap()
