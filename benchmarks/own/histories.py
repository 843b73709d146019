"""The two big histories, written with minichat's own store."""

import time
from contextlib import closing
from functools import cache
from pathlib import Path
from random import Random

from msgspec.structs import replace

from benchmarks.own.server import Stage
from benchmarks.own.trial import Trial
from benchmarks.own.vocabulary import RARE, Vocabulary
from benchmarks.rig.corpus import markdown
from minichat.core.conversation import Conversation
from minichat.core.parts import Reasoning, Text
from minichat.core.turns import Turn, Usage, new_id
from minichat.store import conversations, history
from minichat.store.database import Database

FIRST, LAST = "FIRSTANSWER", "LASTANSWER"  # how the long conversation's answers start and end
EXCHANGES, PROMPT_TOKENS, REASONING_TOKENS, ANSWER_TOKENS = 500, 50, 950, 1_000
EXCHANGE_TOKENS = PROMPT_TOKENS + REASONING_TOKENS + ANSWER_TOKENS
LONG_CHARACTERS = EXCHANGES * EXCHANGE_TOKENS * 4
CONVERSATIONS, EXCHANGES_EACH = 10_000, 10
NEWEST = "Most up-to-date"


def long_conversation(trial: Trial, exchanges: int = EXCHANGES, folder: str = "long") -> str:
    """By default 1M tokens in 1,000 turns, in a home that the trial then uses. Returns the id."""
    home = trial.use_home(folder)
    # A real turn is the pattern, so origins and signatures are the protocol's own.
    script = trial.script(Stage("Hmm.", reasoning=True))
    script.stages[-1].go.set()
    trial.ask(script)
    with closing(Database(home.database)) as database:
        asked = conversations.load(database, history.newest(database)[0].id)
        pattern = asked.turns[asked.tip]
        conversation = Conversation(params=asked.params)
        for n, (prompt, reasoning, answer) in enumerate(_long_texts(trial.seed, exchanges), 1):
            _extend(conversation, Turn("user", (Text(prompt),)))
            parts = tuple(
                replace(part, text=reasoning if isinstance(part, Reasoning) else answer)
                for part in pattern.parts
            )
            output = REASONING_TOKENS + ANSWER_TOKENS
            usage = Usage(n * EXCHANGE_TOKENS - output, 0, output, REASONING_TOKENS)
            _extend(conversation, replace(pattern, id=new_id(), parts=parts, usage=usage))
        conversations.save(database, conversation, conversation.turns)
    return conversation.id


def write_many(path: Path, seed: int, count: int = CONVERSATIONS) -> None:
    """Conversations of 20 turns. One old answer has the rare word."""
    words = Vocabulary(seed)
    rng, began = Random(seed), time.time() - count * 3600
    with closing(Database(path)) as database:
        with database.reading() as db:
            pass
        db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -500000")  # builds faster
        for n in range(count):
            conversation = Conversation(title=NEWEST if n == count - 1 else "")
            for exchange in range(EXCHANGES_EACH):
                answer = words.text(rng, 20, 220) + f" {RARE}" * ((n, exchange) == (100, 5))
                parts = Reasoning(words.text(rng, 10, 110)), Text(answer)
                _extend(conversation, Turn("user", (Text(words.text(rng, 5, 35)),)))
                _extend(conversation, Turn("assistant", parts))
            conversation.updated = began + n * 3600
            conversations.save(database, conversation, conversation.turns)
        database.empty_log()


def _extend(conversation: Conversation, turn: Turn) -> None:
    conversation.add(replace(turn, parent=conversation.tip))
    conversation.tip = turn.id


@cache
def _long_texts(seed: int, exchanges: int) -> list[list[str]]:
    rng = Random(seed)
    sizes = (PROMPT_TOKENS, True), (REASONING_TOKENS, True), (ANSWER_TOKENS, False)
    texts = [[markdown(rng, *size) for size in sizes] for _ in range(exchanges)]
    texts[0][2] = f"{FIRST}\n\n{texts[0][2]}"
    texts[-1][2] += f"\n\n{LAST}"
    return texts
