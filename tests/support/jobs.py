"""Jobs for worker processes, which must be able to import them."""

import os
import re
from pathlib import Path


def spin(pid_file, conversion):
    """It leaves a scratch file open, and then holds the GIL for good."""
    conversion.work.require_worker()
    with conversion.blobs.scratch():
        Path(pid_file).write_text(str(os.getpid()))
        re.match(r"(a+)+$", "a" * 99 + "!")


def crash(conversion):
    conversion.work.require_worker()
    conversion.work.report("Reading bad.pdf")
    os._exit(3)


def fail(conversion):
    conversion.work.require_worker()
    conversion.work.report("Reading bad.pdf")
    raise KeyError("a fault in a library")
