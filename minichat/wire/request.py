"""A branch, encoded for a route."""

from collections.abc import Sequence

from minichat.config.route import Route
from minichat.core.params import Protocol
from minichat.core.turns import Recipe, Turn
from minichat.store.blobs import Blobs
from minichat.wire import chat, messages, responses
from minichat.wire.body import Body
from minichat.wire.codec import Codec
from minichat.wire.loose import without
from minichat.wire.replay import Replay

CODECS: dict[Protocol, Codec] = {
    "chat": chat.CODEC,
    "responses": responses.CODEC,
    "messages": messages.CODEC,
}
_OUTPUT_FIELDS = ("stream", "max_tokens", "max_output_tokens", "temperature", "top_p")


class Request:
    def __init__(self, branch: Sequence[Turn], route: Route, recipe: Recipe, blobs: Blobs) -> None:
        self.route = route
        self.recipe = recipe
        self.codec = CODECS[route.protocol]
        self._blobs = blobs
        self._replay = Replay(branch, route, recipe, blobs)
        self.notes = +self._replay.notes  # a Counter's plus drops the counts of zero
        self.warnings = list(dict.fromkeys(self._replay.warnings))
        fields = self.codec.encode(self._replay.messages, route, recipe) | route.provider.body
        removed = (name for name, value in route.provider.body.items() if value == {})
        self._fields = without(fields, *removed)
        self.body = Body(self._fields, self._replay.inlined, blobs)

    def for_counting(self) -> Body:
        return Body(without(self._fields, *_OUTPUT_FIELDS), self._replay.inlined, self._blobs)
