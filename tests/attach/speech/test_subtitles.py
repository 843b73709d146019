import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minichat.attach.describe import describe
from minichat.attach.room import Room
from minichat.attach.speech import cues, gps_lines
from minichat.core.work import Work
from tests.support.speech import film, srt, tone

TALK = srt((0, 1, "Hello."), (1.2, 3, "<i>Two</i> lines\nof it."), (3.2, 4, "Bye."))
SAID = "[0:00–0:01] Hello.\n[0:01–0:03] Two lines of it.\n[0:03–0:04] Bye."
POSITIONS = [
    "[iso: 100] [latitude: 22.543100] [longitude: 113.934500] [rel_alt: 1.3]",
    "HOME(149.0251,-20.2532) 2017.08.05 14:11:51\nGPS(149.0251,-20.2533,16)",
    "GPS(W: 122.13, N: 47.21, 100m)",
    "[longtitude : 113.93]",
    "$GPRMC,123519,A,4807.038,N,01131.000,E",
    "N51.507 W0.127 30 km/h",
    "51.507N, 0.127W",
    "51°30'26\"N 0°7'39\"W",
    "48 deg 51 min north",
    "48,13743 11,57549",
]


@pytest.fixture
def words(attach, blobs):
    """The chip's line, and the text of each part that goes with the video."""

    def words(path, clip=None, **more):
        chip, _ = attach(path, clip, **more)
        texts = [blobs.read(part.sha256).decode() for part in chip.more if part.kind == "text"]
        return describe(chip), texts

    return words


def beside(folder, name="talk.srt", text=TALK, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return film(folder / "talk.mkv")


def test_an_embedded_track_goes_as_timed_text_and_not_inside_the_video(tmp_path, attach, words):
    path = film(tmp_path / "a.mkv", subtitles=[("eng", TALK)], sound=tone(4))
    chip, texts = words(path)
    assert texts == [SAID] and "with subtitles: eng" in chip
    assert b"Hello" in path.read_bytes() and b"Hello" not in attach(path)[1]


def test_a_range_keeps_the_time_of_the_file(tmp_path, words):
    assert words(beside(tmp_path), (2, 3.1))[1] == ["[0:02–0:03] Two lines of it."]


def test_embedded_times_count_from_the_first_picture(tmp_path, words):
    path = film(tmp_path / "a.mkv", subtitles=[("eng", srt((7, 8, "Now.")))], starts=5)
    assert words(path)[1] == ["[0:02–0:03] Now."]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("talk.SRT", TALK.replace("\n", "\r\n"), "utf-8-sig"),
        ("Talk.en-US.forced.srt", "\n\n" + TALK.replace("\n", " \n"), "utf-16"),
        ("talk.srt", TALK.replace("Hello.", "Hello.\0"), "utf-8"),
        ("talk.mkv.srt", TALK.replace("\n", "\r").rstrip(), "utf-8"),
        ("talk.vtt", "WEBVTT\n\nNOTE by hand\n\n" + TALK.replace(",", "."), "utf-8"),
    ],
)
def test_a_file_beside_it_is_read_however_it_was_saved(tmp_path, words, name, text, encoding):
    chip, texts = words(beside(tmp_path, name, text, encoding))
    assert texts == [SAID] and f"with subtitles: {name}" in chip


def test_styling_goes_and_words_stay(tmp_path, words):
    beside(tmp_path, text=srt((0, 1, r"{\an8}<font color=red>vector<int></font> {x} in C:\new")))
    beside(tmp_path, "talk.vtt", "WEBVTT\n\n00:00.000 --> 00:01.000\n<v Ann>Q&amp;A</v>\n")
    events = [r"{\b1}One,\Ntwo", r"{\p1}m 0 0 l 9 9"]
    ass = "[Script Info]\nScriptType: v4.00+\n\n[Events]\n" + "".join(
        f"Dialogue: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,{text}\n" for text in events
    )
    expected = ["One, two", r"vector<int> {x} in C:\new", "Ann: Q&A"]
    assert words(beside(tmp_path, "talk.ass", ass))[1] == [f"[0:00–0:01] {x}" for x in expected]


def test_rolling_captions_say_each_line_once(tmp_path, words):
    rolling = srt((0, 1, "one"), (1, 1.01, "one"), (1.01, 2, "one\ntwo"), (3, 4, "two"))
    said = "[0:00–0:01] one\n[0:01–0:02] two\n[0:03–0:04] two"
    assert words(beside(tmp_path, text=rolling))[1] == [said]


def test_three_distinct_languages_go_and_the_others_are_named(tmp_path, words):
    (tmp_path / "a.srt").write_text(TALK)
    others = [(code, srt((0, 1, code))) for code in ("deu", "fra", "spa", "ita")]
    chip, texts = words(film(tmp_path / "a.mkv", subtitles=[("eng", TALK), *others]))
    assert texts == [SAID, "[0:00–0:01] deu", "[0:00–0:01] fra"]
    assert "subtitles: a.srt, deu, fra · subtitles left out: spa, ita (only 3 are sent)" in chip


def test_pictures_and_broken_files_are_named_as_left_out(tmp_path, words):
    path = film(tmp_path / "talk.mkv", subtitles=[("eng", TALK)])
    path.write_bytes(path.read_bytes().replace(b"S_TEXT/UTF8", b"S_HDMV/PGS\0"))
    with av.open(str(path)) as container:
        assert container.streams.subtitles[0].codec_context.codec.bitmap_sub
    (tmp_path / "talk.idx").write_text("# VobSub index file")
    (tmp_path / "talk.srt").write_bytes(b"\0\1\2")
    chip, texts = words(path)
    assert not texts
    assert "talk.idx, eng (they are pictures)" in chip and "talk.srt (can't be read)" in chip


def test_the_subtitles_of_other_videos_are_not_picked_up(tmp_path, words):
    for name in ("talk.old.srt", "talk.old.en.srt", "talk.old.mp4", "talk.2.srt", "talk2.srt"):
        path = beside(tmp_path, name)
    assert words(path)[1] == []


@pytest.mark.parametrize("kind", ["link", "ignored"])
def test_a_private_file_is_never_picked_up(tmp_path, words, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    if kind == "link":
        path = beside(tmp_path, ".diary")
        (tmp_path / "talk.srt").symlink_to(".diary")
    else:
        path = beside(tmp_path)
        (tmp_path / ".git").mkdir()
        (tmp_path / ".gitignore").write_text("*.srt")
    chip, texts = words(path)
    assert not texts and "talk.srt (a private file)" in chip


@pytest.mark.parametrize("reading", POSITIONS)
def test_a_position_is_known_in_its_usual_spellings(reading):
    assert gps_lines.has_position(reading)


@pytest.mark.parametrize("speech", ["Pi is 3.14159.", "It is 21° at home: 3 more.", "GPS is 50."])
def test_plain_numbers_are_no_position(speech):
    assert not gps_lines.has_position(speech)


@pytest.mark.parametrize("reading", [POSITIONS[0], "5130444 00007650 031"])
def test_a_log_never_leaves_embedded_or_beside(tmp_path, words, reading):
    log = srt(*((n, n + 1, reading) for n in range(3)), (3, 4, "no fix"))
    (tmp_path / "DJI_1.SRT").write_text(log)
    chip, texts = words(film(tmp_path / "DJI_1.MKV", subtitles=[("und", log)]))
    assert not texts and "DJI_1.SRT, track 1 (a device's log" in chip


def test_a_folder_does_not_send_a_log_as_a_text_file(tmp_path, words):
    (tmp_path / "DJI_1.SRT").write_text(srt((0, 1, POSITIONS[0])))
    (tmp_path / "talk.srt").write_text(TALK)
    sent = "".join(words(tmp_path)[1])
    assert "Hello." in sent and "22.5431" not in sent


@pytest.mark.parametrize(
    "speech",
    [
        "The loss fell from 0.4312 to 0.1875",
        "It fell from 12.43120987 to 11.18750123",
        "THE LOSS FELL FROM 12.431209 TO 11.187501",
        "损失从0.431209降到0.187501",
        "0.4312, 0.1875",
        "Der Kurs stieg von 1,0843 auf 1,0912",
    ],
)
def test_speech_with_decimals_is_kept_alone_and_in_a_folder(tmp_path, words, speech):
    path = beside(tmp_path, text=srt((0, 1, speech)))
    assert words(path)[1] == [f"[0:00–0:01] {speech}"]
    assert speech in "".join(words(tmp_path)[1])


@pytest.mark.parametrize("speech", ["The scores were 91.2345, 93.4567", "Paris is at 48°51′N"])
def test_a_talk_may_name_what_could_be_a_place(tmp_path, words, speech):
    path = beside(tmp_path, text=TALK + srt((2, 3, speech)))
    assert speech in words(path)[1][0] and speech in "".join(words(tmp_path)[1])


@pytest.mark.parametrize(
    "reading",
    [
        *POSITIONS,
        "5130444 00007650 031",
        "rue de la Paix 48.86912, 2.33141",
        "纬度22.5431 经度113.9345",
        "lat 48.1374 lon 11.5754",
    ],
)
@pytest.mark.parametrize("name", ["a.srt", "a.ass"])
def test_a_log_is_known_in_a_folder_too(name, reading):
    log = srt((0, 1, reading))
    if name == "a.ass":
        event = reading.replace("\n", r"\N")
        log = f"[Events]\nDialogue: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,{event}\n"
    assert gps_lines.is_in_subtitles(name, log.encode())


def test_one_reading_in_a_talk_costs_only_its_line(tmp_path, words):
    chip, texts = words(beside(tmp_path, text=TALK + srt((2, 3, "48.13743, 11.57549"))))
    assert texts == [SAID] and "lines with a position removed" in chip


def test_what_has_no_room_is_said_to_the_user_and_the_model(tmp_path, words):
    path = beside(tmp_path, text=srt(*((n, n + 1, f"{n} " + "word " * 400) for n in range(4))))
    chip, [text] = words(path, room=Room(tokens=1300))
    assert "left out from 0:02" in chip
    assert text.count("word") == 800 and text.endswith("[Left out from 0:02 on, for lack of room]")


times = st.integers(0, 400).map(lambda n: n / 4)


@given(st.lists(st.tuples(times, times), max_size=8), times, times)
def test_a_cut_holds_just_what_is_shown_in_it(spans, start, length):
    written = [(a, a + b + 0.25, f"n{n}") for n, (a, b) in enumerate(spans)]
    end = start + length + 0.25
    cut = cues.within(cues.parse(srt(*written), "srt", Work()), (start, end))
    assert {cue.text for cue in cut} == {text for a, b, text in written if a < end and b > start}
    assert all(start <= cue.start < cue.end <= end for cue in cut)
