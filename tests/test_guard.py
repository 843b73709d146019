"""The guard against outside hosts. These tests would send nothing even if it were broken."""

import shutil
import subprocess
import sys

import pytest

# With this flag a name is only parsed, and never looked up.
LOOK_UP = "import socket; socket.getaddrinfo('outside.invalid', 443, flags=socket.AI_NUMERICHOST)"
CONNECT = "import sys; sys.audit('socket.connect', None, ('outside.invalid', 443))"
WITH_NO_ENVIRONMENT = (
    "import os, subprocess, sys; bare = {'SYSTEMROOT': os.environ.get('SYSTEMROOT', '')}\n"
    f"subprocess.run([sys.executable, '-c', {LOOK_UP!r}], env=bare)"
)


def take(log):
    names = log.read_text().split()
    log.write_text("")
    return names


def test_this_process_is_guarded(outside_log):
    with pytest.raises(OSError, match="may not reach"):
        exec(LOOK_UP)
    assert set(take(outside_log)) == {"outside.invalid"}


@pytest.mark.parametrize("program", [LOOK_UP, CONNECT, WITH_NO_ENVIRONMENT])
def test_children_and_their_children_are_guarded(outside_log, program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "may not reach" in done.stderr
    assert take(outside_log) == ["outside.invalid"]


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_curl_reaches_only_the_hosts_that_are_listed(gateway):
    command = ["curl", "--silent", f"{gateway.url}/v1/models"]
    assert subprocess.run([*command, "--noproxy", "localhost"], capture_output=True).returncode
    assert not gateway.requests
    assert not subprocess.run(command, capture_output=True).returncode
