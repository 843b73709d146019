"""The real app with no terminal: keys go in, and the composed screen comes out."""

import asyncio
from contextlib import asynccontextmanager

from textual import events

from minichat.chat.opening import latest_id, open_conversation
from minichat.chat.workspace import Workspace
from minichat.config.home import find_home
from minichat.config.settings import Settings
from minichat.demo.script import Answer, Say, Think
from minichat.ui.app import ChatApp


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def view(self):
        return self.app.view

    @property
    def chat(self):
        return self.view.chat

    @property
    def screen(self):
        """Under a dialog, only its box: the chat around it is there or not by who painted first."""
        top = self.app.screen
        strips = top._compositor.render_strips()
        if not (top.is_modal and top.children):
            return "\n".join(strip.text for strip in strips)
        box = top.children[0].region
        return "\n".join(
            " " * box.x + strip.crop(box.x, box.right).text if y in box.line_range else ""
            for y, strip in enumerate(strips)
        )

    @property
    def words(self):
        """The screen with its line breaks and borders ignored."""
        return " ".join(self.screen.replace("│", " ").replace("┃", " ").split())

    async def post(self, *messages):
        handled = asyncio.Event()
        for message in messages:
            self.app.post_message(message)
        self.app.call_later(handled.set)
        await asyncio.wait_for(handled.wait(), 20)
        await asyncio.sleep(0.01)

    async def press(self, *keys):
        await self.post(*(events.Key(key, key if len(key) == 1 else None) for key in keys))

    async def type(self, text):
        await self.press(*text)

    async def paste(self, text):
        await self.post(events.Paste(text))

    async def enter(self, text):
        await self.press(*text, "enter")

    async def say(self, text):
        await self.enter(text)
        await self.idle()

    async def idle(self):
        await self.view.outbox.idle()

    async def until(self, condition):
        for _ in range(1000):
            if condition():
                return
            await asyncio.sleep(0.02)
        raise AssertionError(self.screen)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.words for text in texts))

    async def misses(self, text):
        await self.until(lambda: text not in self.words)

    async def place(self, text):
        await self.until(lambda: text in self.screen)
        rows = self.screen.split("\n")
        y = next(y for y, row in enumerate(rows) if text in row)
        return rows[y].index(text), y

    async def click(self, text, times=1):
        await self.pilot.click(offset=await self.place(text), times=times)

    async def drag(self, first, last):
        start, (x, y) = await self.place(first), await self.place(last)
        await self.pilot.mouse_down(offset=start)
        await self.pilot.hover(offset=(x + len(last) - 1, y))
        await self.pilot.mouse_up(offset=(x + len(last) - 1, y))


@asynccontextmanager
async def running(cwd, gateway=None, size=(120, 36), resume=False, save=True, project="", **flags):
    if gateway:
        flags = {"provider": "minimax", "base_url": gateway.url} | flags
    workspace = Workspace(Settings(find_home()), save=save, cwd=cwd)
    wanted = latest_id(workspace) if resume else None
    conversation = open_conversation(workspace, wanted, flags, project=project)
    app = ChatApp(workspace, conversation, resumed=resume, reopens=resume)
    async with app.run_test(size=size) as pilot:
        yield User(app, pilot)


def sent(gateway):
    return [request for request in gateway.requests if "stream" in (request.body or {})]


def configure(home, text):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(text)


def texts(user):
    return [turn.text for turn in user.chat.branch]


def answers(gateway, *said):
    gateway.script(*(Answer(Think(f"mull {text}"), Say(text)) for text in said))
