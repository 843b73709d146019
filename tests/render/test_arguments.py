from minichat.render.arguments import argument_sections


def shown(arguments, width=60):
    rows = [row for section in argument_sections(arguments) for row in section.rows(width)]
    return [row.text for row in rows]


def test_text_keeps_its_lines_and_none_can_pose_as_an_argument():
    assert shown({"edits": [{"new": "a\npath  b\\n\x1b[2J\n"}]}) == [
        "edits[0].new",
        "│ a",
        "│ path  b\\n\\u001b[2J",
        "│ ",
    ]


def test_values_that_would_look_alike_are_told_apart():
    arguments = {"a": 1, "b": "1", "c": " x", "d": "", "e": None, "f": [], "g": "x", "h\n": {}}
    assert [line.split(None, 1) for line in shown(arguments)] == [
        *(["a", "1"], ["b", '"1"'], ["c", '" x"'], ["d", '""']),
        *(["e", "null"], ["f", "[]"], ["g", "x"], ['"h\\n"', "{}"]),
    ]


def test_a_long_value_is_shown_whole():
    lines = [f"{n}" * 40 for n in range(120)]
    rows = shown({"text": "\n".join(lines)}, width=30)[1:]
    assert "".join(row.removeprefix("│ ") for row in rows) == "".join(lines)
