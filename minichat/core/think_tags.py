"""Reasoning that leaked into the start of an answer, split off for display."""

_CLOSERS = {"<think>": "</think>", "<mm:think>": "</mm:think>"}
_TAGS = (*_CLOSERS, *_CLOSERS.values())


class LeakSplitter:
    """Takes an answer in any pieces, and gives (reasoning, answer) as soon as each is certain."""

    def __init__(self) -> None:
        self._held = ""
        self._closer = ""  # the tag that we wait for, while inside a leak
        self._tagged = False
        self._answering = False

    def feed(self, text: str) -> tuple[str, str]:
        if self._answering:
            return "", text
        text, self._held = self._held + text, ""
        reasoning = ""
        if not self._tagged:
            start = text.lstrip()
            if tag := next((tag for tag in _TAGS if start.startswith(tag)), None):
                self._tagged, self._closer = True, _CLOSERS.get(tag, "")
                text = start.removeprefix(tag)
            elif any(tag.startswith(start) for tag in _TAGS):
                self._held = text
                return "", ""
        if self._closer:
            reasoning, closed, text = text.partition(self._closer)
            if not closed:
                cut = reasoning.rfind("<")
                if cut >= 0 and self._closer.startswith(reasoning[cut:]):
                    reasoning, self._held = reasoning[:cut], reasoning[cut:]
                return reasoning, ""
            self._closer = ""
        answer = text.lstrip() if self._tagged else text
        self._answering = bool(answer)
        return reasoning, answer

    def flush(self) -> tuple[str, str]:
        held, self._held = self._held, ""
        return (held, "") if self._closer else ("", held)


def split_leak(text: str) -> tuple[str, str]:
    splitter = LeakSplitter()
    reasoning, answer = splitter.feed(text)
    last_reasoning, last_answer = splitter.flush()
    return reasoning + last_reasoning, answer + last_answer
