from benchmarks.fuzz_markdown import copy_of, rows_of, whole

NOTES = "| Id | Note |\n|--|--|\n| 1 | one two three four five |\n| 2 | six |"


def shown(text, width=60):
    return [row.text.rstrip() for row in rows_of(whole(text), width)]


def test_columns_align():
    assert shown("Before\nleft | right | middle\n:-|-:|:-:\n缓 | **1** | ab") == [
        "Before",
        "",
        "left │ right │ middle",
        "─────┼───────┼───────",
        "缓   │     1 │   ab",
    ]


def test_cells_wrap_to_fit():
    assert shown(NOTES, 18) == [
        "Id │ Note",
        "───┼──────────────",
        "1  │ one two three",
        "   │ four five",
        "───┼──────────────",
        "2  │ six",
    ]


def test_a_table_too_wide_becomes_records():
    assert shown(NOTES, 14) == [
        "Id: 1",
        "Note: one two",
        "three four",
        "five",
        "──────────────",
        "Id: 2",
        "Note: six",
    ]


def test_records_end_on_text_even_with_empty_cells():
    assert shown("a|b\n-|-\nc|", 2) == ["a:", "c", "b:"]


def test_a_copy_has_tabs_for_borders():
    assert copy_of(rows_of(whole(NOTES), 18)) == "Id\tNote\n1\tone two three four five\n2\tsix\n"


def test_extra_missing_and_escaped_cells_lose_nothing():
    rows = shown("a|b\n-|-\nc|d|e\nf\ng\\|h|`i|j`\nk|l<br>m")
    assert rows[2:] == ["c   │ d|e", "f   │", "g|h │ i|j", "k   │ l", "    │ m"]


def test_a_long_table_keeps_its_columns_and_its_numbers_whole():
    rows = shown("n|word\n-|-\n" + "".join(f"{number}|x\n" for number in range(2000)))
    assert [row.split()[0] for row in rows[2:]] == [str(number) for number in range(2000)]
    assert len({row.index("│") for row in rows[2:]}) == 1
