"""The words for how far an answer has come, or how it ended."""

from minichat.core.language import phrase

STATES = {
    "waiting": phrase("waiting"),
    "thinking": phrase("thinking"),
    "streaming": phrase("writing"),
    "complete": phrase("complete"),
    "interrupted": phrase("interrupted"),
    "truncated": phrase("truncated"),
    "filtered": phrase("filtered"),
    "failed": phrase("failed"),
}
