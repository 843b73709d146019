"""Plants numbers in recordings, and reads them back from what `minichat ask` would send.

python -m benchmarks.recordings make FOLDER [NAME ...] [--held]
python -m benchmarks.recordings score FOLDER [NAME ...] [OPTIONS] [-- MINICHAT'S OPTIONS]
"""

import argparse
import sys
from pathlib import Path

from benchmarks.recordings import running, scoring
from benchmarks.recordings.body import Body, clip_tokens
from benchmarks.recordings.held import HELD
from benchmarks.recordings.making import TUNE, make
from benchmarks.recordings.truth import Truth
from benchmarks.rig.table import markdown_table

HEAD = [
    "recording",
    "planted",
    "ceiling",
    "read",
    "true time",
    "wrong",
    "images",
    "clip s",
    "tokens",
    "as clip (×)",
    "as high (×)",
    "s (CPU)",
    "ffmpeg s (CPU)",
    "ratio",
    "peak MB",
]


def _share(numbers: set[str], truth: Truth) -> str:
    total = len(truth.counted())
    return f"{len(numbers)} ({len(numbers) / total:.1%})" if total else "-"


def _times(cost: running.Cost) -> str:
    return f"{cost.seconds:.1f} ({cost.cpu_seconds:.1f})"


def _list_missed(truth: Truth, score: scoring.Score, ceiling: set[str] | None) -> None:
    for number, stays in sorted(truth.counted().items(), key=lambda item: item[1]):
        if number in score.timed:
            continue
        notes = ["read under a false time" if number in score.read else "not read"]
        if misread := scoring.alike(number, score.wrong):
            notes.append(f"but {' and '.join(misread)} was")
        if ceiling is not None and number not in ceiling:
            notes.append("nor in the source")
        intervals = " ".join(f"{start:.2f}-{end:.2f}" for start, end in stays[:6])
        more = f" and {len(stays) - 6} more" if len(stays) > 6 else ""
        print(f"  {number} {', '.join(notes)}: {intervals}{more}", file=sys.stderr)


def _measure(truth: Truth, args: argparse.Namespace, flags: list[str]) -> dict[str, object]:
    recording, cache = args.folder / truth.file, args.folder / "readings"
    request, told, cost = running.dry_run(recording, flags)
    print(told.strip(), file=sys.stderr)
    body = Body.parse(request)
    row = {"planted": len(truth.counted()), "images": len(body.stills), "tokens": body.tokens}
    row |= {"clip s": round(sum(clip.seconds for clip in body.clips))}
    row |= {"s (CPU)": _times(cost), "peak MB": round(cost.peak_mb)}
    for column, detail in (("as clip (×)", "default"), ("as high (×)", "high")):
        tokens = clip_tokens((truth.width, truth.height), truth.seconds, detail)
        row[column] = f"{tokens} ({body.tokens / tokens:.2f})"
    if args.ffmpeg:
        theirs = running.rival(recording)
        row |= {"ffmpeg s (CPU)": _times(theirs), "ratio": f"{cost.seconds / theirs.seconds:.2f}"}
    if args.save:
        scoring.save(body.pictures(), args.save / recording.stem)
    if args.no_ocr:
        return row
    score, ceiling = scoring.score(body.pictures(), truth, cache), None
    row |= {"read": _share(score.read, truth), "true time": _share(score.timed, truth)}
    row["wrong"] = f"{len(score.wrong)} of {score.readings}"
    if args.ceiling:
        ceiling = scoring.ceiling(recording, truth, cache)
        row["ceiling"] = _share(ceiling, truth)
    if args.missed:
        _list_missed(truth, score, ceiling)
    return row


def _score(args: argparse.Namespace, flags: list[str]) -> int:
    paths = [args.folder / f"{name}.json" for name in args.names]
    paths = paths or sorted(args.folder.glob("*.json"))
    if not paths or not all(path.exists() for path in paths):
        raise SystemExit(f"{args.folder} lacks a recording. Write it with `make`.")
    rows, status = [], 0
    for path in paths:
        try:
            row = _measure(Truth.load(path), args, flags)
        except running.Failed as error:
            print(error, file=sys.stderr)
            row, status = {"tokens": "failed"}, 1
        rows.append({"recording": path.stem, **row})
    head = [column for column in HEAD if any(column in row for row in rows)]
    print(markdown_table([head, *([str(row.get(key, "")) for key in head] for row in rows)]))
    return status


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.recordings")
    commands = parser.add_subparsers(dest="command", required=True)
    making = commands.add_parser("make", help="write the named recordings, or the missing ones")
    judging = commands.add_parser("score", help="score them; options after -- go to minichat")
    for command in (making, judging):
        command.add_argument("folder", type=Path)
        command.add_argument("names", nargs="*", metavar="NAME")
    making.add_argument("--held", action="store_true", help="the set that is not for tuning")
    judging.add_argument("--ceiling", action="store_true", help="also read the source's frames")
    judging.add_argument("--ffmpeg", action="store_true", help="also time ffmpeg's conversion")
    judging.add_argument("--no-ocr", action="store_true", help="only tokens, time and memory")
    judging.add_argument("--missed", action="store_true", help="list the missed numbers")
    judging.add_argument("--save", type=Path, metavar="DIR", help="keep the pictures and labels")
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    args = parser.parse_args(words[:split])
    if args.command == "score":
        return _score(args, words[split + 1 :])
    if args.held:
        make(args.folder, HELD, args.names, seed="held")
    else:
        make(args.folder, TUNE, args.names, seed="tune")
    return 0


if __name__ == "__main__":
    sys.exit(main())
