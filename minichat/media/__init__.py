"""Paths to attachments that fit the API."""
