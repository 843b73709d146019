"""An answer made concrete for one request: its ids, deltas and usage."""

import json
import secrets
import time
from collections.abc import Iterator

from minichat.core.parts import Json
from minichat.demo.prompt import Prompt, count_tokens
from minichat.demo.script import PIECE, Answer, Call, Step, Think, Unknown, WebSearch


def text_of(step: Step) -> str:
    if isinstance(step, Unknown):
        return ""
    if isinstance(step, WebSearch):
        return json.dumps({"query": step.query}, ensure_ascii=False)
    if isinstance(step, Call):
        if isinstance(step.arguments, str):
            return step.arguments
        return json.dumps(step.arguments, ensure_ascii=False)
    return step.text


class ScriptedReply:
    def __init__(self, answer: Answer, prompt: Prompt, cached_tokens: int) -> None:
        # Random, so that call ids stay unique in a conversation that outlives the gateway.
        self.id = secrets.token_hex(16)
        self.created = int(time.time())
        self.asked = prompt.model
        self.model = prompt.model  # that answers, which the gateway may change
        self.steps = [s for s in answer.steps if prompt.thinking or not isinstance(s, Think)]
        self.steps = [s for s in self.steps if prompt.web or not isinstance(s, WebSearch)]
        calls = any(isinstance(step, Call) for step in self.steps)
        self.finish: str = answer.finish
        if calls and answer.finish == "stop":
            self.finish = "tools"
        self.input_tokens = prompt.tokens
        self.cached_tokens = cached_tokens
        self.output_tokens = sum(count_tokens(text_of(step)) for step in self.steps)
        self.reasoning_tokens = sum(
            count_tokens(step.text) for step in self.steps if isinstance(step, Think)
        )
        self.billing: Json = {}  # further fields of the usage
        self.counts_reasoning = prompt.family != "m3"  # M3 does so only on Messages
        self.lists_sources = prompt.lists_sources
        faults = answer.cut_after, answer.stall_after, answer.error_after
        has_fault = any(fault is not None for fault in faults)
        self.fragmented = has_fault or bool(answer.rate) or answer.piece != PIECE
        self.deltas = 0  # handed out so far, which sets the stream's pace
        self._piece = answer.piece

    def call_id(self, call: Call, position: int) -> str:
        return call.id or f"call_{self.id[:12]}_{position}"

    def search_id(self, position: int) -> str:
        return f"call_function_{self.id[:12]}_{position}"

    def pieces(self, step: Step) -> Iterator[str]:
        text = text_of(step)
        size = self._piece
        if isinstance(step, Call) and not self.fragmented:
            size = max(len(text), 1)
        for start in range(0, len(text), size):
            self.deltas += 1
            yield text[start : start + size]
