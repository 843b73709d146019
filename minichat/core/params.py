"""What the user chooses for a request."""

from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

Protocol = Literal["chat", "responses", "messages"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
Detail = Literal["low", "default", "high"]
VideoMode = Literal["auto", "clip", "stills"]

PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)
EFFORTS: tuple[Effort, ...] = get_args(Effort)
DETAILS: tuple[Detail, ...] = get_args(Detail)
VIDEO_MODES: tuple[VideoMode, ...] = get_args(VideoMode)


class MediaOptions(Struct, frozen=True, omit_defaults=True):
    """How closely the model looks. None leaves the choice to the server."""

    detail: Detail | None = None
    fps: float | None = None
    max_side: int | None = None


class Params(Struct, frozen=True, omit_defaults=True):
    """None and "" mean not chosen: the provider and model table fills those in."""

    provider: str = ""
    base_url: str = ""
    endpoint: str = ""
    model: str = ""
    protocol: Protocol | None = None
    effort: Effort | None = None
    thinking: bool | None = None
    system: str = ""
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    stream: bool = True
    tools: bool = False
    detail: Detail | None = None
    fps: float | None = None
    max_side: int | None = None
    original: bool = False
    speech: bool = False
    web: bool = False
    video: VideoMode = "auto"
    with_hidden: bool = False
    encoding: str = ""  # of attached and piped text, in place of the guess
    preset: "Preset | None" = None  # the one in use. It is no parameter itself

    def without_host(self) -> "Params":
        """As turns and exports keep them: the host belongs to the user's own conversation.

        So does the preset, which remembers hosts.
        """
        return replace(self, base_url="", endpoint="", preset=None)

    @property
    def media(self) -> MediaOptions:
        return MediaOptions(self.detail, self.fps, self.max_side)


class Preset(Struct, frozen=True):
    """A preset or a project in use, with the parameters just before and after it was applied."""

    name: str
    before: Params
    after: Params


PARAM_NAMES = tuple(name for name in Params.__struct_fields__ if name != "preset")
