"""The options that only `ask` has."""

import argparse

from minichat.core.errors import UsageError
from minichat.core.language import tr


def add_ask_options(ask: argparse.ArgumentParser) -> list[argparse.Action]:
    """Returns those whose value a shell should complete as a file name."""
    ask.add_argument(
        "prompt", nargs="*", metavar="PROMPT", help=tr("what to ask; piped stdin is added to it")
    )
    ask.add_argument("--prompt", dest="saved_prompt", metavar="NAME", help=tr("use a saved prompt"))
    ask.add_argument(
        "--leave-out",
        action="append",
        default=[],
        metavar="NAME",
        help=tr(
            "stop sending an earlier attachment, or with `last` the last exchange; "
            "give it again for more"
        ),
    )
    printed = ask.add_argument_group(tr("output"))
    printed.add_argument("--json", action="store_true", help=tr("print one JSON object"))
    printed.add_argument("--code", action="store_true", help=tr("print only the code"))
    schema = printed.add_argument(
        "--schema", metavar="FILE", help=tr("print only JSON that fits this schema")
    )
    printed.add_argument(
        "--show-reasoning", action="store_true", help=tr("print reasoning on stderr")
    )
    printed.add_argument(
        "--quiet", action="store_true", help=tr("only errors and warnings on stderr")
    )
    printed.add_argument(
        "--dry-run", action="store_true", help=tr("print the request and send nothing")
    )
    batches = ask.add_argument_group(tr("batches"))
    each = batches.add_argument(
        "--each",
        action="append",
        default=[],
        metavar="GLOB",
        help=tr("ask about each file, and print JSON Lines; --dry-run gives the totals"),
    )
    batches.add_argument("--jobs", metavar="N", help=tr("how many files at a time (4)"))
    output = batches.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help=tr("write the lines here; run again to do what is missing, changed or failed"),
    )
    return [schema, each, output]


def refuse_conflicts(arguments: argparse.Namespace) -> None:
    if arguments.code and (arguments.json or arguments.schema is not None):
        raise UsageError("--code can't be used with --json or --schema. Leave one out.")
    if not arguments.each:
        if arguments.jobs is not None or arguments.output is not None:
            raise UsageError("--jobs and -o are for --each. To save one answer, use > FILE.")
        return
    for_one_turn = {
        "-c": arguments.latest,
        "--resume": arguments.resume is not None,
        "--leave-out": arguments.leave_out,
        "--code": arguments.code,
        "--show-reasoning": arguments.show_reasoning,
    }
    for flag, is_given in for_one_turn.items():
        if is_given:
            raise UsageError("{flag} can't be used with --each. Leave it out.", flag=flag)
