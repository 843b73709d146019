import base64
import tempfile
from pathlib import Path

import pytest

from minichat.demo.messages import sign
from tests.support import gateway as gateway_module
from tests.support import samples
from tests.support.gateway import media
from tests.support.running import chatting, say

FLASH, M3 = "MiniMax-M3.1-Flash", "MiniMax-M3"
USER = {"role": "user", "content": "Hello"}
CAPS = {"chat": "max_completion_tokens", "responses": "max_output_tokens", "messages": "max_tokens"}


def written(make, *arguments, **options):
    with tempfile.TemporaryDirectory() as folder:
        return make(Path(folder, "sample"), *arguments, **options).read_bytes()


PNG, MP4, MOV = written(samples.png), written(samples.mp4, 5), written(samples.video, "mov")


def complaint(response):
    assert response.status_code == 400
    message = response.json()["error"]["message"]
    assert message.endswith("(2013)")
    return message


def effort(protocol, level):
    return {
        "chat": {"reasoning_effort": level},
        "responses": {"reasoning": {"effort": level}},
        "messages": {"output_config": {"effort": level}},
    }[protocol]


def assistant(*content):
    return {"role": "assistant", "content": list(content)}


def call(protocol, call_id="a", valid=True):
    function = {"name": "look", "arguments": "{}" if valid else "[]"}
    if protocol == "chat":
        entry = {"id": call_id, "type": "function", "function": function}
        return {"role": "assistant", "tool_calls": [entry]}
    if protocol == "responses":
        return {"type": "function_call", "call_id": call_id, **function}
    given = {} if valid else []
    return assistant({"type": "tool_use", "id": call_id, "name": "look", "input": given})


def result(protocol, call_id="a", text="seen"):
    if protocol == "chat":
        return {"role": "tool", "tool_call_id": call_id, "content": text}
    if protocol == "responses":
        return {"type": "function_call_output", "call_id": call_id, "output": text}
    block = {"type": "tool_result", "tool_use_id": call_id, "content": text}
    return {"role": "user", "content": [block]}


def tool(protocol, name="look", schema=None):
    entry = {"name": name, "input_schema" if protocol == "messages" else "parameters": schema}
    if protocol == "chat":
        return {"type": "function", "function": entry}
    return {"type": "function", **entry} if protocol == "responses" else entry


def showing(protocol, media_type, data, **options):
    kind = media_type.partition("/")[0]
    if isinstance(data, str):
        url, source = data, {"type": "url", "url": data}
    else:
        encoded = base64.b64encode(data).decode()
        url = f"data:{media_type};base64,{encoded}"
        source = {"type": "base64", "media_type": media_type, "data": encoded}
    block = {
        "chat": {"type": f"{kind}_url", f"{kind}_url": {"url": url, **options}},
        "responses": {"type": f"input_{kind}", f"{kind}_url": {"url": url, **options}},
        "messages": {"type": kind, "source": source | options},
    }[protocol]
    return [{"role": "user", "content": [block]}]


@pytest.mark.parametrize(
    ("protocol", "fields", "words"),
    [
        ("chat", {"thinking": {"type": "disabled"}}, "cannot be disabled"),
        ("messages", {"thinking": {"type": "disabled"}}, "cannot be disabled"),
        ("messages", {"model": M3, "thinking": {"type": "enabled"}}, "enabled is invalid"),
        ("messages", {"thinking": {"type": "adaptive", "budget_tokens": 9}}, "budget_tokens"),
        ("messages", {"system": [{"text": "x", "cache_control": {}}]}, "cache_control"),
        ("chat", {"reasoning_split": False}, "reasoning_split"),
        ("chat", {"temperature": 2.1}, "temperature"),
        ("chat", {"temperature": "1"}, "wrong type"),
        ("messages", {"temperature": -0.1}, "temperature"),
        ("messages", {"top_p": 1.1}, "top_p"),
        ("responses", {"temperature": 1.5}, "temperature"),
        ("responses", {"temperature": 0}, "temperature"),
        ("responses", {"top_p": 0}, "top_p"),
        ("chat", {"model": None}, "model is required"),
        ("chat", {"turns": []}, "must not be empty"),
        ("chat", {"turns": [{"role": "robot"}]}, "role robot"),
        ("messages", {"turns": [USER, USER]}, "alternate"),
        ("messages", {"turns": [USER, assistant({"type": "text", "text": ""}), USER]}, "empty"),
        ("messages", {"turns": [USER, assistant(), USER]}, "empty"),
        ("responses", {"turns": [USER, {"type": "reasoning", "summary": []}, USER]}, "a summary"),
    ],
)
def test_faults_of_one_protocol(post, protocol, fields, words):
    assert words in complaint(post(protocol, **fields))


def test_effort_follows_the_model_family(post, protocol):
    for model in (FLASH, "minimax/minimax-m3.1-flash", "MaaS_Minimax_M3.1_flash_20261019"):
        assert post(protocol, model=model, **effort(protocol, "xhigh")).is_success
        assert "disabled" in complaint(post(protocol, model=model, **effort(protocol, "none")))
    assert "effort" in complaint(post(protocol, **effort(protocol, "minimal")))
    assert "effort" in complaint(post(protocol, model=M3, **effort(protocol, "low")))
    switch = post(protocol, model=M3, **effort(protocol, "high"))
    assert switch.is_success == (protocol == "responses")
    assert post(protocol, model="other", **effort(protocol, "none")).is_success


def test_output_cap(post, protocol):
    assert post(protocol, **{CAPS[protocol]: 524_288}).is_success
    assert "at most" in complaint(post(protocol, **{CAPS[protocol]: 524_289}))
    assert "at least" in complaint(post(protocol, **{CAPS[protocol]: 0}))


def test_headers(http, post):
    del http.headers["anthropic-version"]
    assert "anthropic-version" in complaint(post("messages"))
    http.headers["authorization"] = "Bearer wrong"
    response = post("chat")
    assert response.status_code == 401
    assert response.json()["error"]["message"].endswith("(1004)")


def test_signature_binds_model_and_text(post):
    def replay(text, **signature):
        block = {"type": "thinking", "thinking": text, **signature}
        return post("messages", turns=[USER, assistant(block), USER])

    assert replay("Hm.", signature=sign(FLASH, "Hm.")).is_success
    assert replay("Hm.").is_success
    assert "signature" in complaint(replay("Hm!", signature=sign(FLASH, "Hm.")))
    assert "signature" in complaint(replay("Hm.", signature=sign(M3, "Hm.")))


def test_tool_history(post, protocol):
    asked, answered = call(protocol), result(protocol)
    assert post(protocol, turns=[USER, asked, answered]).is_success
    for words, turns in [
        ("has no tool call", [asked, result(protocol, "b")]),
        ("has no result", [asked]),
        ("has no result", [asked, USER]),
        ("duplicate", [asked, answered, asked, answered]),
        ("not a JSON object", [call(protocol, valid=False), answered]),
        ("is empty", [asked, result(protocol, text="")]),
    ]:
        assert words in complaint(post(protocol, turns=[USER, *turns]))


def test_tool_definitions(post, protocol):
    good = tool(protocol, schema={"type": "object"})
    assert post(protocol, tools=[good]).is_success
    for words, tools in [
        ("is required", [tool(protocol)]),
        ("$ref", [tool(protocol, schema={"properties": {"a": {"$ref": "#/$defs/a"}}})]),
        ("is invalid", [tool(protocol, "files.look", {})]),
        ("duplicate", [good, good]),
    ]:
        assert words in complaint(post(protocol, tools=tools))


def test_media(post, protocol):
    for media_type, data, options in [
        ("image/png", PNG, {"detail": "low"}),
        ("image/png", "https://example.com/a.png", {}),
        ("video/mp4", MP4, {"fps": 0.2, "max_long_side_pixel": 168}),
        ("video/mov", MOV, {}),
    ]:
        assert post(protocol, turns=showing(protocol, media_type, data, **options)).is_success
    for words, media_type, data, options in [
        ("not supported", "video/quicktime", MOV, {}),
        ("is not image/jpeg", "image/jpeg", PNG, {}),
        ("is not video/mp4", "video/mp4", MOV, {}),
        ("base64", "image/png", "data:image/png;base64,?", {}),
        ("http(s)", "image/png", "a.png", {}),
        ("detail", "image/png", PNG, {"detail": "auto"}),
        ("fps", "image/png", PNG, {"fps": 1}),
        ("fps", "video/mp4", MP4, {"fps": 6}),
        ("multiple of 28", "video/mp4", MP4, {"max_long_side_pixel": 200}),
        ("multiple of 28", "video/mp4", MP4, {"max_long_side_pixel": 140}),
    ]:
        turns = showing(protocol, media_type, data, **options)
        assert words in complaint(post(protocol, turns=turns))
    sized = post(protocol, turns=showing(protocol, "image/png", PNG, max_long_side_pixel=112))
    assert sized.is_success == (protocol != "responses")
    turns = showing(protocol, "image/png", PNG)
    turns[0]["content"][0]["detail"] = "low"
    assert "belongs beside" in complaint(post(protocol, turns=turns))


@pytest.mark.parametrize(
    ("words", "video", "options"),
    [
        ("params, 400", {"seconds": 4, "fps": 1}, {}),
        ("params, 400", {"seconds": 4, "fps": 1}, {"fps": 0.5}),
        ("params, 400", {"seconds": 1.5, "fps": 2}, {}),
        ("params, 400", {"seconds": 0.5}, {}),
        ("params, 400", {"seconds": 2, "fps": 5}, {"fps": 3}),
        ("aspect ratio", {"size": (2020, 10)}, {}),
        ("1800 seconds", {"times": [0, 1801], "fps": 1}, {}),
    ],
)
def test_videos_that_the_server_cannot_sample(post, words, video, options):
    turns = showing("chat", "video/mp4", written(samples.video, **video), **options)
    assert words in complaint(post("chat", turns=turns))
    assert post("chat", turns=turns, model="another-model").is_success


def test_images_that_the_server_cannot_see(post):
    for words, data in [
        ("params, 410", written(samples.png, (4, 40))),
        ("aspect ratio", written(samples.png, (2020, 10))),
        ("invalid image content", PNG[:60]),
    ]:
        assert words in complaint(post("chat", turns=showing("chat", "image/png", data)))
    assert "invalid video" in complaint(post("chat", turns=showing("chat", "video/mp4", MP4[:60])))


def test_sizes(post, monkeypatch):
    image = PNG.ljust(10_000_000)
    assert post("chat", turns=showing("chat", "image/png", image)).is_success
    assert "10 MB" in complaint(post("chat", turns=showing("chat", "image/png", image + b" ")))
    monkeypatch.setitem(media.SIZE_LIMITS, "video", len(MP4) - 1)
    assert "video exceeds" in complaint(post("chat", turns=showing("chat", "video/mp4", MP4)))
    monkeypatch.setattr(gateway_module, "BODY_LIMIT", 50)
    assert "body exceeds" in complaint(post("chat"))


def test_context_window(gateway, post, protocol):
    gateway.window = 100
    assert post(protocol).is_success
    long = [{"role": "user", "content": "four" * 101}]
    assert "context window exceeds limit" in complaint(post(protocol, turns=long))


def test_the_cap_counts_against_the_window_and_has_a_limit(gateway, post):
    assert "at most 262144" in complaint(post("chat", model="MiniMax-M4", max_tokens=262_145))
    gateway.window = 100
    assert "context window exceeds limit" in complaint(post("chat", max_tokens=100))
    assert post("chat", model="other", max_tokens=100).is_success
    gateway.self_hosted = True
    assert "maximum context length" in post("chat", model="other", max_tokens=100).text


def test_too_many_videos(post):
    video = {"type": "video_url", "video_url": {"url": "https://a.test/clip.mp4"}}
    turns = [{"role": "user", "content": [video] * 20}]
    assert post("chat", turns=turns).is_success
    turns.append({"role": "user", "content": [video]})
    assert "the num of video is larger than the limit:  20" in complaint(post("chat", turns=turns))


def test_uploads_expire(gateway, http, post, protocol):
    def upload(purpose):
        form = {"data": {"purpose": purpose}, "files": {"file": ("clip.mp4", MP4 + b"\r\n")}}
        return http.post("/v1/files/upload", **form).json()

    assert upload("other")["base_resp"]["status_code"] == 2013
    file_id = str(upload("video_understanding")["file"]["file_id"])
    assert gateway.uploads == {file_id: MP4 + b"\r\n"}
    turns = showing(protocol, "video/mp4", f"mm_file://{file_id}")
    assert post(protocol, turns=turns).is_success
    gateway.uploads.clear()
    assert f"file {file_id}" in complaint(post(protocol, turns=turns))


async def test_a_rerouted_model_takes_its_own_signature_back(gateway, origin, monkeypatch):
    monkeypatch.setenv("MINICHAT_API_KEY", gateway.key)
    gateway.reroutes[FLASH] = "MiniMax-M4"
    async with chatting(provider="minimax", base_url=origin) as chat:
        await say(chat, "One")
        answer = await say(chat, "Two")
    assert answer.model == "MiniMax-M4" and "1 signature" in answer.text
