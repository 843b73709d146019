"""`ask` with --code, --schema and --prompt."""

import json

import pytest

from minichat.cli.ask.schema import Schema
from minichat.core.errors import UsageError
from minichat.demo.script import Answer, Say
from tests.support.running import configure, run

PERSON = {
    "type": "object",
    "properties": {"age": {"$ref": "#/$defs/age"}},
    "required": ["age"],
    "$defs": {"age": {"type": "integer"}},
}


@pytest.fixture
def ask(gateway):
    configure(gateway)

    def ask(*arguments, says=(), **options):
        gateway.script(*(Answer(Say(each)) if isinstance(each, str) else each for each in says))
        return run("ask", "--provider", "minimax", *arguments, **options)

    return ask


@pytest.fixture
def schema(tmp_path):
    path = tmp_path / "person.json"
    path.write_text(json.dumps(PERSON), encoding="utf-8-sig")
    return path


def last_said(gateway):
    return [block["text"] for block in gateway.requests[-1].body["messages"][-1]["content"]]


def test_code_is_printed_exactly_and_alone(ask):
    code = "all:\n\tcc -o a a.c  \n\n# 中\n"
    done = ask("--code", "A makefile", says=[f"Here:\n\n```make\n{code}```\n\nRun `make`."])
    assert (done.returncode, done.stdout, done.stderr) == (0, code, "")


@pytest.mark.parametrize("answer", ["I can't.", Answer(Say("```sh\nrm -r /tmp/"), finish="length")])
def test_prose_or_half_a_program_is_not_printed_as_code(ask, answer):
    done = ask("--code", "A script", says=[answer])
    assert (done.returncode, done.stdout) == (3, "")
    assert done.stderr


def test_an_answer_that_does_not_fit_is_asked_for_again_with_its_errors(ask, gateway, schema):
    done = ask("--schema", schema, "Who?", says=['{"age": "7"}', '```json\n{"age": 7}\n```'])
    assert (done.returncode, done.stdout) == (0, '{"age": 7}\n')
    assert "$.age: '7' is not of type 'integer'" in last_said(gateway)[0]
    first = gateway.requests[0].body
    assert json.dumps(PERSON) in first["messages"][0]["content"][0]["text"]
    assert "response_format" not in first


def test_after_three_misfits_nothing_is_printed(ask, gateway, schema):
    done = ask("--schema", schema, "Who?", says=["Sam", '{"age": NaN}', "{}", '{"age": 7}'])
    assert (done.returncode, done.stdout, len(gateway.requests)) == (3, "", 3)
    assert "'age' is a required property" in done.stderr


@pytest.mark.parametrize(("model", "native"), [("MiniMax-M3.1-Flash", True), ("MiniMax-M3", False)])
def test_only_flash_on_chat_is_held_to_the_schema_by_the_server(ask, schema, model, native):
    done = ask("--schema", schema, "-m", model, "--protocol", "chat", "--dry-run", "Who?")
    wanted = {"type": "json_schema", "json_schema": {"name": "answer", "schema": PERSON}}
    assert json.loads(done.stdout).get("response_format") == (wanted if native else None)


def test_no_reference_outside_the_file_is_followed(gateway, schema, tmp_path):
    path = tmp_path / "outer.json"
    for outer in (
        {"properties": {"a": {"$ref": f"{gateway.url}/person.json"}}},
        {"$id": f"{gateway.url}/outer.json", "items": {"$ref": "person.json"}},
        {"$ref": schema.as_uri()},
    ):
        path.write_text(json.dumps(outer))
        with pytest.raises(UsageError, match=r"person\.json, which is not in it"):
            Schema(path)
    # Nothing looks under an unknown keyword until an answer is checked.
    path.write_text(json.dumps({"$ref": "#/odd", "odd": {"$ref": f"{gateway.url}/person.json"}}))
    with pytest.raises(UsageError, match="not in it"):
        Schema(path).faults("{}")
    assert not gateway.requests


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"type": "object",}', "line 1"),
        ('{"type": "text"}', r"\$\.type"),
        ('{"$schema": []}', "not a valid JSON Schema"),
        ('{"pattern": "("}', r"\$\.pattern"),
        ("[]", "must hold an object"),
    ],
)
def test_a_bad_schema_is_refused_with_the_place(schema, text, cause):
    schema.write_text(text)
    with pytest.raises(UsageError, match=cause):
        Schema(schema)


def test_a_saved_prompt_takes_what_is_typed_or_else_what_is_piped(ask, gateway, home):
    (home / "prompts").mkdir()
    (home / "prompts" / "To French.MD").write_bytes(b"\xef\xbb\xbfSay <$input>\r\nin French.\r\n")
    ask("--prompt", "to-french", r"a \1 $input", piped=b"notes")
    assert last_said(gateway) == ["notes", "Say <a \\1 $input>\nin French."]
    ask("--prompt", "to-french", piped=b"hello\n")
    assert last_said(gateway) == ["Say <hello>\nin French."]
    done = ask("--prompt", "to-frnch", "Hi")
    assert (done.returncode, len(gateway.requests)) == (2, 2)
    assert "Did you mean 'to-french'?" in done.stderr
