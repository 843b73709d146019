"""The entry point. Each command imports only what it needs, to start quickly."""

import gc
from argparse import Namespace

from minichat.cli import console
from minichat.cli.arguments import parse_arguments
from minichat.cli.options import build_parser
from minichat.config.home import chosen_language
from minichat.core.language import use_language


def main() -> int:
    # Imports make many objects and no garbage. Collection resumes once they are done.
    gc.disable()
    console.prepare()
    use_language(chosen_language())
    arguments = parse_arguments()
    from minichat.cli.crash import crash_report
    from minichat.cli.output import OutputError, complain, write_out
    from minichat.core.errors import MinichatError

    try:
        status = _run(arguments)
        write_out("")  # whatever is still buffered
    except MinichatError as error:
        from minichat.wording.problems import explain

        complain(explain(error, "shell"))
        return 2
    except KeyboardInterrupt:
        return 130
    except OutputError as error:
        if error.reader_left:
            return 0  # the reader has all it wants
        complain(error.args[0])
        return 1
    except Exception as error:
        complain(crash_report(error))
        return 1
    gc.freeze()  # spares the exit a walk through every object
    return status


def _run(arguments: Namespace) -> int:
    match arguments.command:
        case None:
            from minichat.cli.interactive import run
        case "ask":
            from minichat.cli.ask.command import run
        case "usage":
            from minichat.cli.usage import run
        case "doctor":
            from minichat.cli.doctor.report import run
        case "completion":
            import shtab

            from minichat.cli.output import write_out

            write_out(shtab.complete(build_parser(), arguments.shell) + "\n")
            return 0
        case _:
            from minichat.cli.history import run
    return run(arguments)
