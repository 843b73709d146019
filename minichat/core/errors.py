"""The exception tree. A message names the cause and the next step, and is shown as it is."""


class MinichatError(Exception):
    """Anything that the user can be told about and act on."""


class UsageError(MinichatError):
    """A flag, setting or command that cannot be honoured. Nothing was sent."""


class AttachmentError(UsageError):
    """A file that cannot be attached."""


class StoreError(MinichatError):
    """The history cannot be read or written."""
