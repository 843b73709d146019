"""Terminals with no Alt key, few colours, or their own idea of how wide an emoji is."""

import re
from string import ascii_lowercase

import pytest

from minichat.demo.script import Answer, Say, Think
from minichat.ui.actions import ACTIONS
from minichat.ui.patches.keys import KeyParser
from tests.support.running import configure, run_on_terminal
from tests.support.terminal import Screen, terminals

SIGNS = ["👨‍👩‍👧‍👦", "⚠️", "👍🏽", "1️⃣", "🏳️‍🌈", "किताबें"]
TABLE = "| Sign | Name |\n|---|---|\n" + "".join(f"| {sign} | row |\n" for sign in SIGNS)
REPLY = f"{' '.join(SIGNS * 9)}\n\n{SIGNS[0] * 50}\n\n{TABLE}\nThe end."

# What a terminal sends with no Alt and no extended protocol, where Ctrl and Shift change no arrow.
PLAIN_INPUT = [
    *map(chr, range(32, 127)),
    *(chr(ord(letter) - 96) for letter in ascii_lowercase),
    *(f"\x1b[{end}" for end in [*"ABCDHFZ", "3~", "5~", "6~"]),
    *(f"\x1bO{end}" for end in "PQRS"),
    "\x1b",
    "\x7f",
]
# These shortcuts do nothing that the other action doesn't.
SHORTCUT_FOR = {
    "recent": "history",
    "chat": "chats",
    "previous_chat": "chats",
    "next_chat": "chats",
    "latest": "bottom",
}


@pytest.fixture
def launch(gateway):
    configure(gateway)
    with terminals() as start:
        yield start


def test_every_action_is_reached_without_alt_or_the_kitty_protocol():
    parser = KeyParser()
    keys = [key for data in PLAIN_INPUT for key in (*parser.feed(data), *parser.flush())]
    plain = {key.character if key.is_printable else key.key for key in keys} | {"space"}
    # A command is in the palette too, which leaves the draft alone.
    reached = {each.id for each in ACTIONS if each.command or plain & set(each.keys.split())}
    assert "palette" in reached and not {"alt+v", "shift+enter"} & plain
    assert [each.id for each in ACTIONS if SHORTCUT_FOR.get(each.id, each.id) not in reached] == []


def bars(screen):
    """The columns of each row's vertical lines."""
    columns = range(screen.columns)
    return [[x for x in columns if screen.buffer[y][x].data == "│"] for y in range(screen.lines)]


def test_joined_emoji_move_neither_the_sidebar_nor_a_table_column(launch, gateway):
    gateway.script(Answer(Think(SIGNS[0] * 60), Say(REPLY)))
    terminal = launch(size=(120, 40))
    terminal.sees("Effort")
    edge = bars(terminal.screen)[1][-1]
    terminal.send("hi\r")
    terminal.sees("The end.", "copy retry")
    terminal.send(f"\x1b[200~{SIGNS[0]} typed\x1b[201~")
    terminal.sees("typed")
    for _ in ("as painted row by row", "as composed whole"):
        terminal.settle()
        rows = bars(terminal.screen)[1:-1]  # between the tabs and the status line
        assert [row[-1] for row in rows] == [edge] * 38
        table = [row for row in rows if len(row) == 2]
        assert table == [table[0]] * (1 + len(SIGNS))
        assert [0, edge - 1, edge] in rows  # the composer
        terminal.stale_rows()  # has it paint everything afresh


def test_ask_keeps_a_table_s_columns_on_a_terminal(gateway):
    configure(gateway)
    gateway.script(Answer(Say(REPLY)))
    screen = Screen(80, 24)
    screen.feed(run_on_terminal("ask", "hi")[1])
    table = list(filter(None, bars(screen)))
    assert table == [table[0]] * (1 + len(SIGNS))


@pytest.mark.parametrize(
    ("environment", "depth"),
    [
        ({"TERM": "xterm"}, None),
        ({"TERM": "screen", "COLORTERM": "truecolor"}, None),
        ({"TERM": "screen.xterm-256color", "STY": "1.a", "COLORTERM": "truecolor"}, b"5"),
        ({"COLORTERM": "truecolor"}, b"2"),
    ],
)
def test_colours_suit_the_terminal_and_sixteen_are_its_own_palette(launch, environment, depth):
    terminal = launch(size=(120, 30), **environment)
    terminal.sees("Effort")
    terminal.settle()  # a frame may come in several reads
    assert set(re.findall(rb"[\[;]48;([25]);", terminal.raw)) == ({depth} if depth else set())
    if not depth:
        cells = [cell for row in terminal.screen.buffer.values() for cell in row.values()]
        assert {cell.bg for cell in cells} == {"default"}
        assert "max" in "".join(cell.data for cell in cells if cell.reverse)
        terminal.send("/theme nord\r")
        terminal.sees("nord needs more colours")
