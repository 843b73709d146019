"""One open chat: `view` takes keys and clicks, `panes` lays out, and `presenter` fills."""
