"""`python -m minichat.demo [PORT]` serves the gateway until Ctrl+C."""

import argparse
import threading
from contextlib import suppress

from minichat.demo.gateway import DemoGateway
from minichat.demo.server import serve


def main(gateway: DemoGateway, command: str) -> None:
    parser = argparse.ArgumentParser(
        prog=command, description="Serve the scripted gateway on loopback."
    )
    parser.add_argument("port", type=int, nargs="?", default=0, help="default: any free port")
    port = parser.parse_args().port
    try:
        with suppress(KeyboardInterrupt), serve(gateway, port) as origin:
            print(f"Scripted gateway at {origin}", flush=True)
            threading.Event().wait()
    except (OSError, OverflowError) as error:
        parser.error(f"cannot listen on port {port}: {error}")


if __name__ == "__main__":
    main(DemoGateway(), "python -m minichat.demo")
