"""Conversations put straight into a database."""

from minichat.core.conversation import Conversation
from minichat.core.parts import Reasoning, Text
from minichat.core.turns import Turn
from minichat.store import conversations


def keep(database, prompt, answer="Yes.", reasoning="Hmm.", files=(), **fields):
    conversation = Conversation(**fields)
    asked = Turn("user", (*files, Text(prompt)))
    for turn in (asked, Turn("assistant", (Reasoning(reasoning), Text(answer)), asked.id)):
        conversation.add(turn)
        conversation.tip = turn.id
    conversations.save(database, conversation, conversation.turns)
    return conversation
