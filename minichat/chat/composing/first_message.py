"""What the command line puts into the first chat."""

from typing import TYPE_CHECKING, NamedTuple

from minichat.core.draft import Draft

if TYPE_CHECKING:
    from minichat.attach.sources.source import Source


class FirstMessage(NamedTuple):
    draft: Draft = Draft()  # with no mentions: its @paths have been judged, and are in `sources`
    sources: "tuple[Source, ...]" = ()
    sends: bool = False
    notes: tuple[str, ...] = ()
