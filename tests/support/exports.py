"""Exports as ChatGPT and Claude write them."""

import json
import zipfile
from datetime import UTC, datetime

START = 1_700_000_000


def node(role, *parts, content=None, recipient="all", **metadata):
    return {
        "author": {"role": role, "name": None},
        "recipient": recipient,
        "content": content or {"content_type": "text", "parts": list(parts)},
        "metadata": metadata,
    }


def chatgpt(key, *rows, **fields):
    """Each row is an id, its parent's id and a message. The root is called `root`."""
    mapping = {"root": {"id": "root", "parent": None, "children": [], "message": None}}
    for n, (name, parent, message) in enumerate(rows, 1):
        message = message | {"id": name, "create_time": START + n}
        mapping[name] = {"id": name, "parent": parent, "children": [], "message": message}
    return {
        "conversation_id": key,
        "title": f"Chat {key}",
        "create_time": START,
        "update_time": START + len(rows),
        "current_node": rows[-1][0] if rows else "root",
        "mapping": mapping,
    } | fields


def short_chatgpt(key, **fields):
    rows = ("q", "root", node("user", f"Question {key}")), ("a", "q", node("assistant", "Answer"))
    return chatgpt(key, *rows, **fields)


def iso(seconds):
    return datetime.fromtimestamp(START + seconds, UTC).isoformat().replace("+00:00", "Z")


def said(uuid, sender, text, at, **fields):
    content = [{"type": "text", "text": text}]
    return {"uuid": uuid, "sender": sender, "text": text, "content": content} | {
        "created_at": iso(at),
        **fields,
    }


def claude(key, *messages, **fields):
    dates = {"created_at": iso(0), "updated_at": iso(len(messages))}
    return {"uuid": key, "name": f"Chat {key}", "chat_messages": list(messages)} | dates | fields


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return path
