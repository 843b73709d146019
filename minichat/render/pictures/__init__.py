"""Pictures in a terminal: kitty's protocol, Sixel and half blocks."""
