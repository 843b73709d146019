import json
import re

import pytest
from rich.cells import cell_len

from minichat.demo.script import Refuse
from tests.support.running import configure, run

CHINESE = re.compile("[\u4e00-\u9fff]")


@pytest.fixture(params=["locale", "setting"])
def chinese(request, gateway, monkeypatch):
    if request.param == "locale":
        monkeypatch.delenv("LANGUAGE")
        monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    configure(gateway, language="zh" if request.param == "setting" else "auto")


def test_help_and_errors_are_chinese(chinese, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    shown = run("ask", "--help").stdout
    assert shown.startswith("用法") and "显示此帮助" in shown and "系统提示词" in shown
    assert max(map(cell_len, shown.splitlines())) <= 80
    for arguments, said in [
        (["list", "--nonsense"], "无法识别的参数：--nonsense"),
        (["ask", "--effort", "hihg", "Hi"], "max。你是想输入 'high' 吗？"),
    ]:
        done = run(*arguments)
        assert done.returncode == 2 and said in done.stderr


def test_json_the_exit_code_and_the_request_do_not_change(gateway):
    def ask(language):
        configure(gateway, language=language)
        gateway.script(Refuse(500))
        done = run("ask", "--json", "--no-save", "--tools", "--protocol", "chat", "Hi", piped=b"x")
        return done, gateway.requests[-1].raw

    (english, sent), (chinese, sent_too) = ask("en"), ask("zh")
    assert CHINESE.search(chinese.stderr) and not CHINESE.search(english.stderr)
    assert (chinese.returncode, chinese.stdout, sent_too) == (1, english.stdout, sent)
    assert english.returncode == 1 and "busy or failing" in json.loads(chinese.stdout)["error"]


def test_doctor_keeps_its_columns(gateway):
    configure(gateway, language="zh")
    shown = run("doctor").stdout
    assert "未发现问题" in shown
    labels = [re.match(r"  \S.*?  +", line) for line in shown.splitlines()]
    assert {cell_len(label[0]) for label in labels if label and CHINESE.search(label[0])} == {22}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_only_a_chinese_start_reads_a_catalogue(gateway, language):
    configure(gateway, language=language)
    watch = "import sys\nsys.addaudithook(lambda event, given: event == 'open' and print(given[0]))"
    opened = run("list", before=watch).stdout.splitlines()
    assert any(path.endswith(".mo") for path in opened) == (language == "zh")


def test_a_secret_in_a_base_urls_query_reaches_no_message_or_export(gateway):
    configure(gateway)
    gateway.script(Refuse(400, message="No route for ?sig=hush-hush-12345"))
    url = f"{gateway.url}/v1?sig=hush-hush-12345"
    failed = run("ask", "--json", "--base-url", url, "-m", "any", "Hi")
    chat = json.loads(failed.stdout)["conversation"]
    exports = [run("export", chat, "--format", format) for format in ("md", "json", "html")]
    for done in (failed, run("doctor", "-c"), *exports):
        assert done.stdout and "hush" not in done.stdout + done.stderr
