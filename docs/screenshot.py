"""Makes screenshot.svg: the real app, answered by the scripted gateway."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw

from minichat.chat.opening import open_conversation
from minichat.chat.workspace import Workspace
from minichat.config.home import Home
from minichat.config.settings import Settings
from minichat.demo.gateway import Gateway
from minichat.demo.script import Answer, Say, Think
from minichat.demo.server import serve
from minichat.ui.app import ChatApp

PROMPT = "Which of these caches should I keep? @latency.png"
THOUGHT = (
    "The bars are p95 latency. The third is lowest, but the question is which to keep, so the hit "
    "rate matters as much as the speed of a hit. Work out the expected latency for each."
)
ANSWER = r"""Keep **LRU**. With hit rate $h$, a lookup takes $h t_1 + (1 - h) t_2$ on average:

| Cache | Hit rate | Expected latency |
|---|---:|---:|
| FIFO | 71% | 12.3 ms |
| LRU | 92% | 4.1 ms |

```python
@lru_cache(maxsize=4096)
def profile(user_id: int) -> Profile:
    return database.load("profiles", user_id)  # about 40 ms on a miss
```"""


async def shoot(folder: Path, url: str) -> str:
    chart = Image.new("RGB", (1280, 720), "#f4f1ea")
    for n, (height, colour) in enumerate(((620, "#d1605e"), (430, "#e8a838"), (190, "#57a773"))):
        ImageDraw.Draw(chart).rectangle((120 + n * 380, 720 - height, 400 + n * 380, 720), colour)
    chart.save(folder / "latency.png")
    workspace = Workspace(Settings(Home(folder, folder)), cwd=folder)
    flags = {"provider": "minimax", "base_url": url, "effort": "high"}
    app = ChatApp(workspace, open_conversation(workspace, None, flags))
    async with app.run_test(size=(124, 34)) as pilot:
        app.view.composer.type(PROMPT)
        await pilot.press("enter")
        await app.view.outbox.idle()
        await pilot.pause(0.3)
        return app.export_screenshot(title="minichat (a scripted reply)", simplify=True)


if __name__ == "__main__":
    os.environ["MINICHAT_API_KEY"] = "scripted"
    gateway = Gateway()
    gateway.script(Answer(Think(THOUGHT), Say(ANSWER), rate=150))
    with tempfile.TemporaryDirectory() as scratch, serve(gateway) as origin:
        picture = asyncio.run(shoot(Path(scratch), origin))
    # The picture should load nothing from elsewhere: the reader's own monospace font will do.
    picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    Path(__file__).with_suffix(".svg").write_text(picture, encoding="utf-8")
