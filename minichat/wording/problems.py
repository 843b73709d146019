"""Problems, and the errors and events that carry them, as text."""

from typing import Literal

from minichat.core.errors import MinichatError, ProblemError
from minichat.core.events import Event, Failed, Notice, Progress, Retrying, Trouble
from minichat.core.language import Blank, joined, phrase
from minichat.core.problems import Problem
from minichat.core.stored_phrases import restore
from minichat.core.text import one_line, short_count, short_size
from minichat.system.programs import quoted
from minichat.wording import sentences
from minichat.wording.sentences import SENTENCES

Place = Literal["chat", "shell"]  # advice names commands in the one, and flags in the other


def explain(
    trouble: Problem | MinichatError, place: Place = "chat", *, advises: bool = True
) -> str:
    """What happened, and with `advises` the next step."""
    if isinstance(trouble, ProblemError):
        trouble = trouble.problem
    if not isinstance(trouble, Problem):
        message: str = trouble.args[0] if trouble.args else ""  # str() would make a phrase plain
        return message
    if trouble.message:
        return restore(trouble.message, trouble.phrase)
    words = SENTENCES[trouble.reason or trouble.cause]
    if trouble.cause == "request" and trouble.items and not trouble.reason:
        words = sentences.MAYBE_MEDIA
    advice = words.advice
    if place == "shell" and words.shell_advice:
        advice = words.shell_advice
    blanks = [_what(trouble), *_details(trouble)]
    if advises and advice:
        blanks.append(advice)
    facts = _facts(trouble)
    said: list[str] = [sentence(**facts) for sentence in blanks]
    if trouble.earlier:
        said.append(explain(trouble.earlier, place, advises=advises))
    return joined(" ", said)


def worded(event: Event, place: Place = "chat") -> Event:
    """An event that carries a problem becomes a `Notice` or a `Progress`. Others pass."""
    match event:
        case Trouble(problem, level):
            return Notice(explain(problem, place), level)
        case Failed(error):
            return Notice(explain(error, place), "error")
        case Retrying(problem, attempt, retries, until):
            what = _what(problem)(**_facts(problem))
            label = sentences.RETRYING(attempt=attempt, retries=retries, what=what)
            return Progress(label, until=until)
    return event


def _what(problem: Problem) -> Blank:
    if problem.cause == "count" and problem.kind == "video":
        return sentences.TOO_MANY_VIDEOS
    if problem.cause == "context" and problem.limit:
        return sentences.OVER_THE_WINDOW
    return SENTENCES[problem.reason or problem.cause].what


def _details(problem: Problem) -> list[Blank]:
    if problem.cause in ("size", "context") and problem.items:
        return [sentences.LARGEST_ITEMS]
    if problem.source:
        return [sentences.KEY_SOURCE]
    if problem.source == "":  # None is for problems that have nothing to do with a key
        return [sentences.NO_KEY]
    if problem.cause == "server" and problem.seconds:
        return [sentences.LONG_WAIT]
    return []


def _facts(problem: Problem) -> dict[str, object]:
    name = problem.items[0].name if problem.items else ""
    short = short_size if problem.cause == "size" else short_count
    return {
        "said": _said(problem),
        "host": problem.host,
        "source": problem.source,
        "seconds": problem.seconds,
        "amount": problem.amount,
        "amount_size": short_size(problem.amount),
        "amount_count": short_count(problem.amount),
        "limit": problem.limit,
        "limit_size": short_size(problem.limit),
        "limit_count": short_count(problem.limit),
        "name": one_line(name),
        # A name that starts with a dash would be read as a flag.
        "argument": ("=" if name.startswith("-") else " ") + quoted(name),
        "items": ", ".join(f"{one_line(i.name)} ({short(i.amount)})" for i in problem.items),
    }


def _said(problem: Problem) -> str:
    """The server's own words, with its status and code."""
    marks = [f"HTTP {problem.status}"] if problem.status else []
    if problem.code:
        marks.append(phrase("code {code}", code=problem.code))
    said = phrase(": {said}", said=one_line(problem.said, 400)) if problem.said else ""
    if not marks:
        return said
    return phrase("{said} ({marks})", said=said, marks=joined(", ", marks))
