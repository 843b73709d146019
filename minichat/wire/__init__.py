"""The only place that speaks to models."""

import sys

# With click installed, httpx imports its own command line, and Rich and Pygments with it.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
