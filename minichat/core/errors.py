"""The exception tree. A message names the cause and the next step.

Show an error through `wording.problems.explain`, since some carry facts in place of a message.
"""

from minichat.core.language import Phrase, phrase
from minichat.core.problems import Problem


class MinichatError(Exception):
    """Anything that the user can be told about and act on.

    It takes a template and its facts, as `phrase` does, or a message that is made already.
    """

    def __init__(self, message: str, /, **facts: object) -> None:
        if facts:
            message = phrase(message, **facts)
        elif not isinstance(message, Phrase):
            message = phrase(message.replace("{", "{{").replace("}", "}}"))
        super().__init__(message)


class ProblemError(MinichatError):
    """A failure as a cause and its facts. One that ends a reply is stored with the turn."""

    def __init__(self, problem: Problem) -> None:
        Exception.__init__(self, problem)
        self.problem = problem


class UsageError(MinichatError):
    """A flag, setting or command that cannot be honoured. Nothing was sent."""


class AttachmentError(UsageError):
    """A file that cannot be attached."""


class StoreError(MinichatError):
    """The history cannot be read or written."""
