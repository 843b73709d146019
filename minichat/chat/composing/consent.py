"""Which files may be attached unasked, when a path stands in text that anyone may have written."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from minichat.attach.kinds import format_of
from minichat.attach.sources.mentions import mentions
from minichat.attach.sources.source import Source
from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.files.private import WORDING, Reason, why_private


class Private(Struct, frozen=True):
    source: Source
    reason: Reason


def sort_out(
    sources: Iterable[Source], cwd: Path, chosen: Collection[Source] = ()
) -> tuple[list[Source], list[Private]]:
    """Those that attach at once, and those that the user is asked about first."""
    plain = []
    private = []
    for source in sources:
        path = source.location
        reason = why_private(path, cwd) if isinstance(path, Path) else None
        if reason and source not in chosen:
            private.append(Private(source, reason))
        else:
            plain.append(source)
    return plain, private


def is_picture(source: Source) -> bool:
    """Whether it is an image or a video, by its content."""
    path = source.location
    try:
        if not (isinstance(path, Path) and path.is_file()):
            return False
        with path.open("rb") as file:
            found = format_of(file)
            if found.kind != "video":
                return found.is_image
            from minichat.attach.video.reader import is_only_sound

            return not is_only_sound(file, found.container)
    except OSError:
        return False


def named_in_arguments(
    arguments: Sequence[str], cwd: Path, warn: Callable[[str], object]
) -> list[Source]:
    """The @paths of a command line, where nobody can be asked."""

    def stays_text(word: str) -> None:
        warn(
            phrase(
                "@{word} attached nothing, and is sent as text. To send a file, attach it with -a.",
                word=word,
            )
        )

    sources = []
    for argument in map(str.strip, arguments):
        for mention in mentions(argument, cwd, stays_text):
            is_alone = (mention.start, mention.end) == (0, len(argument))
            word = argument[mention.start + 1 : mention.end]
            if not is_alone and word.isalnum() and (cwd / word).is_dir():
                stays_text(word)  # "thanks, @docs" most likely means people
                continue
            plain, private = sort_out(mention.sources, cwd)
            if private:
                raise UsageError(
                    "Nothing was sent: {name} is {private}. To send it, attach it with -a. "
                    "To send only its name, put it in `backticks`.",
                    name=private[0].source.name,
                    private=WORDING[private[0].reason],
                )
            for source in plain:
                is_url = isinstance(source.location, str)
                if not (is_alone or is_url or is_picture(source)):
                    raise UsageError(
                        "Nothing was sent: the prompt names {name} with an @. "
                        "To send that file, attach it with -a, and take the @ away. "
                        "To send only its name, put it in `backticks`.",
                        name=source.name,
                    )
            if is_alone:
                sources += plain
            else:  # in a sentence that anyone may have written, a URL must not reach a local host
                sources += [replace(each, public_only=True) for each in plain]
    return sources
