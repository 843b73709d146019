"""`python -m tests.support.gateway [PORT]` serves the strict gateway until Ctrl+C."""

from minichat.demo.__main__ import main
from minichat.demo.gateway import LIVELY_RATE
from tests.support.gateway import Gateway

gateway = Gateway()
gateway.rate = LIVELY_RATE
gateway.recording = False
main(gateway, "python -m tests.support.gateway")
