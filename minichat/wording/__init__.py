"""Causes and facts, put into words for the chat or for a shell."""
