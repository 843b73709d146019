"""Times `minichat export` and `import`, start-up included, on 1M tokens in 1,000 turns."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 5
PROSE = "The server keeps the *prefix* of each request, so a `stable` history is **cheap**. " * 6
ANSWER = f'''## A heading

{PROSE}

| Fruit | Count |
|---|--:|
| apples | 3 |

1. Count them
2. Add them

```python
def total(counts: dict[str, int]) -> int:
    """Add them up."""
    return sum(counts.values())
```

'''


def filled(text: str, length: int) -> str:
    return text * -(-length // len(text))


def timed(label: str, *arguments: str) -> str:
    seconds = []
    for _ in range(RUNS):
        began = time.perf_counter()
        output = subprocess.check_output([sys.executable, "-m", "minichat", *arguments], text=True)
        seconds.append(time.perf_counter() - began)
    print(f"{label:<20}{sorted(seconds)[RUNS // 2]:.2f} s")
    return output.strip()


def main() -> None:
    messages = []
    for n in range(500):
        thought = filled(f"Thinking question {n} over, step by step. ", 3000)
        messages += [
            {"role": "user", "content": filled(f"Question {n} is about caches. ", 1000)},
            {"role": "assistant", "content": filled(ANSWER, 4000), "reasoning_content": thought},
        ]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MINICHAT_HOME"] = folder
        (plain := Path(folder, "messages.json")).write_text(json.dumps(messages))
        conversation = timed("import messages", "import", str(plain))
        for form in ("json", "md", "html"):
            timed(f"export {form}", "export", conversation, "-o", f"{folder}/export.{form}")
        timed("import json", "import", f"{folder}/export.json")


if __name__ == "__main__":
    main()
