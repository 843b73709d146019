"""A video as timed stills, with clips for the stretches in which it moves."""

import io
import math
from itertools import pairwise

from msgspec.structs import replace
from PIL import Image

from minichat.attach.phrases import only_between
from minichat.attach.preview import preview
from minichat.attach.reading import Reading
from minichat.attach.room import Room
from minichat.attach.video.clip import keep_parts, read_clip
from minichat.attach.video.decode import VideoDecoder, opened
from minichat.attach.video.encode import Encoder, strip_numbers
from minichat.attach.video.plan import Plan, plan_video
from minichat.attach.video.sampling import sampled
from minichat.attach.video.stills import guide
from minichat.attach.video.stills.choice import StillChoice, encoded, still_of
from minichat.attach.video.stills.tracker import SAMPLES_PER_SECOND
from minichat.attach.video.stills.watch import Watcher, samples_of
from minichat.config.vision import MINIMAX_VISION
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase, plural
from minichat.core.moments import Span, time_of
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment

SHORT_SECONDS = 120  # up to this length, a small clip goes beside the stills

_SMALL_CLIP_SIDE = 308
_SMALL_CLIP_SAMPLES = 70  # a shorter recording has more of them each second
_STILLS_SHARE = 0.6  # of the tokens, where clips need some too
_MOST_FRAMES = 60  # of a camera, for a model that takes no video
_FRAME_SECONDS = 2  # between those, at least
_PREVIEW_SIDE = 96


def read_stills(reading: Reading, span: Span) -> list[Attachment]:
    target = reading.target
    takes_clips = target.takes_video and target.video != "stills" and reading.room.videos > 0
    room = _half_of(reading.room)
    choice = StillChoice(room)
    with opened(reading) as decoder:
        size = decoder.width, decoder.height
        small_plan = _plan_small_clip(reading, size, span) if takes_clips else None
        watcher = Watcher(lambda shot: choice.add(still_of(shot, decoder, target)))
        tiles, small_samples = _watch(reading, decoder, span, watcher, small_plan)
        stretches = watcher.stretches(span)
        if not choice.kept and not choice.dropped:  # there was no screen after all
            stretches = [span]
        if stretches and not takes_clips:
            _add_frames(reading, decoder, stretches, choice)
        has_sound = bool(decoder.container.streams.audio)
        is_whole = span == (0, decoder.duration)

    clips: list[Attachment] = []
    if stretches and takes_clips:
        choice.fit(room.copy(tokens=int(room.tokens * _STILLS_SHARE)))
        room.tokens -= choice.tokens
        clips = _clips(reading, size, _joined(stretches, room.videos), room)
    elif small_plan:
        clips = _small_clip(reading, small_plan, small_samples)
        choice.fit(room.copy(tokens=room.tokens - sum(map(reading.room.tokens_of, clips))))
    if not (choice.kept or clips):
        raise AttachmentError(
            "This chat has no room for a picture of {name}. "
            "Leave an earlier file out (/context, or --leave-out), or start a new chat.",
            name=reading.name,
        )

    stills = [reading.keep(still.part, io.BytesIO(still.data)) for still in choice.kept]
    changes = [] if is_whole else [only_between(*span)]
    if choice.dropped:
        changes.append(
            plural(
                "{count:,} still left out (no room)",
                "{count:,} stills left out (no room)",
                len(choice.dropped),
            )
        )
    if stretches and not target.takes_video:
        changes.append(phrase("no clip, since the model isn't known to take video"))
    changes += [change for clip in clips for change in clip.worded_changes]
    text = guide.write(
        span, size, returns=watcher.returns, dropped=choice.dropped, has_sound=has_sound
    )
    head = replace(
        reading.keep_text(text.encode(), tuple(changes)),
        is_recording=True,
        options=target.options,
        span=span,
        duration=round(span[1] - span[0], 3),
        width=size[0],
        height=size[1],
        sound="unheard" if has_sound else None,
        incomplete=bool(choice.dropped),
        preview=preview(tiles),
    )
    pictures = [*stills, *(replace(clip, preview=None).with_changes() for clip in clips)]
    return [head, *sorted(pictures, key=time_of)]


def _half_of(room: Room) -> Room:
    """So that a second recording fits too. The tokens are halved already."""
    return room.copy(
        tokens=room.tokens - guide.TOKENS,
        images=math.ceil(room.images / 2),
        videos=math.ceil(room.videos / 2),
        bytes=room.bytes * 2 // 3,
    )


def _watch(
    reading: Reading, decoder: VideoDecoder, span: Span, watcher: Watcher, small_plan: Plan | None
) -> tuple[list[Image.Image], list[Image.Image]]:
    """The one pass. It also gives the pictures of the preview, and those of the small clip."""
    tile_numbers = strip_numbers(math.floor((span[1] - span[0]) * SAMPLES_PER_SECOND) or 1)
    scale = min(_PREVIEW_SIDE / max(decoder.width, decoder.height), 1)
    tile_size = math.ceil(decoder.width * scale), math.ceil(decoder.height * scale)
    tiles, small_samples = [], []
    label = phrase("Converting {name}", name=reading.name)
    with samples_of(decoder, span) as samples:
        for number, sample in enumerate(samples):
            reading.work.report(label, (sample.time - span[0]) / (span[1] - span[0]))
            watcher.see(sample)
            if number in tile_numbers:
                tiles.append(decoder.picture(sample.frame, *tile_size))
            if small_plan and number % round(SAMPLES_PER_SECOND / small_plan.fps) == 0:
                small_samples.append(decoder.picture(sample.frame, *small_plan.size))
    watcher.finish()
    return tiles, small_samples


def _plan_small_clip(reading: Reading, size: tuple[int, int], span: Span) -> Plan | None:
    seconds = span[1] - span[0]
    if seconds > SHORT_SECONDS:
        return None
    fps = next((fps for fps in (4, 2) if fps * seconds <= _SMALL_CLIP_SAMPLES), 1)
    options = MediaOptions(fps=None if fps == 1 else fps, max_side=_SMALL_CLIP_SIDE)
    return plan_video(reading.name, size, span, replace(reading.target, options=options), Room())


def _small_clip(reading: Reading, plan: Plan, samples: list[Image.Image]) -> list[Attachment]:
    contents = list(Encoder(plan, reading.room.bytes).parts(samples))
    reading = reading.with_target(options=plan.options)
    [clip] = keep_parts(reading, plan, contents, with_spans=plan.spans[0][0] > 0)
    if reading.room.tokens_of(clip) > reading.room.tokens // 3:
        return []  # the stills matter more
    return [clip.with_note("A small copy, to show the motion. Read text from the stills")]


def _joined(stretches: list[Span], most: int) -> list[Span]:
    """With the shortest gaps closed, until there are no more than this many."""
    gaps = sorted(pairwise(stretches), key=lambda pair: pair[0][1] - pair[1][0])[: most - 1]
    starts = [stretches[0][0], *sorted(after[0] for _, after in gaps)]
    ends = [*sorted(before[1] for before, _ in gaps), stretches[-1][1]]
    return list(zip(starts, ends, strict=True))


def _clips(
    reading: Reading, size: tuple[int, int], stretches: list[Span], room: Room
) -> list[Attachment]:
    """Each stretch has its share of the room, by its length."""
    total = sum(end - start for start, end in stretches)
    clips = []
    for start, end in stretches:
        share = (end - start) / total
        own = reading.room.copy(tokens=int(room.tokens * share), bytes=int(room.bytes * share))
        plan = plan_video(reading.name, size, (start, end), reading.target, own)
        first, *more = read_clip(replace(reading, room=own), plan, is_whole=False)
        lowered = [change for change in first.worded_changes if " lowered " in change]
        clips += [replace(first, sound=None).with_changes(*lowered), *more]
    return clips


def _add_frames(
    reading: Reading, decoder: VideoDecoder, stretches: list[Span], choice: StillChoice
) -> None:
    """Evenly spaced, and at the size at which they would have been in a clip."""
    room, options = _half_of(reading.room), reading.target.options
    vision = reading.target.vision or MINIMAX_VISION
    size = vision.seen_size("video", (decoder.width, decoder.height), options)
    each = room.tokens_of(Attachment("image", "", width=size[0], height=size[1], at=0))
    fitting = min((room.tokens - choice.tokens) // each, room.images - len(choice.kept))
    total = sum(end - start for start, end in stretches)
    count = max(min(fitting, _MOST_FRAMES, max(math.ceil(total / _FRAME_SECONDS), 4)), 1)
    fps = count / total
    label = phrase("Converting {name}", name=reading.name)
    for start, end in stretches:
        for number, frame in enumerate(sampled(decoder, start, end, fps)):
            reading.work.report(label, None)
            time = max(start + number / fps, decoder.time_of_frame(frame) or 0)
            part = Attachment("image", reading.name, options=replace(options, fps=None), at=time)
            picture = decoder.picture(frame, *size, true_colours=True)
            choice.add(encoded(part, picture, worth=max(size) / 8))
