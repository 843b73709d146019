from contextlib import closing

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from minichat.core.builder import Piece
from minichat.core.draft import Draft
from minichat.core.errors import UsageError
from minichat.core.turns import Turn
from minichat.store import conversations, drafts, erasing, history
from minichat.store.database import Database
from tests.support.running import files_in
from tests.support.stored import attachment, keep


def found(database, typed):
    return [entry.id for entry in history.search(database, typed)]


@pytest.mark.parametrize(
    ("text", "typed", "near_miss"),
    [
        ("今天天气很好", "天气", "天上的气球"),
        ("用Python写脚本", "python 脚本", "Python 本脚"),
        ("I like C++ a lot", "c++", "I like C a lot"),
        ("我觉得C#很好", "c#", "我觉得C很好"),
        ("it's a quote", "\"it's", "its a quote"),
        ("cats AND dogs", "dogs AND", "cats or dogs"),
        ("call read_file()", "read_file(", "file to read"),
        ("Deux cafés", "CAFES", "Deux thés"),
        ("Un résumé", "re\u0301sume\u0301", "Un roman"),
        ("interleaved thinking", "thinking interl", "thinking"),
    ],
)
def test_search_finds_words_as_people_type_them(database, text, typed, near_miss):
    wanted = keep(database, "Question", text)
    keep(database, "Question", near_miss)
    assert found(database, typed) == [wanted.id]


@given(st.text(st.characters() | st.sampled_from("\"'*^:-+(){}#\0 \ud800天aNEAR")))
@example('"')
@example("a\0b \u0301")
def test_no_query_is_an_error(database, typed):
    if not history.newest(database):
        keep(database, "a 天")
    assert len(history.search(database, typed)) <= 1


def test_titles_come_first_and_a_match_names_its_turn(database):
    titled = keep(database, "Walrus facts")
    thought = keep(database, "Other", reasoning="Perhaps a walrus.")
    first, second = history.search(database, "walrus")
    assert (first.id, second.id, second.turn) == (titled.id, thought.id, thought.tip)
    assert history.glimpse(database, second) == [thought.turns[thought.tip]]


def test_a_new_title_is_searched_and_outlasts_another_windows_save(database):
    conversation = keep(database, "Hello")
    history.rename(database, conversation.id, "Walrus")
    history.rename(database, conversation.id, "Narwhal")
    conversations.save(database, conversation, ())
    assert (found(database, "walrus"), found(database, "narwhal")) == ([], [conversation.id])
    assert conversations.load(database, conversation.id).title == "Narwhal"


def test_an_id_may_be_shortened_while_it_is_unique(database):
    keep(database, "One", id="abc1"), keep(database, "Two", id="abc2")
    assert conversations.load(database, " ABC2").title == "Two"
    for wanted, cause in (("abc", "More than one"), ("%", "No conversation"), ("", "No conv")):
        with pytest.raises(UsageError, match=cause):
            conversations.load(database, wanted)


def test_delete_leaves_no_trace_in_any_file(database, blobs, home):
    others = [keep(database, f"Filler {n}", "word " * 500) for n in range(20)]
    own, shared = attachment(blobs, b"qzxfile"), attachment(blobs, b"shared")
    doomed = keep(database, "qzxprompt", "qzxanswer 鼹鼠 " * 3000, "qzxthought", (own, shared))
    others += [keep(database, "Sharing", files=(shared,))]
    history.rename(database, doomed.id, "qzxtitle")
    doomed.add(live := Turn("assistant", parent=doomed.tip, status="streaming"))
    conversations.save(database, doomed, {live.id})
    conversations.append(database, doomed.id, live.id, [Piece(0, "text", "qzxlive")])
    drafts.save(database, doomed.id, Draft("qzxdraft"))
    drafts.save(database, doomed.id, Draft("qzxcleared"), cleared=True)

    with closing(Database(database.path)) as other_window:
        erasing.delete(other_window, blobs, doomed.id)

    # The index stores a word without the start that it shares with the one before.
    traces = ("qzx", "prompt", "answer", "thought", "cleared", "鼹")
    everything = b"".join(files_in(home).values())
    assert not [trace for trace in traces if trace.encode() in everything]
    assert blobs.read(shared.sha256) == b"shared"
    assert len(history.newest(database)) == len(others) and len(found(database, "filler")) == 20


def test_delete_removes_a_file_that_began_in_an_earlier_windows_draft(database, blobs, home):
    file = attachment(blobs, b"qzxfile")
    with closing(Database(database.path)) as earlier:
        drafts.save(earlier, "neversent", Draft("Look", (file,)))
    draft = drafts.adopt(database, "abc")
    keep(database, draft.text, files=draft.attachments, id="abc")
    erasing.delete(database, blobs, "abc")
    assert draft.attachments and not files_in(home / "attachments")


def test_delete_keeps_a_file_that_a_draft_holds(database, blobs):
    file = attachment(blobs, b"shared")
    drafts.save(database, "unsent", Draft("Look", (file,)))
    erasing.delete(database, blobs, keep(database, "Doomed", files=(file,)).id)
    assert blobs.read(file.sha256) == b"shared"
