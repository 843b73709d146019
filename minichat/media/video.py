"""Videos: sent as they are when the API takes them, else repacked, else encoded anew."""

import io
from contextlib import suppress
from typing import BinaryIO

import av
from msgspec.structs import replace

from minichat.core.errors import AttachmentError
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment
from minichat.core.text import short_size
from minichat.media.describe import clock
from minichat.media.footage import Footage, broken, open_container, open_footage
from minichat.media.formats import EXTENSION_OF_TYPE, Format
from minichat.media.reading import Reading
from minichat.media.source import Clip
from minichat.media.transcode import encode, remux
from minichat.media.work import Work

# Codecs that any server decodes, and a container of the API's that can hold them.
_TYPE_FOR_CODEC = {
    "h264": "video/mp4",
    "hevc": "video/mp4",
    "vp8": "video/x-matroska",
    "vp9": "video/x-matroska",
}


def read_video(reading: Reading) -> list[Attachment]:
    target = reading.target
    part, content = _fit(
        reading.name,
        reading.file,
        reading.format,
        reading.clip,
        target.options,
        target.video_bytes,
        reading.work,
    )
    return [reading.keep(replace(part, options=target.options), content)]


def _fit(
    name: str,
    file: BinaryIO,
    found: Format,
    clip: Clip | None,
    options: MediaOptions,
    limit: int,
    work: Work,
) -> tuple[Attachment, BinaryIO]:
    size = file.seek(0, io.SEEK_END)
    try:
        with open_footage(name, file, found.reader, work) as footage:
            start, end = _range(footage, clip)
            silenced = ("no audio",) if footage.container.streams.audio else ()
            copy_type = found.media_type or _TYPE_FOR_CODEC.get(footage.stream.codec_context.name)
            can_copy = size <= limit and (start, end) == (0, footage.duration)
            located = footage.has_location or (can_copy and footage.has_location_track())
            notes = ("location removed",) if located else ()
            if can_copy and found.media_type and not notes:
                return _attachment(footage, found.media_type, ()), file

        if can_copy and copy_type:
            # Odd timestamps or an odd sound track can't be copied, but can be encoded.
            with suppress(av.FFmpegError, ValueError):
                with open_container(file, found.reader) as container:
                    copy = remux(name, container, copy_type, bool(found.media_type), work)
                if copy.seek(0, io.SEEK_END) <= limit:
                    repacked = (f"repacked as {EXTENSION_OF_TYPE[copy_type].upper()}", *silenced)
                    changes = notes if found.media_type else (*repacked, *notes)
                    return _read_back(name, copy, copy_type, changes, work)

        with open_footage(name, file, found.reader, work) as footage:
            result, (width, height), fps = encode(footage, start, end, options, limit, work)
            steps = [f"{clock(start)}–{clock(end)} only"] if end - start < footage.duration else []
            if size > limit and not steps:
                steps.append(f"shrunk from {short_size(size)}")
            steps.append(f"re-encoded at {fps:g} fps")
            if max(width, height) < max(footage.width, footage.height) - 1:
                steps.append(f"scaled from {footage.width}×{footage.height}")
        return _read_back(name, result, "video/mp4", (*steps, *silenced, *notes), work)
    except (av.FFmpegError, OSError, ValueError) as error:  # a bad offset fails in file.seek
        raise broken(name) from error


def _range(footage: Footage, clip: Clip | None) -> tuple[float, float]:
    start, end = clip or (0, None)
    if end is not None and end <= start:
        raise AttachmentError(
            f"The range of {footage.name} must end after it starts. Write it as #1:10-1:40."
        )
    if start >= footage.duration:
        raise AttachmentError(
            f"{footage.name} ends at {clock(footage.duration)}, before {clock(start)}. "
            "Choose an earlier range."
        )
    return start, min(end or footage.duration, footage.duration)


def _read_back(
    name: str, content: BinaryIO, media_type: str, changes: tuple[str, ...], work: Work
) -> tuple[Attachment, BinaryIO]:
    """Describe what will be sent, which also proves that it plays."""
    demuxer = {"video/x-matroska": "matroska", "video/avi": "avi"}.get(media_type, "mov")
    with open_footage(name, content, demuxer, work) as footage:
        return _attachment(footage, media_type, changes), content


def _attachment(footage: Footage, media_type: str, changes: tuple[str, ...]) -> Attachment:
    return Attachment(
        "video",
        footage.name,
        media_type,
        width=footage.width,
        height=footage.height,
        duration=round(footage.duration, 3),
        changes=changes,
        preview=footage.strip(),
    )
