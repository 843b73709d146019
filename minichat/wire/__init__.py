"""The only place that speaks to models."""

import sys

# With click installed, httpx imports its own command line, and Rich and Pygments with it: a fifth
# of a short `ask`. That is skipped only in our own program, never in one that imports this package.
if "minichat.cli.main" in sys.modules:
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
