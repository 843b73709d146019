"""Widgets that paint rows and report clicks."""
