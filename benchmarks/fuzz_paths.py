"""Fuzz the path parser in a scratch folder: python benchmarks/fuzz_paths.py --seconds 600

Each round checks that an awkward file name is read back from every form that it can arrive in,
and that random text gives either sound results or an AttachmentError, without stalling.
"""

import argparse
import os
import random
import re
import shlex
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from minichat.attach.sources.paths import Source, complete, dropped, mentions, resolve
from minichat.core.errors import AttachmentError

NAME_PIECES = [
    *"abZ19 .,;:!?'\"`\\~@#*[](){}<>&$%+=-_|\t图한é，。（）“”…\u202f\u3000😀",
    *(".png", ".mp4", "#1-2", ":1-2", "＠", "%20", "file:", "http:", "C:", "& ", "''", "```"),
]
TEXT_PIECES = [
    *NAME_PIECES,
    *(
        "\n",
        "\r\n",
        "\0",
        "\x1b",
        "\ud800",
        "\udcff",
        " @",
        " @",
        '@"',
        "\n```\n",
        "~~~",
        "**",
        "**/",
    ),
    *("a.png", "sub/", "~/", "./", "https://", "https://example.com/", "#1:10-", "9" * 400),
]
FORMS: list[Callable[[Path], str]] = [
    str,
    Path.as_uri,
    lambda path: shlex.quote(str(path)),
    lambda path: re.sub(r"([^\w/.\x80-\U0010ffff])", r"\\\1", str(path)),
    lambda path: "& '" + str(path).replace("'", "''") + "'",
]
SLOW_CPU_SECONDS = 2  # for 20,000 characters, in which each @ costs some file look-ups


def check_name(name: str, folder: Path) -> None:
    path = folder / name
    path.touch()
    try:
        wanted = [Source(path)]
        for form in FORMS:
            assert dropped(form(path), folder) == wanted, "dropped"
            assert resolve(form(path), folder) == wanted, "resolved"
        for form in FORMS[1:]:
            both = f"{form(path)} {form(folder.parent / 'a.png')} "
            assert dropped(both, folder) == [*wanted, Source(folder.parent / "a.png")], "two"
        (completion,) = complete("." if name.startswith(".") else "", folder)
        assert resolve(completion, folder) == wanted, "completion resolved"
        assert complete(completion, folder) == [completion], "completion completed"
        for after in ("", " now", ", now", "。"):
            found = mentions(f"See @{completion}{after}", folder)
            assert [mention.sources for mention in found] == [wanted], "completion mentioned"
    finally:
        path.unlink()


def check_text(text: str, folder: Path) -> None:
    for source in dropped(text, folder):
        assert isinstance(source.location, Path) and source.location.exists(), "drop exists"
    assert len(complete(text, folder, 3)) <= 3, "limit"
    with suppress(AttachmentError):
        sources = resolve(text, folder)
        assert sources and all(source.name.encode() for source in sources), "names"
    with suppress(AttachmentError):
        end = 0
        for mention in mentions(text, folder):
            assert end <= mention.start < mention.end <= len(text), "spans in order"
            assert text[mention.start] in "@＠" and mention.sources, "span"
            end = mention.end


def fuzz(seconds: float, seed: int, folder: Path) -> int:
    for name in ("names", "sub"):
        (folder / name).mkdir()
    for name in ("a.png", "a b.mp4", "sub/a.png"):
        (folder / name).touch()
    chance = random.Random(seed)
    findings: Counter[str] = Counter()
    rounds, deadline = 0, time.monotonic() + seconds
    while time.monotonic() < deadline:
        rounds += 1
        name = "".join(chance.choices(NAME_PIECES, k=chance.randint(1, 8)))
        text = "".join(chance.choices(TEXT_PIECES, k=chance.randint(1, 14)))
        if rounds % 200 == 0:  # repetition is what stalls a regular expression
            text = (text * 20_000)[:20_000]
        cases = [(check_text, text.replace("..", "."), folder)]  # stay in the scratch folder
        if name not in (".", ".."):
            cases.append((check_name, name, folder / "names"))
        for check, case, where in cases:
            started = time.process_time()
            try:
                check(case, where)
                assert time.process_time() - started < SLOW_CPU_SECONDS, "slow"
            except Exception as error:
                kind = str(error) if isinstance(error, AssertionError) else type(error).__name__
                findings[kind] += 1
                if findings[kind] <= 5:
                    print(f"{check.__name__}: {kind}: {case[:100]!r}", flush=True)
    print(f"{rounds} rounds with seed {seed}; findings: {dict(findings) or 'none'}")
    return 1 if findings else 0


def main() -> int:
    parser = argparse.ArgumentParser(description="Fuzz the path parser.")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["USERPROFILE"] = scratch
        return fuzz(arguments.seconds, arguments.seed, Path(scratch))


if __name__ == "__main__":
    sys.exit(main())
