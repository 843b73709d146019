import msgspec
from hypothesis import given
from hypothesis import strategies as st

from minichat.core.builder import Piece, TurnBuilder, parts_from
from minichat.core.parts import Reasoning, Text


def test_news_holds_only_what_came_since_the_last_time():
    turn = TurnBuilder()
    slot = turn.open("reasoning")
    slot.add("a")
    slot.native = {"signature": "s"}
    assert turn.news() == [Piece(0, "reasoning", "a", native={"signature": "s"})]
    assert turn.news() == []
    slot.add("b")
    assert turn.news() == [Piece(0, "reasoning", "b")]


def test_half_a_character_waits_for_its_other_half():
    turn = TurnBuilder()
    slot = turn.open("text")
    slot.add("a\ud83d")
    assert turn.news() == [Piece(0, "text", "a")]
    slot.add("\ude00")
    assert turn.news() == [Piece(0, "text", "😀")]


def test_empty_slots_are_no_output_and_no_parts():
    turn = TurnBuilder()
    for kind in ("reasoning", "text", "call", "opaque"):
        turn.open(kind).add("")
    assert (turn.has_output, turn.parts(), turn.news()) == (False, (), [])


def test_a_call_without_an_id_is_given_one_that_lasts():
    turn = TurnBuilder()
    turn.open("call").name = "ls"
    assert turn.parts()[0].id == turn.parts()[0].id != ""


def test_the_servers_order_counts_only_when_it_covers_every_slot():
    turn = TurnBuilder()
    text, thought = turn.open("text"), turn.open("reasoning")
    text.add("a")
    thought.add("b")
    turn.order = [thought]
    assert turn.parts() == (Text("a"), Reasoning("b"))
    turn.order = [thought, text]
    assert turn.parts() == (Reasoning("b"), Text("a"))


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["", "a", "\ud83d", "\ude00"]))))
def test_saved_pieces_rebuild_the_parts(deltas):
    turn, pieces = TurnBuilder(), []
    slots = [turn.open(kind) for kind in ("reasoning", "text", "call")]
    slots[0].native, slots[2].id = {"signature": "s\udc00"}, "c"
    for index, text in [*deltas, (0, "."), (1, "."), (2, ".")]:
        slots[index].add(text)
        pieces += msgspec.json.decode(msgspec.json.encode(turn.news()), type=list[Piece])
    assert parts_from(pieces) == turn.parts()
