"""The video of a page such as YouTube's, through the user's own yt-dlp.

Sites change often, and only a current yt-dlp keeps up, so minichat ships none.
"""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.text import one_line
from minichat.core.work import Work
from minichat.system.programs import find_program
from minichat.system.temporary import private_folder

HEAD_BYTES = 2_000_000  # YouTube's tags come after much script

_LITTLE_TEXT = 1000  # bytes; a page with a player and less than this is there for its video
_META = re.compile(rb"<meta\s[^>]{1,2000}>", re.IGNORECASE)
_SAYS_VIDEO = re.compile(rb"""["'](?:og:video|twitter:player)\b""")
_PERCENT = re.compile(r"\[download\] +([\d.]+)%")
# The user's own settings might convert, rename or play the file.
_ALWAYS = ["--ignore-config", "--no-playlist", "--playlist-items", "1", "--no-cache-dir"]
_ALWAYS += ["--socket-timeout", "20", "--color", "never"]


class _Video(Struct):
    title: str | None = None
    language: str | None = None
    is_live: bool | None = None
    subtitles: dict[str, object] | None = None
    automatic_captions: dict[str, object] | None = None


def is_video_page(html: bytes, text_size: int) -> bool:
    """An article with a video in it is not one."""
    tags = _META.findall(html)
    kind = b"".join(tag for tag in tags if b"og:type" in tag)
    if b"video" in kind:
        return True
    if b"article" not in kind and any(map(_SAYS_VIDEO.search, tags)):
        return True
    return text_size < _LITTLE_TEXT and b"<video" in html.lower()


@contextmanager
def fetched(name: str, url: str, work: Work, *, with_sound: bool) -> Iterator[tuple[Path, str]]:
    """The video, with its captions beside it, and its title. An error's message is its cause."""
    program = find_program("yt-dlp")
    if not program:
        raise AttachmentError("install yt-dlp to send it")
    label = phrase("Fetching the video of {name}", name=name)
    work.report(label, None)
    with private_folder() as folder:
        # Without ffmpeg, sound comes only in a file that has both, and those are seldom sharp.
        formats = "bv*+ba/b" if with_sound and find_program("ffmpeg") else "b/bv*"
        command = [program, *_ALWAYS, "-f", formats if with_sound else "bv*/b"]
        command += ["-S", "res:1080,vcodec:h264"]
        lines = list(_run([*command, "--dump-json", "--", url], folder))
        description = next((line for line in lines if line.startswith("{")), "{}")
        video = msgspec.json.decode(description, type=_Video)
        if video.is_live:
            raise AttachmentError("it is still live")
        (folder / "description.json").write_text(description, encoding="utf-8")
        command += ["--load-info-json", "description.json", "-o", "video.%(ext)s", "--newline"]
        command += ["--max-filesize", "2G", "--ignore-errors", *_caption_options(video)]
        for line in _run(command, folder):
            if percent := _PERCENT.match(line):
                work.report(label, float(percent[1]) / 100)
        # Captions and unfinished files have a second dot in their names.
        files = [path for path in folder.glob("video.*") if len(path.suffixes) == 1]
        if not files:
            raise AttachmentError("yt-dlp saved nothing, as for a video over 2 GB")
        yield files[0], one_line(video.title or "")


def _caption_options(video: _Video) -> list[str]:
    """Only those in its own language. Sites ration the translated ones."""
    own = (video.language or "").partition("-")[0]
    written = [name for name in video.subtitles or () if name != "live_chat"]
    in_own = [name for name in written if name.partition("-")[0] == own]
    heard = [name for name in video.automatic_captions or () if name.endswith("-orig")]
    if in_own or (written and not heard):
        flag, language = "--write-subs", (in_own or written)[0]
    elif heard:
        flag, language = "--write-auto-subs", heard[0]
    else:
        return []
    return [flag, "--sub-langs", re.escape(language), "--sub-format", "vtt/srt/ass"]


def _run(command: list[str], folder: Path) -> Iterator[str]:
    """Its lines as they come. It ends with the worker, whose process group and pipe it shares."""
    last_error = ""
    with subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        assert process.stdout
        for line in process.stdout:
            if line.startswith("ERROR:"):
                last_error = line.removeprefix("ERROR:")
            yield line
    if process.returncode:
        # Its words may hold the address, whose login and query must not reach the model.
        said = one_line(re.sub(r"\S*[/?@]\S*", "…", last_error), 150)
        raise AttachmentError("yt-dlp failed, and may need updating: {said}", said=said)
