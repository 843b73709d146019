"""Runs a stdio server and ends its process group with minichat, even after `kill -9`.

Usage: guard.py PARENT_PID COMMAND [ARGUMENT...], as the leader of a new process group.
It imports only the standard library, to start fast. On Windows the SDK's job object does this.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress

_POLL = 0.2
_GRACE = 1.0  # seconds after the end of input, and again after SIGTERM

if sys.platform != "win32":

    def main() -> None:
        parent, command = int(sys.argv[1]), sys.argv[2:]
        # Outlast a SIGTERM to the group. Unlike SIG_IGN, a handler is not inherited.
        signal.signal(signal.SIGTERM, lambda *_: None)
        try:
            server = subprocess.Popen(command)
        except OSError as error:
            sys.exit(f"minichat: cannot run {command[0]}: {error.strerror}")
        try:
            # Only the server may hold the pipes, or its closing them would go unseen.
            os.close(0)
            os.close(1)
            while server.returncode is None and os.getppid() == parent:
                _wait(server, _POLL)
            _wait(server, _GRACE)
            os.killpg(os.getpid(), signal.SIGTERM)
            _wait(server, _GRACE)
            if server.returncode:
                print(f"minichat: exit status {server.returncode}", file=sys.stderr, flush=True)
        finally:
            os.killpg(os.getpid(), signal.SIGKILL)

    def _wait(server: subprocess.Popen[bytes], seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            server.wait(seconds)

    if __name__ == "__main__":
        main()
