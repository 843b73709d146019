"""Keeps a process of the test suite from reaching any host but this machine.

Python runs this file at its start, since the suite puts its folder on PYTHONPATH. A refusal is
also written to a log, so that the test fails even where the program hides the error.
"""

import os
import sys
from importlib.machinery import PathFinder

FOLDER = os.path.dirname(os.path.abspath(__file__))
LOG_VARIABLE = "MINICHAT_TEST_OUTSIDE_LOG"


def guard(event, arguments):
    # Literals, since this is still called at exit, when the module's names are gone.
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        _check(arguments[0])
    elif event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        if isinstance(arguments[1], tuple):
            _check(arguments[1][0])
    elif event == "subprocess.Popen" and isinstance(arguments[3], dict):
        pass_on(arguments[3])  # a child with an environment of its own, such as an MCP server


def pass_on(environment):
    folders = environment.get("PYTHONPATH", "").split(os.pathsep)
    if FOLDER not in folders:
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [FOLDER, *folders]))
    environment["CURL_HOME"] = FOLDER  # curl is the one client in the suite that isn't Python
    if LOG_VARIABLE in os.environ:
        environment[LOG_VARIABLE] = os.environ[LOG_VARIABLE]


def _check(host):
    name = host.decode() if isinstance(host, bytes) else host
    if not name or _is_this_machine(name):
        return
    if LOG_VARIABLE in os.environ:
        with open(os.environ[LOG_VARIABLE], "a", encoding="utf-8") as log:
            print(name, file=log)
    raise OSError(f"The tests may not reach {name}.")


def _is_this_machine(name):
    from ipaddress import ip_address

    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name.lower() == "localhost"


def _run_the_systems_own():
    """This file hides any other of its name."""
    others = [folder for folder in sys.path if os.path.abspath(folder) != FOLDER]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec:
        exec(spec.loader.get_code("sitecustomize"), {"__name__": "sitecustomize"})


sys.addaudithook(guard)
if __name__ == "sitecustomize":
    _run_the_systems_own()
