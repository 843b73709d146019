import msgspec
import pytest

from minichat.attach.describe import describe
from minichat.attach.phrases import NO_ROOM, page_numbers, scaled_from, with_reason
from minichat.core import language
from minichat.core.language import joined, translated
from minichat.core.parts import Attachment
from minichat.core.stored_phrases import KeptList, KeptPhrase


@pytest.fixture
def chinese(monkeypatch):
    monkeypatch.setattr(language, "_catalogue", None)
    language.use_language("zh")


def stored(chip):
    return msgspec.json.decode(msgspec.json.encode(chip), type=Attachment)


def test_a_chip_is_stored_in_english_and_shown_in_chinese(chinese):
    changes = (
        with_reason(page_numbers([2, 3]), joined(", ", [NO_ROOM])),
        "plain {text}",
        scaled_from(40, 30),
    )
    chip = stored(Attachment("text", "a.pdf", size=9).with_changes(*changes))
    assert chip.changes == ("pages 2–3 (no room)", "plain {text}", "scaled from 40×30")
    assert describe(chip) == "a.pdf · 9 B · " + " · ".join(chip.changes)
    shown = translated(describe(stored(chip.with_changes(*chip.worded_changes))))
    assert "第 2–3 页（放不下）" in shown
    assert shown.endswith("由 40×30 缩小")


def test_changes_that_were_stored_without_phrases_stay_english(chinese):
    chip = stored(Attachment("text", "a", size=9, changes=("padded",)))
    assert translated(describe(chip)) == "a · 9 B · padded"


@pytest.mark.parametrize(
    ("english", "kept"),
    [
        ("padded", KeptPhrase("re-encoded")),
        ("padded", KeptPhrase("{missing}")),
        ("padded", KeptPhrase("{")),
        ("x", KeptPhrase("{count:,}", (("count", "x"),))),
        ("1", KeptPhrase("{n.real}", (("n", 1),))),
        ("  1", KeptPhrase("{n:3}", (("n", 1),))),
        ("x", KeptList("-" * 9, ("x",))),
        ("11", KeptPhrase("{n}{n}", (("n", 1),))),
    ],
)
def test_a_damaged_phrase_gives_way_to_the_stored_english(english, kept):
    chip = stored(Attachment("text", "a", changes=(english,), phrases=(kept, kept)))
    assert [(type(each), each) for each in chip.worded_changes] == [(str, english)]
