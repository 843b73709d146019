"""The screen in Chinese, and the marks that a Chinese input method types."""

import pytest

from minichat.core.language import use_language
from minichat.render.layout import hint_rows
from minichat.render.transcript.turns import thought_line
from tests.support.driving import running, sent
from tests.support.systems import unix_shell


@pytest.fixture
def chinese(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    use_language("auto")
    yield
    use_language("en")


async def test_help_notices_and_errors_are_in_chinese(start, chinese):
    async with start(size=(80, 24)) as user:
        await user.sees("想聊点什么？", "F1 帮助")
        await user.enter("/stop")
        await user.sees("没有可停止的内容。")
        await user.enter("/chats 7")
        await user.sees("没有对话 7。")
        await user.press("f1")
        await user.sees("快捷键", "换行")


def test_a_time_has_its_unit_in_chinese(chinese):
    (row,) = thought_line(2.5).rows(40)
    assert "".join(span.text for span in row.spans).endswith("2.5 秒")


@pytest.mark.parametrize("query", ["主题", "choose a theme"])
async def test_the_palette_is_searched_in_both_languages(start, chinese, query):
    async with start() as user:
        await user.press("ctrl+p")
        await user.sees("新对话 /new")
        await user.type(query)
        await user.misses("新对话 /new")
        await user.sees("选择主题")


async def test_a_chinese_locale_offers_the_chinese_host_first(tmp_path, chinese):
    async with running(tmp_path) as user:
        await user.sees("选择服务商")
        picker = user.view.dialogs[0]
        await user.until(lambda: picker.choices)
        assert (picker.choices[0].value, picker.index) == ("minimax-cn", 0)


@pytest.mark.parametrize("typed", ["／temperature 0.5", "、temperature 0.5", "、temp\t0.5"])
async def test_a_full_width_slash_starts_a_known_command(start, typed):
    async with start() as user:
        await user.press(*("tab" if key == "\t" else key for key in typed), "enter")
        await user.until(lambda: user.chat.conversation.params.temperature == 0.5)


@pytest.mark.parametrize("typed", ["、顿号", "、new的用法", "／usr", "！太好了", "！echo 是什么"])
async def test_prose_that_starts_with_such_a_mark_stays_text(start, gateway, typed):
    async with start() as user:
        await user.say(typed)
    assert sent(gateway)[0].body["messages"][0]["content"][0]["text"] == typed


@unix_shell
async def test_a_full_width_bang_runs_a_program_on_a_chinese_file(start, tmp_path, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/sh")
    (tmp_path / "报告.txt").write_text("hi")
    async with start() as user:
        await user.type("！cp 报告.txt copy")
        await user.sees("Shell command")
        await user.press("enter")
        await user.until((tmp_path / "copy").exists)


async def test_a_full_width_at_sign_attaches(start, gateway, tmp_path):
    (tmp_path / "报告.txt").write_text("swordfish")
    async with start() as user:
        await user.say("看看＠报告.txt，好吗")
    assert b"swordfish" in sent(gateway)[0].raw


def test_a_key_stays_on_one_row_with_its_verb():
    rows = hint_rows([("y", "仅本次"), ("n", "拒绝"), ("Esc", "停止")], 25)
    assert [row.text for row in rows] == ["y 仅本次 · n 拒绝", "Esc 停止"]
