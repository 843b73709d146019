"""A video as a clip: as it is where it passes and is small, or else as the model will see it."""

import io
from contextlib import suppress
from typing import BinaryIO

import av
from msgspec.structs import replace

from minichat.attach.containers import open_container
from minichat.attach.media_types import EXTENSION_OF_TYPE
from minichat.attach.phrases import LOCATION_REMOVED, METADATA_REMOVED, only_between, scaled_from
from minichat.attach.reading import Reading
from minichat.attach.video import remux
from minichat.attach.video.decode import (
    VideoDecoder,
    open_video,
    opened,
)
from minichat.attach.video.encode import Encoder, samples_for
from minichat.attach.video.plan import Plan, within_bytes
from minichat.config.vision import DEFAULT_FPS
from minichat.core.language import phrase
from minichat.core.moments import Span
from minichat.core.parts import Attachment, Sound
from minichat.core.text import short_size

REDUCE_ABOVE = 8_000_000
# Codecs that any server decodes, and a container of the API's that can hold them.
_TYPE_FOR_CODEC = {
    "h264": "video/mp4",
    "hevc": "video/mp4",
    "vp8": "video/x-matroska",
    "vp9": "video/x-matroska",
}
_DEMUXERS = {"video/x-matroska": "matroska", "video/avi": "avi"}


def read_clip(reading: Reading, plan: Plan, *, is_whole: bool) -> list[Attachment]:
    target, size = reading.target, reading.size
    largest_copy = target.video_bytes
    if target.vision and not target.original:
        largest_copy = min(largest_copy, REDUCE_ABOVE)
    if is_whole and size <= largest_copy:
        # Odd timestamps or an odd sound track can't be copied, but can be encoded.
        with (
            opened(reading) as decoder,
            suppress(av.FFmpegError, ValueError),
            reading.blobs.scratch() as scratch,
        ):
            copy = _copied(reading, decoder, plan, scratch)
            if copy:
                return [copy]
    return _encoded(reading, plan, size)


def keep_parts(
    reading: Reading, plan: Plan, contents: list[io.BytesIO], *, with_spans: bool
) -> list[Attachment]:
    """Store what an `Encoder` wrote."""
    parts = []
    for (start, end), content in zip(plan.spans, contents, strict=True):
        frames = plan.frames((start, end))
        part = Attachment(
            "video",
            reading.name,
            "video/mp4",
            width=plan.canvas[0],
            height=plan.canvas[1],
            duration=round(frames / plan.rate, 3),
            frames=frames,
            span=(round(start, 3), round(end, 3)) if with_spans else None,
        )
        if _is_held(plan, (start, end)):
            part = part.with_note(f"It lasts {end - start:.1f} s; then its last picture is held")
        parts.append(reading.keep(_with_options(part, reading, plan), content))
    return parts


def _measure(file: BinaryIO, media_type: str, reading: Reading) -> Attachment:
    """The facts of a video that is ready to send. Reading them also proves that it plays."""
    demuxer = _DEMUXERS.get(media_type, "mov")
    with open_video(reading.name, file, demuxer, reading.work) as decoder:
        return Attachment(
            "video",
            reading.name,
            media_type,
            width=decoder.width,
            height=decoder.height,
            duration=round(decoder.duration, 3),
            frames=decoder.count_frames(),
            preview=decoder.strip(),
        )


def _copied(
    reading: Reading, decoder: VideoDecoder, plan: Plan, scratch: BinaryIO
) -> Attachment | None:
    """The file's own frames, if the server takes them."""
    name, file, target = reading.name, reading.file, reading.target
    own_type, demuxer = reading.format.media_type, reading.format.container
    media_type = own_type or _TYPE_FOR_CODEC.get(decoder.stream.codec_context.name)
    # The frames that play may need those that were trimmed away, so a copy would hold both.
    if not media_type or decoder.is_trimmed:
        return None
    with_sound = bool(own_type) and (target.original or not target.vision or target.vision.hears)
    form = EXTENSION_OF_TYPE[media_type].upper()
    changes: list[str] = [] if own_type else [phrase("repacked as {form}", form=form)]
    sound = _sound(reading, decoder, kept=with_sound)
    with open_container(file, demuxer) as container:
        has_metadata = remux.has_metadata(name, container, file, reading.work)
    if has_metadata:
        changes.append(_location(decoder) or METADATA_REMOVED)
    content = file
    drops_sound = decoder.container.streams.audio and not with_sound
    if has_metadata or not own_type or drops_sound or decoder.starts_late:
        with open_container(file, demuxer) as container:
            remux.remux(name, container, scratch, media_type, with_sound, reading.work)
        content = scratch
    part = _measure(content, media_type, reading)
    size = part.width, part.height
    if content.seek(0, io.SEEK_END) > target.video_bytes or (
        target.vision and target.vision.video_fault(size, part.duration, part.frames, plan.options)
    ):
        return None
    part = replace(part, sound=sound).with_changes(*_lowered(reading, plan), *changes)
    return reading.keep(_with_options(part, reading, plan), content)


def _encoded(reading: Reading, plan: Plan, size: int) -> list[Attachment]:
    target = reading.target
    limit = target.video_bytes
    if target.vision:
        limit = min(limit, reading.room.bytes)
    allowed = limit
    while True:
        plan = within_bytes(reading.name, plan, allowed, target.vision)
        with opened(reading) as decoder:
            encoder = Encoder(plan, allowed)
            contents = list(encoder.parts(samples_for(plan, decoder, reading.work)))
            changes = _changes(reading, decoder, plan, size)
            sound = _sound(reading, decoder, kept=False)
            in_pieces = plan.spans != ((0, decoder.duration),)
        written = sum(content.seek(0, io.SEEK_END) for content in contents)
        if written <= limit:
            break
        allowed = int(allowed * 0.85 * limit / written)
    parts = keep_parts(reading, plan, contents, with_spans=in_pieces)
    first = replace(parts[0], sound=sound, preview=encoder.strip).with_changes(*changes)
    return [first, *parts[1:]]


def _with_options(part: Attachment, reading: Reading, plan: Plan) -> Attachment:
    asked = reading.target.options
    return replace(part, options=plan.options, asked=None if asked == plan.options else asked)


def _changes(reading: Reading, decoder: VideoDecoder, plan: Plan, size: int) -> tuple[str, ...]:
    start, end = plan.spans[0][0], plan.spans[-1][1]
    if end - start < decoder.duration:
        changes = [only_between(start, end)]
    elif size > min(REDUCE_ABOVE, reading.target.video_bytes):
        changes = [phrase("reduced from {size}", size=short_size(size))]
    else:
        changes = [phrase("re-encoded")]
    if max(plan.size) < max(decoder.width, decoder.height) - 1:
        changes.append(scaled_from(decoder.width, decoder.height))
    if decoder.is_trimmed:
        changes.append(phrase("trimmed parts removed"))
    if decoder.is_hdr:
        changes.append(phrase("converted from HDR"))
    changes += _lowered(reading, plan)
    if plan.canvas != plan.size:
        changes.append(phrase("padded"))
    if _is_held(plan, plan.spans[0]):
        changes.append(phrase("last picture held"))
    if len(plan.spans) > 1:
        changes.append(phrase("split into {count} parts", count=len(plan.spans)))
    return (*changes, _location(decoder))


def _lowered(reading: Reading, plan: Plan) -> list[str]:
    asked = reading.target.options
    changes: list[str] = []
    if plan.fps != (asked.fps or DEFAULT_FPS):
        changes.append(
            phrase("fps lowered from {fps:g} to fit the context", fps=asked.fps or DEFAULT_FPS)
        )
    if plan.smaller:
        changes.append(phrase("longest side lowered to {side} to fit", side=max(plan.size)))
    return changes


def _is_held(plan: Plan, span: Span) -> bool:
    return span[1] - span[0] < max(1, 1 / plan.fps) - 0.05


def _sound(reading: Reading, decoder: VideoDecoder, *, kept: bool) -> Sound | None:
    vision = reading.target.vision
    if not decoder.container.streams.audio:
        return None
    return "sent" if kept and (not vision or vision.hears) else "unheard"


def _location(decoder: VideoDecoder) -> str:
    return LOCATION_REMOVED if remux.has_location(decoder.container) else ""
