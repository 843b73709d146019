"""A stdio server written without the SDK, with the habits that flags ask for."""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tools", nargs="*", help="listed one to a page")
parser.add_argument("--pids", type=Path, help="start a child, and write both process ids here")
parser.add_argument("--after", type=Path, help="say nothing until this file exists")
parser.add_argument("--stubborn", action="store_true", help="ignore end of input and SIGTERM")
parser.add_argument("--strict", action="store_true", help="exit on an unknown method")
parser.add_argument("--modern", action="store_true", help="know `server/discover` only")
parser.add_argument("--endless", action="store_true", help="lead from the last page to the first")
parser.add_argument("--instructions")
options = parser.parse_args()


def answer(method, params):
    if method == "server/discover" and options.modern:
        return {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
    if method == "initialize" and not options.modern:
        return {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}} if options.tools else {},
            "serverInfo": {"name": "odd", "version": "1"},
            "instructions": options.instructions,
        }
    if method == "tools/list" and options.tools:
        at = int(params.get("cursor", 0))
        page = {"tools": [{"name": options.tools[at], "inputSchema": {"type": "object"}}]}
        if at + 1 < len(options.tools) or options.endless:
            page["nextCursor"] = str((at + 1) % len(options.tools))
        return page
    if method == "tools/call":
        if params["name"] == "unlock":
            options.tools[options.tools.index("unlock")] = "unlocked"
            print(json.dumps({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}))
        text = f"{params['name']} of {options.tools[0]}"
        return params["arguments"] or {"content": [{"type": "text", "text": text}]}
    if options.strict:
        sys.exit(1)
    return None


if options.stubborn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
if options.pids:
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    options.pids.write_text(f"{os.getpid()} {child.pid}")
print("a line on stderr", file=sys.stderr, flush=True)
print("a line that is not JSON", flush=True)
while options.after and not options.after.exists():
    time.sleep(0.02)
for line in sys.stdin.buffer:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params") or {})
        if result and options.modern:
            result |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "public"}
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "What?"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
if options.stubborn:
    time.sleep(60)
