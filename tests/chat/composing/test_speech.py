import asyncio
import json
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from minichat.attach.describe import describe
from minichat.attach.sources.source import find
from minichat.chat import transcribing
from minichat.chat.composing.consent import named_in_arguments
from minichat.config.home import find_home
from minichat.config.settings import Settings
from minichat.config.speech import speech_key, speech_server
from minichat.core.errors import UsageError
from minichat.core.events import Failed, Progress
from minichat.core.params import MediaOptions
from minichat.demo.script import Raw, Refuse
from minichat.demo.server import serve
from minichat.store import erasing
from minichat.wording.problems import explain
from tests.conftest import KEY
from tests.support.gateway import Gateway, _form
from tests.support.running import chatting, configure, files_in, run, say
from tests.support.speech import RATE, film, recording, samples_of, srt, tone

OWN_KEY = "sk-speech-9876543210zyxwvutsrq"


@pytest.fixture(autouse=True)
def configured(gateway, monkeypatch):
    monkeypatch.setattr(transcribing, "SPEECH_PIECE_SECONDS", 20)
    configure(gateway)


@pytest.fixture
def other():
    """A speech server on another host."""
    server = Gateway()
    with serve(server) as server.url:
        yield server


@pytest.fixture
def call(tmp_path):
    """Three pieces, which begin at 0, 18.5 and 37 seconds."""
    return recording(tmp_path / "call.wav", 45, quiet=[(18.4, 18.6), (36.9, 37.1)])


def heard(*lines):
    return Raw(srt(*lines).encode(), content_type="text/plain")


def pieces(gateway):
    """The seconds of sound in each speech request."""
    forms = [_form(r) for r in gateway.requests if r.path.endswith(("_text", "transcriptions"))]
    return [len(samples_of(form["file"])) / RATE for form in forms]


async def settled(chat):
    """The last chip, or else the words of the failure."""
    await asyncio.wait(chat.outbox.jobs)
    await asyncio.sleep(0)
    failures = [explain(event.error) for event in chat.events if isinstance(event, Failed)]
    chat.events.clear()
    return failures[0] if failures else chat.outbox.draft.attachments[-1]


async def attach(chat, spec):
    chat.outbox.attach([find(str(spec), chat.workspace.cwd)])
    return await settled(chat)


def words(chat, chip):
    return chat.workspace.blobs.read(chip.parts[-1].sha256).decode()


def kept():
    with closing(sqlite3.connect(find_home().database)) as db:
        return db.execute("SELECT count(*) FROM transcripts").fetchone()[0]


async def test_audio_goes_in_pieces_and_arrives_in_the_time_of_the_file(gateway, call, protocol):
    gateway.speech_script += [heard((1, 2, "One.")), heard(), heard((1, 30, "Three."))]
    async with chatting(protocol=protocol) as chat:
        assert (await say(chat, "Sum up", call)).status == "complete"
    assert pieces(gateway) == [18.5, 18.5, 8]
    first = gateway.requests[0]
    assert first.path == "/v1/speech_to_text" and b"call" not in first.raw[:400]
    assert "[0:01–0:02] One.\n[0:38–0:45] Three." in str(gateway.requests[-1].body).replace(
        "\\n", "\n"
    )


@pytest.mark.parametrize(
    ("form", "codec"),
    [("mp3", "mp3"), ("ipod", "aac"), ("adts", "aac"), ("ogg", "libopus"), ("flac", "flac")],
)
async def test_each_usual_kind_of_audio_is_read(gateway, tmp_path, form, codec):
    async with chatting() as chat:
        chip = await attach(chat, recording(tmp_path / "memo", 3, form, codec))
    assert "as its transcript" in describe(chip) and pieces(gateway) == [pytest.approx(3, abs=0.2)]


async def test_a_range_of_a_video_is_heard_from_its_first_picture(gateway, tmp_path):
    path = film(tmp_path / "a.mkv", 6, sound=tone(8, quiet=[(0, 4)]), starts=2)
    gateway.speech_script.append(heard((1, 2, "Now.")))
    async with chatting(speech=True) as chat:
        chip = await attach(chat, f"{path}#1-5")
        assert words(chat, chip) == "[0:02–0:03] Now."
    assert "with its transcript" in describe(chip) and "won't hear" not in describe(chip)
    sent = samples_of(_form(gateway.requests[0])["file"])
    assert len(sent) == 4 * RATE
    assert max(sent[: RATE * 8 // 10]) < 100 and max(sent[RATE * 11 // 10 : RATE * 12 // 10]) > 4000


async def test_a_video_is_transcribed_only_when_asked_and_stays_so(gateway, tmp_path):
    async with chatting() as chat:
        chip = await attach(chat, film(tmp_path / "a.mkv", sound=tone(4)))
        assert "the model won't hear its sound" in describe(chip) and not pieces(gateway)
        chat.outbox.transcribe(chip)
        chat.outbox.transcribe(chip)
        chat.outbox.set_options(await settled(chat), MediaOptions("low"))
        chip = await settled(chat)
        assert (chip.options.detail, len(chip.parts)) == ("low", 2)
        assert "Scripted line 1" in words(chat, chip) and len(pieces(gateway)) == 1


async def test_no_sound_is_paid_for_twice(gateway, call, tmp_path):
    async with chatting() as chat:
        await attach(chat, f"{call}#10-20")
    async with chatting() as chat:
        await attach(chat, shutil.copy(call, tmp_path / "copy.wav"))
        await attach(chat, f"{call}#5-40")
    assert sum(pieces(gateway)) == pytest.approx(45)


async def test_the_next_run_goes_on_from_a_failed_piece(gateway, call):
    gateway.speech_script += [heard((1, 2, "One.")), Refuse(200, 1008, "insufficient balance")]
    async with chatting() as chat:
        assert "could not transcribe call.wav: insufficient balance" in await attach(chat, call)
    async with chatting() as chat:
        assert words(chat, await attach(chat, call)).startswith("[0:01–0:02] One.\n[0:18–0:28]")
    assert pieces(gateway) == [18.5, 18.5, 18.5, 8]


async def test_a_busy_server_is_tried_again(gateway, call):
    configure(gateway, retries=1)
    gateway.speech_script.append(Refuse(429, headers={"retry-after": "0"}))
    async with chatting() as chat:
        assert (await attach(chat, f"{call}#0-3")).sound == "transcribed"
    assert pieces(gateway) == [3, 3]


async def test_a_stop_ends_a_wait_and_keeps_what_came(gateway, call):
    configure(gateway, retries=1)
    gateway.speech_script += [None, Refuse(429, headers={"retry-after": "100"})]
    async with chatting() as chat:
        chat.outbox.attach([find(str(call), call.parent)])
        while not any(isinstance(e, Progress) and "retry" in e.label for e in chat.events):
            await asyncio.sleep(0.01)
        assert Progress("Transcribing call.wav, 0:00–0:18", 0) in chat.events
        assert chat.outbox.stop()
    assert kept() == 1


@pytest.mark.parametrize("body", [b'{"text": "Hello"}', b"<html>Log in</html>", b"Hello"])
async def test_a_reply_that_is_no_srt_is_not_taken_for_silence(gateway, call, body):
    gateway.speech_script.append(Raw(body))
    async with chatting() as chat:
        assert "did not answer with SRT" in await attach(chat, call)
        assert "Scripted" in words(chat, await attach(chat, f"{call}#0-3"))


async def test_the_gateway_refuses_a_piece_that_is_too_long(tmp_path, monkeypatch):
    monkeypatch.setattr(transcribing, "SPEECH_PIECE_SECONDS", 600)
    async with chatting() as chat:
        assert "longer than 500" in await attach(chat, recording(tmp_path / "a.wav", 501))


async def test_a_transcript_goes_with_the_last_chat_that_uses_it(gateway, call, home):
    gateway.speech_script.append(heard((1, 2, "The code is xylophone.")))
    chats = []
    for spec in (call, f"{call}#0-5"):
        async with chatting() as chat:
            await say(chat, "Sum up", spec)
            chats.append(chat.conversation.id)
    for chat_id, left in zip(chats, (1, 0), strict=True):
        async with chatting() as chat:
            await chat.workspace.stored(erasing.delete, chat.workspace.blobs, chat_id)
        assert kept() == left
    assert not any(b"xylophone" in data for data in files_in(home).values())


async def test_what_no_chat_came_to_use_goes_after_a_week(gateway, call, monkeypatch):
    gateway.speech_script += [None, None, Refuse(400)]
    async with chatting() as chat:
        await say(chat, "Sum up", f"{call}#40-45")
        await attach(chat, call)
    assert kept() == 2
    later = time.time() + 8 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    async with chatting():
        pass
    assert kept() == 1


async def test_without_saving_it_is_kept_in_memory_alone(gateway, call, home):
    before = files_in(home)
    async with chatting(save=False) as chat:
        await attach(chat, call)
        await attach(chat, f"{call}#3-30")
    assert len(pieces(gateway)) == 3 and files_in(home) == before


async def test_with_no_way_to_transcribe_the_setting_is_named(gateway, call, tmp_path):
    async with chatting(provider="modelsite", speech=True) as chat:
        assert "[transcription]" in await attach(chat, call)
        assert "[transcription]" in await attach(chat, film(tmp_path / "a.mkv", sound=tone(4)))
        silent = await attach(chat, film(tmp_path / "b.mkv"))
    assert "no sound to transcribe" in silent.changes and not pieces(gateway)


@pytest.mark.parametrize("variable", ["", "SPEECH_KEY"])
async def test_another_server_gets_only_its_own_key(gateway, other, call, monkeypatch, variable):
    monkeypatch.setenv("SPEECH_KEY", OWN_KEY)
    entry = {"base_url": f" {other.url}/v1/audio/transcriptions", "key_variable": variable}
    headers = {"minimax": {"base_url": gateway.url, "headers": {"x-token": "for-the-chat"}}}
    configure(gateway, transcription=entry | {"model": "tiny"}, providers=headers)
    async with chatting() as chat:
        await attach(chat, f"{call}#0-3")
    [request] = other.requests
    assert (request.path, _form(request)["model"]) == ("/v1/audio/transcriptions", b"tiny")
    assert request.headers.get("authorization", "") == (variable and f"Bearer {OWN_KEY}")
    assert "x-token" not in request.headers and not pieces(gateway)


async def test_a_kept_transcript_belongs_to_its_server_and_model(gateway, other, call):
    async def requests_after(server, model):
        configure(gateway, transcription={"base_url": f"{server.url}/v1", "model": model})
        async with chatting() as chat:
            await attach(chat, f"{call}#0-3")
        return len(pieces(gateway)), len(pieces(other))

    assert await requests_after(other, "tiny") == (0, 1)
    assert await requests_after(other, "large") == (0, 2)
    assert await requests_after(gateway, "tiny") == (1, 2)
    assert await requests_after(other, "tiny") == (1, 2)


@pytest.mark.parametrize("variable", ["MINICHAT_API_KEY", "MINIMAX_API_KEY"])
async def test_a_key_of_the_chat_goes_to_no_other_host(gateway, other, call, monkeypatch, variable):
    monkeypatch.setenv(variable, KEY)
    configure(gateway, transcription={"base_url": f"{other.url}/v1", "key_variable": variable})
    async with chatting() as chat:
        assert "holds a chat provider's key" in await attach(chat, call)
    assert not other.requests


def chosen_server(gateway, **entry):
    """Only looked up: nothing is sent."""
    configure(gateway, transcription=entry)
    settings = Settings(find_home())
    chat = settings.route(settings.params({"provider": "modelsite"}))
    server = speech_server(settings, chat)
    return server.route.url(server.path), server.model, speech_key(settings, chat, server).value


def test_minimax_can_transcribe_for_a_chat_elsewhere(gateway, monkeypatch):
    monkeypatch.setenv("MINIMAX_API_KEY", OWN_KEY)
    base = "https://api.minimax.io/v1"
    found = chosen_server(gateway, base_url=base, key_variable="MINIMAX_API_KEY")
    assert found == (f"{base}/speech_to_text", "asr-1.0", OWN_KEY)


def test_a_key_goes_unencrypted_only_where_allowed(gateway, monkeypatch):
    monkeypatch.setenv("SPEECH_KEY", OWN_KEY)
    entry = {"base_url": "http://speech.invalid/v1", "key_variable": "SPEECH_KEY"}
    with pytest.raises(UsageError, match=r"allow_http = true under \[transcription\]"):
        chosen_server(gateway, **entry)
    assert chosen_server(gateway, **entry, allow_http=True)[2] == OWN_KEY


def test_audio_that_a_longer_argument_names_is_not_taken_for_a_video(tmp_path):
    recording(tmp_path / "memo.m4a", 1, "ipod", "aac")
    with pytest.raises(UsageError, match="attach it with -a"):
        named_in_arguments(["Someone wrote: hear @memo.m4a"], tmp_path, print)


def test_ask_transcribes_and_a_dry_run_sends_nothing(gateway, tmp_path):
    arguments = "ask", "--speech", "-a", str(film(tmp_path / "a.mkv", sound=tone(4))), "Sum up"
    dry = run(*arguments, "--dry-run")
    assert "The transcript would be here" in str(json.loads(dry.stdout)) and not gateway.requests
    done = run(*arguments)
    assert done.returncode == 0 and "with its transcript" in done.stderr
    assert "Scripted line 1" in str(gateway.requests[-1].body)


@pytest.mark.parametrize(
    ("spec", "speech", "sent"),
    [("calls", False, 0), ("calls/**", False, 0), ("calls", True, 2), ("calls/*.wav", False, 1)],
)
async def test_a_folder_is_transcribed_only_when_asked(gateway, tmp_path, spec, speech, sent):
    (tmp_path / "calls").mkdir()
    (tmp_path / "calls/notes.txt").write_text("Notes")
    recording(tmp_path / "calls/a.wav", 2)
    recording(tmp_path / "b.wav", 3).rename(tmp_path / "calls/misnamed.mp4")
    async with chatting(tmp_path, speech=speech) as chat:
        await say(chat, "Sum up", spec)
        (chip,) = chat.branch[0].attachments
    assert len(pieces(gateway)) == sent
    assert [(group.cause, group.count) for group in chip.skipped] == (
        [] if sent else [("sound", 2)]
    )


async def test_sound_after_the_last_picture_is_transcribed_too(gateway, tmp_path):
    path = film(tmp_path / "a.mp4", 1, "mp4", sound=tone(9))
    async with chatting(speech=True) as chat:
        await say(chat, "Sum up", path)
    assert pieces(gateway) == [pytest.approx(9, abs=0.2)]
