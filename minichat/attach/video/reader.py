"""Videos: a clip or stills, and then what is said."""

from typing import BinaryIO

import av
from msgspec.structs import replace

from minichat.attach.containers import open_container
from minichat.attach.kinds import Format
from minichat.attach.reading import Reading
from minichat.attach.speech.cues import start_of
from minichat.attach.speech.reader import TimedText, read_audio
from minichat.attach.video.clip import read_clip
from minichat.attach.video.decode import NoPicture, VideoDecoder, main_stream, opened
from minichat.attach.video.plan import plan_video
from minichat.attach.video.spliced import on_one_clock
from minichat.attach.video.stills.reader import SHORT_SECONDS, read_stills
from minichat.attach.video.stills.watch import shows_a_screen
from minichat.config.vision import MINIMAX_VISION
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.moments import Span
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment


def read_video(reading: Reading) -> list[Attachment]:
    """Its pictures, and then what is said in it."""
    with on_one_clock(reading) as steady:
        return _read(steady)


def read_gif(reading: Reading) -> list[Attachment]:
    """An animated one, which is a recording like any other."""
    first, *more = _read(replace(reading, format=Format("video", "gif")))
    converted = phrase("converted from {old_form}", old_form="GIF")
    return [first.with_changes(converted, *first.worded_changes), *more]


def _read(reading: Reading) -> list[Attachment]:
    try:
        with opened(reading) as decoder:
            span, size = reading.seconds(decoder.duration), (decoder.width, decoder.height)
            plan = None
            if not _goes_as_stills(reading, decoder, span):
                plan = plan_video(reading.name, size, span, reading.target, reading.room)
            duration = decoder.duration
            has_sound = bool(decoder.container.streams.audio)
            text = _timed_text(reading, decoder)
            text.find_subtitles()
    except NoPicture:
        return read_audio(reading)
    # Before the pictures: a refusal then wastes no conversion, and a transcript is kept anyway.
    if reading.target.speech and has_sound:
        text.transcribe()
    if plan:
        is_whole = plan.spans == ((0, duration),) and not plan.smaller
        first, *more = read_clip(reading, plan, is_whole=is_whole)
    else:
        first, *more = read_stills(reading, span)
    if reading.target.speech and not has_sound:
        first = first.with_changes(*first.worded_changes, phrase("no sound to transcribe"))
    return text.after([first, *more])


def _goes_as_stills(reading: Reading, decoder: VideoDecoder, span: Span) -> bool:
    target = reading.target
    if target.wants_clip:
        return False
    if target.video == "stills" or not target.takes_video:
        return True
    # A clip of a small picture is as sharp as a still, and a short one costs little.
    side = (target.vision or MINIMAX_VISION).longest_side("video", MediaOptions())
    if max(decoder.width, decoder.height) <= side and span[1] - span[0] <= SHORT_SECONDS:
        return False
    if reading.format.container == "gif":  # its dither would pass for a camera's noise
        return True
    return shows_a_screen(decoder, span, reading.work)


def add_transcript(chip: Attachment, reading: Reading) -> list[Attachment]:
    """The parts of a video that is converted already, and a transcript of its file."""
    with on_one_clock(reading) as steady:
        with opened(steady) as decoder:
            text = _timed_text(steady, decoder)
        text.transcribe(owner=chip.sha256)
        return text.after(chip.as_sent({}))


def _timed_text(reading: Reading, decoder: VideoDecoder) -> TimedText:
    """The sound may go on after the last picture, as in a podcast with one still."""
    longest = max(decoder.duration, (decoder.container.duration or 0) / av.time_base)
    return TimedText(reading, start_of(decoder.stream), reading.seconds(longest))


def is_only_sound(file: BinaryIO, demuxer: str) -> bool:
    """An M4A or an Ogg file begins just as a video does. A broken file is left to its reader."""
    try:
        with open_container(file, demuxer) as container:
            main_stream("", container)
    except (AttachmentError, av.FFmpegError, ValueError) as error:
        return isinstance(error, NoPicture)
    return False
