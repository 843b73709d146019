import base64
import json

import httpx

from minichat.core.params import EFFORTS
from minichat.demo.transport import transport
from tests.support import samples

TOOLS = [{"name": "list_files", "input_schema": {"type": "object"}}]


def test_tour_comes_once_and_the_report_every_turn(post, tmp_path):
    first = post("messages").json()["content"]
    assert "scripted" in first[1]["text"] and "Ctrl+O" in first[1]["text"]
    data = base64.b64encode(samples.image(tmp_path / "a", "GIF").read_bytes().ljust(2000)).decode()
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/gif", "data": data}}
    turns = [
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": first},
        {"role": "user", "content": [image]},
    ]
    second = post("messages", turns=turns, tools=TOOLS, output_config={"effort": "low"})
    text = second.json()["content"][1]["text"]
    assert "scripted" in text and "Ctrl+O" not in text
    assert "messages, `MiniMax-M3.1-Flash`, effort low" in text
    assert "3 turns, 1 reasoning block, 1 signature" in text
    assert "image/gif (2 KB)" in text and "`list_files`" in text


def test_more_effort_thinks_longer(post):
    usages = [post("chat", reasoning_effort=effort).json()["usage"] for effort in EFFORTS]
    counts = [usage["completion_tokens_details"]["reasoning_tokens"] for usage in usages]
    assert counts == sorted(set(counts))


def test_a_small_cap_leaves_only_reasoning(post):
    reply = post("messages", max_tokens=5).json()
    assert [block["type"] for block in reply["content"]] == ["thinking"]
    assert (reply["stop_reason"], reply["usage"]["output_tokens"]) == ("max_tokens", 5)


def test_a_question_about_files_lists_them(post):
    turns = [{"role": "user", "content": "Which files are here?"}]
    assert post("messages", turns=turns).json()["stop_reason"] == "end_turn"
    thought, call = post("messages", turns=turns, tools=TOOLS).json()["content"]
    assert (call["name"], call["input"]) == ("list_files", {})
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": "notes.txt"}
    turns.append({"role": "assistant", "content": [thought, call]})
    turns.append({"role": "user", "content": [result]})
    assert "notes.txt" in post("messages", turns=turns, tools=TOOLS).json()["content"][1]["text"]


async def test_in_process_transport_streams():
    async def body():
        yield b'{"model": "MiniMax-M3.1-Flash", "input": "Hi", '
        yield b'"stream": true, "max_output_tokens": 20}'

    headers = {"content-type": "application/json"}
    async with (
        httpx.AsyncClient(transport=transport(), base_url="http://demo.invalid") as client,
        client.stream("POST", "/v1/responses", content=body(), headers=headers) as response,
    ):
        events = [json.loads(data.partition(b"data: ")[2]) async for data in response.aiter_bytes()]
    thought = "".join(event.get("delta", "") for event in events)
    assert thought.startswith("I am a script")
    assert thought == events[-1]["response"]["output"][0]["content"][0]["text"]
