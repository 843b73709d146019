"""The Textual interface."""

from minichat.ui.patches.imports import skip_command_palette

skip_command_palette()
