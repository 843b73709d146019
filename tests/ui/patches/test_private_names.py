"""A patch whose private name is gone from Textual is skipped, and the chat still works."""

import sys

import pytest

from minichat.demo.script import Answer, Say
from minichat.ui.patches.private_names import NEEDS, can_patch, missing_names
from tests.support.systems import unix_terminal
from tests.support.terminal import terminals

FOR_ANOTHER_SYSTEM = "unix_driver" if sys.platform == "win32" else "windows_driver"
PATCHES = [patch for patch in NEEDS if patch != FOR_ANOTHER_SYSTEM]

# Renames these names all through Textual as it loads, as a new release of it might.
WITH_RENAMED = """
import types
from importlib.machinery import SourceFileLoader

def renamed(value):
    if isinstance(value, types.CodeType):
        return value.replace(co_names=renamed(value.co_names), co_consts=renamed(value.co_consts))
    if isinstance(value, tuple):
        return tuple(map(renamed, value))
    return value + "_v2" if isinstance(value, str) and value in {names!r} else value

def get_code(loader, module, stock=SourceFileLoader.get_code):
    code = stock(loader, module)
    return renamed(code) if module.partition(".")[0] == "textual" else code

SourceFileLoader.get_code = get_code
from minichat.ui.patches.private_names import can_patch
assert not any(map(can_patch, {patches!r}))
{more}
import minichat.cli.main as main
raise SystemExit(main.main())
"""


def without(patches, more=""):
    listed = " ".join(names for patch in patches for names in NEEDS[patch].values())
    names = {name for name in listed.split() if name.startswith("_") or name.isupper()}
    return "-c", WITH_RENAMED.format(names=names, patches=patches, more=more)


@pytest.fixture
def flags(gateway):
    return "--provider", "minimax", "--base-url", gateway.url


@pytest.mark.parametrize("patch", PATCHES)
def test_the_installed_textual_takes_every_patch(patch):
    assert missing_names(patch) == []
    assert can_patch(patch)


def test_a_missing_module_class_or_attribute_is_noticed(monkeypatch):
    needs = {"textual._gone": "a", "textual.app:Gone": "a", "textual.app:App": "_driver _gone"}
    monkeypatch.setitem(NEEDS, "example", needs)
    gone = ["textual._gone", "textual.app:Gone", "textual.app:App._gone"]
    assert missing_names("example") == gone


@unix_terminal
@pytest.mark.parametrize(
    "patches", [PATCHES, [patch for patch in PATCHES if patch not in ("unix_driver", "painting")]]
)
def test_the_chat_works_without_the_names(patches, gateway, flags):
    """Once on Textual's own driver, and once on ours."""
    gateway.script(Answer(Say("The ordinary path.")))
    with terminals() as launch:
        terminal = launch(*flags, program=without(patches))
        terminal.send("hi")
        terminal.sees("│ hi")
        terminal.send("\r")
        terminal.sees("The ordinary path.", "copy retry")
        terminal.send("\x11")
        assert terminal.ends() == 0
    assert "\x1b]2;hi · minichat\x07".encode() in terminal.raw


@unix_terminal
def test_a_crash_without_the_names_is_reported_with_no_variables(flags):
    fault = "from minichat.ui.widgets.composer import Composer; Composer.type = lambda *a, **k: 1/0"
    with terminals() as launch:
        terminal = launch(*flags, program=without(PATCHES, fault))
        terminal.send("a")
        assert terminal.ends() == 1
    assert b"ZeroDivisionError" in terminal.raw
    assert b"locals" not in terminal.raw
