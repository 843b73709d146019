import json
import re

from hypothesis import given
from hypothesis import strategies as st

from minichat.tools.names import api_names
from minichat.tools.schema import GROWTH_LIMIT, parameters

NAMES = st.sampled_from(
    ["a", "b", "a_b", "a.b", "a_a_b", "时间", "天气", "", "x" * 65, "read_file"]
)


@given(st.lists(st.tuples(NAMES, NAMES), unique=True))
def test_names_are_valid_unique_and_independent_of_order(tools):
    names = api_names(tools, ["read_file"])
    assert names == api_names(tools[::-1], ["read_file"])
    assert len({*names.values(), "read_file"}) == len(tools) + 1
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names.values())


def test_an_empty_schema_becomes_an_object():
    assert parameters({}) == {"type": "object", "properties": {}}


def test_references_are_inlined_but_data_that_looks_like_one_is_kept():
    point = {"type": "object", "properties": {"x": {"type": "number"}}, "required": ["x"]}
    data = {"definitions": {"type": "string"}, "$ref": {"default": {"$ref": "#/kept"}}}
    schema = {
        "$ref": "#/definitions/a~1b%20c",
        "definitions": {"a/b c": point},
        "required": ["at"],
        "properties": {
            "at": {"anyOf": [{"$ref": "#/definitions/a~1b%20c", "title": "At"}, True]},
            "lost": {"$ref": "#/nowhere", "title": "Lost"},
            "far": {"$ref": "other.json#/definitions/a~1b%20c"},
            **data,
        },
    }
    assert parameters(schema) == {
        "type": "object",
        "required": ["x", "at"],
        "properties": {
            "x": {"type": "number"},
            "at": {"anyOf": [point | {"title": "At"}, True]},
            "lost": {"title": "Lost"},
            "far": {},
            **data,
        },
    }


def test_a_recursive_reference_ends_in_its_type():
    inlined = parameters({"type": "object", "properties": {"next": {"$ref": "#"}}})
    assert inlined["properties"]["next"]["properties"] == {"next": {"type": "object"}}


def test_references_that_multiply_grow_within_the_limit():
    def level(number):
        fields = {name: {"$ref": f"#/$defs/{number + 1}"} for name in "abcdefgh"}
        return {"type": "object", "properties": fields}

    schema = level(0) | {"$defs": {str(number): level(number) for number in range(1, 40)}}
    inlined = parameters(schema)
    assert "$ref" not in json.dumps(inlined)
    assert len(json.dumps(inlined)) <= len(json.dumps(schema)) + GROWTH_LIMIT
    assert inlined["properties"]["a"] == inlined["properties"]["h"]
    assert "properties" in inlined["properties"]["h"]["properties"]["h"]
