"""Chats from minichat's, ChatGPT's and Claude's exports, and from API histories."""
