"""The default answer: a short tour, and a report of what the request held."""

import re
import textwrap

from minichat.core.params import EFFORTS
from minichat.core.text import one_line, short_size
from minichat.demo.prompt import Prompt, count_tokens
from minichat.demo.reply import text_of
from minichat.demo.script import Answer, Call, FoundPage, Say, Step, Think, WebSearch

RESULT_LINES = 12
NOTICE = "This is a **scripted** reply: no model read your message."
TOUR = """\
| Key | What it does | Key | What it does |
|---|---|---|---|
| Ctrl+O | next protocol | Ctrl+T | reasoning pane |
| Shift+Tab | next effort | `@path` | attach a file |
| Ctrl+L | pick a real model | F1 | all the keys |

```python
print(max(9.11, 9.9))  # code is highlighted
```

Formulas are typeset: $e^{i\\pi} + 1 = 0$."""
PAGES = (
    FoundPage(
        "A scripted result: nothing was searched", "https://example.com/first", "Some words."
    ),
    FoundPage("Another scripted result", "https://example.org/second", "Some more words."),
)
# One more for each level of effort.
THOUGHTS = (
    "I am a script, so I can't answer this. I can say what the request held.",
    "A real model would work the problem out here, apart from its answer.",
    "This reasoning is saved with the turn and should come back to me with the next request. "
    "I will count the blocks that do.",
    "If the protocol changes first, it should arrive in that protocol's own reasoning field. "
    "On Messages I also sign it, and count the signatures that come back.",
    "At the highest effort there is time to check once more: the turns, the attachments, the "
    "tools on offer. All of it is in order, so I can write the report.",
)


def default_answer(prompt: Prompt, rate: float) -> Answer:
    steps = [step for step in _steps(prompt) if prompt.thinking or not isinstance(step, Think)]
    if prompt.cap is None:
        return Answer(*steps, rate=rate)
    room = prompt.cap
    for position, step in enumerate(steps):
        if count_tokens(text_of(step)) > room:
            kept = steps[:position]
            if room and isinstance(step, Say | Think):
                kept.append(type(step)(step.text[: room * 4]))
            return Answer(*kept, finish="length", rate=rate)
        room -= count_tokens(text_of(step))
    return Answer(*steps, rate=rate)


def _steps(prompt: Prompt) -> list[Step]:
    if prompt.last_result is not None:
        lines = prompt.last_result.splitlines() or ["(no text)"]
        if len(lines) > RESULT_LINES:
            lines[RESULT_LINES:] = [f"… and {len(lines) - RESULT_LINES} more lines"]
        # Indented, since a result could close a fence.
        result = textwrap.indent("\n".join(lines), "    ")
        text = f"{NOTICE} The tool returned:\n\n{result}\n\n{_report(prompt)}"
        return [Think("The tool's result is here, so I can pass it on."), Say(text)]
    if "list_files" in prompt.tools and re.search(r"\bfiles?\b", prompt.question, re.IGNORECASE):
        thought = "The message mentions files, and I have a tool that lists them. I will call it."
        return [Think(thought), Call("list_files", {})]
    if prompt.web:
        query = one_line(prompt.question.strip().rpartition("\n")[2], 80)
        return [
            Think("The web is on, so I will act out a search."),
            WebSearch(query, PAGES),
            Say(f"{NOTICE}\n\n{_report(prompt)}"),
        ]
    depth = next((n for n, effort in enumerate(EFFORTS, 1) if effort == prompt.effort), None)
    paragraphs = [NOTICE, _report(prompt)]
    if not prompt.replies:
        paragraphs.insert(1, TOUR)
    return [Think("\n\n".join(THOUGHTS[:depth])), Say("\n\n".join(paragraphs))]


def _report(prompt: Prompt) -> str:
    if not prompt.thinking:
        setting = "thinking off"
    elif prompt.effort:
        setting = f"effort {prompt.effort}"
    else:
        setting = "thinking on"
    counts = (
        _counted(prompt.turns, "turn"),
        _counted(prompt.reasoning_blocks, "reasoning block"),
        _counted(prompt.signatures, "signature"),
    )
    media = [_of_one_type(prompt, label) for label in dict.fromkeys(m.label for m in prompt.media)]
    tools = [f"`{name}`" for name in prompt.tools]
    return (
        f"- **Request:** {prompt.protocol}, `{prompt.model}`, {setting}\n"
        f"- **History:** {', '.join(counts)}\n"
        f"- **Attachments:** {', '.join(media) or 'none'} · **Tools:** {', '.join(tools) or 'none'}"
    )


def _of_one_type(prompt: Prompt, label: str) -> str:
    """A recording comes as dozens of images."""
    sizes = [media.size or 0 for media in prompt.media if media.label == label]
    name = label if len(sizes) == 1 else f"{len(sizes)} × {label}"
    return f"{name} ({short_size(sum(sizes))})" if any(sizes) else name


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
