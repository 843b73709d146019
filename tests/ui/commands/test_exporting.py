import json

import pytest


@pytest.mark.parametrize("name", ["~nobodyx/a.md", "x" * 300 + ".md"])
async def test_an_export_to_a_bad_name_is_explained(start, name):
    async with start() as user:
        await user.say("hi")
        await user.enter(f"/export {name}")
        await user.sees("Can't write")


async def test_export_writes_a_file_and_never_over_another(start, tmp_path):
    async with start() as user:
        await user.say("one")
        await user.enter("/export chat.json")
        await user.sees("Exported")
        await user.enter("/export chat.json")
        await user.sees("exists")
    assert "one" in json.dumps(json.loads((tmp_path / "chat.json").read_text()))
