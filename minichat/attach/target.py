"""The model that a file is made ready for, and how the user wants it sent."""

import math
from typing import Protocol

from msgspec import Struct

from minichat.config.vision import Vision
from minichat.core.params import MediaOptions, VideoMode
from minichat.store.transcripts import Transcripts

IMAGE_LIMIT = 10_000_000
INLINE_VIDEO_LIMIT = 47_000_000  # as base64, just under the limit of a whole request
UPLOAD_VIDEO_LIMIT = 100_000_000
# That is 9.6 MB of sound. MiniMax takes 500 s and 50 MB, and OpenAI 25 MB.
SPEECH_PIECE_SECONDS = 300


class SpeechService(Protocol):
    def transcribe(self, name: str, wav: bytes) -> str:
        """Returns SRT. The name of the file is for messages."""


class Transcriber(Struct, frozen=True):
    name: str  # of the server and its model
    kept: Transcripts
    service: SpeechService | None  # None in a dry run, which uses only what is kept
    piece_seconds: int  # the most that is sent at once


class Target(Struct, frozen=True):
    vision: Vision | None = (
        None  # None for an unknown model, whose files change as little as can be
    )
    options: MediaOptions = MediaOptions()
    original: bool = False  # reduce nothing that the server would take as it is
    image_bytes: int = IMAGE_LIMIT  # the most that the server takes of one image
    video_bytes: int = INLINE_VIDEO_LIMIT  # and of one video, all its parts together
    transcriber: Transcriber | None = None
    speech: bool = False  # transcribe the sound of videos too, not only audio files
    video: VideoMode = "clip"
    takes_video: bool = True
    scales_images: bool = True  # the server does, to `max_side`
    with_hidden: bool = False  # also send what a document's author hid
    encoding: str = ""  # of text, in place of the guess

    @property
    def image_side(self) -> float:
        """The longest side that an image may have when it is sent."""
        side = self.options.max_side
        if self.scales_images or not side:
            return math.inf
        return self.vision.longest_side("image", self.options) if self.vision else side

    @property
    def wants_clip(self) -> bool:
        """A rate of frames, and the file as it is, make sense only for a clip."""
        implied = self.video == "auto" and bool(self.original or self.options.fps)
        return self.video == "clip" or implied
