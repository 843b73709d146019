import shlex
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minichat.core.errors import AttachmentError
from minichat.media.paths import Source, complete, dropped, mentions, resolve
from minichat.media.source import MAX_GLOB_FILES

SCREENSHOT = "Screenshot at 9.41.00\u202fAM.png"
NAMES = ["a.png", "b.png", "My File.png", "it's.png", "图 表.png", "图.png", "clip.mp4", "app"]
NAMES += [SCREENSHOT, "take#2", "x[1].txt", ".env", "src/main.py", "src/deep/more.py"]


@pytest.fixture
def cwd(tmp_path, monkeypatch):
    for name in NAMES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    return tmp_path


def names(sources, cwd):
    return [source.location.relative_to(cwd).as_posix() for source in sources]


def mentioned(text, cwd):
    return [(text[m.start : m.end], *names(m.sources, cwd)) for m in mentions(text, cwd)]


FORMS = {
    "macos": lambda path: "".join("\\" + c if c in " '[]#" else c for c in str(path)),
    "gnome": lambda path: shlex.quote(str(path)),
    "kitty": str,
    "windows": lambda path: f'"{path}"',
    "powershell": lambda path: "& '" + str(path).replace("'", "''") + "'",
    "uri": Path.as_uri,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("separator", [" ", "\n", "\r\n"])
def test_every_dropped_form_is_read_alone_and_in_company(cwd, form, separator):
    wanted = ["My File.png", "it's.png", "图 表.png", SCREENSHOT, "take#2", "x[1].txt"]
    texts = [FORMS[form](cwd / name) + separator for name in wanted]
    for read in (dropped, resolve):
        assert [names(read(text, cwd), cwd) for text in texts] == [[name] for name in wanted]
        assert names(read("".join(texts), cwd), cwd) == wanted


@pytest.mark.parametrize(
    "text",
    [
        *("", " ", "/", "~", "/help", "/tmp", "/model gpt", "a.png", "https://example.com/a.png"),
        *("~/a.png what is this?", "~/a.png\nwhy?", "~/a.png ~/gone.png", "~/*.png", "~\0", "'/"),
        pytest.param("/" + "x" * 5000, id="long name"),
        pytest.param("/usr/bin " * 120_000, id="a megabyte"),
    ],
)
def test_ordinary_text_is_not_a_drop(cwd, text):
    assert dropped(text, cwd) == []


@pytest.mark.parametrize(
    ("spec", "wanted"),
    [
        ("~/a.png", ["a.png"]),
        ("My File.png", ["My File.png"]),
        ("a.png 'My File.png' a.png", ["a.png", "My File.png"]),
        ("?.png", ["a.png", "b.png", "图.png"]),
        ("~/src/**/*.py", ["src/deep/more.py", "src/main.py"]),
        ("src/*", ["src/main.py"]),
        ("x[1].txt", ["x[1].txt"]),
    ],
)
def test_resolve(cwd, spec, wanted):
    assert names(resolve(spec, cwd), cwd) == wanted


@pytest.mark.parametrize(
    ("fragment", "clip"),
    [("1:10-1:40", (70, 100)), ("2.5-", (2.5, None)), ("-30", (0, 30)), ("1:00:00", (3600, None))],
)
def test_a_range_follows_a_hash(cwd, fragment, clip):
    wanted = [Source(cwd / "clip.mp4", clip)]
    assert resolve(f"clip.mp4#{fragment}", cwd) == wanted
    assert dropped(f"~/clip.mp4#{fragment}", cwd) == wanted
    assert mentions(f"See @clip.mp4#{fragment}.", cwd)[0].sources == wanted
    assert mentions(f'See @"clip.mp4"#{fragment}', cwd)[0].sources == wanted


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("a.png gone.png", "find gone.png in"),
        ("Your File.png", "find Your File.png"),
        (r"C:\Users\me\gone.png", r"find C:\\Users\\me\\gone.png\."),
        ("*.gif", r"No file matches \*.gif"),
        ("  ", "nothing to attach"),
    ],
)
def test_resolve_names_what_is_missing(cwd, spec, message):
    with pytest.raises(AttachmentError, match=message):
        resolve(spec, cwd)


def test_a_glob_has_a_cap(tmp_path):
    for number in range(MAX_GLOB_FILES):
        (tmp_path / f"{number}.txt").touch()
    assert len(resolve("*.txt", tmp_path)) == MAX_GLOB_FILES
    (tmp_path / "more.txt").touch()
    with pytest.raises(AttachmentError, match="more than 50 files"):
        resolve("*.txt", tmp_path)


def test_a_glob_that_finds_nothing_is_stopped_at_its_time_limit(tmp_path, monkeypatch):
    (tmp_path / "a" / "b").mkdir(parents=True)
    monkeypatch.setattr("minichat.media.source.GLOB_SECONDS", -1)
    with pytest.raises(AttachmentError, match=r"\*\*/\*\.png has too many folders to search"):
        resolve("**/*.png", tmp_path)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("What is @a.png?", [("@a.png", "a.png")]),
        ("(@a.png), **@b.png**.", [("@a.png", "a.png"), ("@b.png", "b.png")]),
        ("@a.png,@b.png's", [("@a.png", "a.png"), ("@b.png", "b.png")]),
        ('@"My File.png"!', [('@"My File.png"', "My File.png")]),
        (r"@My\ File.png now", [(r"@My\ File.png", "My File.png")]),
        ("@it's.png", [("@it's.png", "it's.png")]),
        ("看看@图.png，还有@a.png是什么。", [("@图.png", "图.png"), ("@a.png", "a.png")]),
        ("Read @src/*.py.", [("@src/*.py", "src/main.py")]),
        ("`x` @~/.env `y`", [("@~/.env", ".env")]),
        ("A stray ` then\n\n@a.png and `", [("@a.png", "a.png")]),
        ("```\n@b.png\n```\n@a.png", [("@a.png", "a.png")]),
    ],
)
def test_mentions(cwd, text, wanted):
    assert mentioned(text, cwd) == wanted


@pytest.mark.parametrize(
    "text",
    [
        *("me@a.png", "me@example.com", "icon@2x.png", "图标@2x.png", "https://x.com/@a.png"),
        *("@app.route", "@app.route('/shot.png')", "@file(shot.png)", "@scope/package"),
        *("@src", "@src/", "@nobody", "@", "@*", "@ap?", "@...", '@"some words"', "@/"),
        *("`@a.png`", "``a ` @gone.png``", "```py\n@a.png\n```", "~~~\n@a.png", "`` @a.png ``"),
        "````\n```\n@a.png\n```\n````",
    ],
)
def test_other_uses_of_the_at_sign_stay_text(cwd, text):
    assert mentions(text, cwd) == []


@pytest.mark.parametrize(
    "text", ["@shot.png", "看@shot.PNG。", '@"my shot.pdf"', "@shot.mp4#1-2", "@shot*.jpg, ok"]
)
def test_a_missing_media_file_stops_the_send(cwd, text):
    with pytest.raises(AttachmentError, match=r"Can't find (my )?shot"):
        mentions(text, cwd)


@pytest.mark.parametrize("after", ["", ".", ").", "，好", "是什么"])
def test_a_mentioned_url_ends_before_the_prose(cwd, after):
    url = "https://example.com/My%20cat_(1).png"
    (mention,) = mentions(f"(@{url}{after}", cwd)
    assert mention.sources == resolve(url, cwd) == [Source(url)]
    assert mention.sources[0].name == "My cat_(1).png"


@pytest.mark.parametrize(
    ("prefix", "wanted"),
    [
        ("my", [r"My\ File.png"]),
        (r"My\ F", [r"My\ File.png"]),
        ('"My F', [r"My\ File.png"]),
        ("~/sr", ["~/src/"]),
        ("src/", ["src/deep/", "src/main.py"]),
        (".", [".env"]),
        ("gone/", []),
        ("a.png/", []),
    ],
)
def test_completion(cwd, prefix, wanted):
    assert complete(prefix, cwd) == wanted


def test_completion_is_limited_and_leaves_out_hidden_files(cwd):
    assert complete("", cwd, limit=2) == ["a.png", "app"]


PIECES = [*"ab .,'\"`\\~@#*?[]()&$%-图，“\u202f", ".png", "#1-2"]
file_names = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


@given(file_names.filter(lambda name: not name.startswith(".")))
def test_any_name_is_read_back_from_its_completion_and_from_a_drop(name):
    with tempfile.TemporaryDirectory() as folder:
        cwd = Path(folder)
        (cwd / name).touch()
        wanted = [Source(cwd / name)]
        (completion,) = complete("", cwd)
        assert resolve(completion, cwd) == wanted
        assert [m.sources for m in mentions(f"See @{completion} now", cwd)] == [wanted]
        for form in ("gnome", "kitty", "uri"):
            assert dropped(FORMS[form](cwd / name), cwd) == wanted


@given(st.lists(st.sampled_from([*PIECES, "\0", "\n", "\ud800", "file://", "http://", " @"])))
def test_any_text_gives_sources_or_a_message(pieces):
    text = "".join(pieces)
    with tempfile.TemporaryDirectory() as folder, suppress(AttachmentError):
        (Path(folder) / "a.png").touch()
        assert all(source.location.exists() for source in dropped(text, Path(folder)))
        assert all(text[m.start] == "@" and m.sources for m in mentions(text, Path(folder)))
        assert resolve(text, Path(folder))


@pytest.mark.parametrize("piece", ["**a/", "[a", "?"])
def test_an_endless_pattern_matches_nothing(cwd, piece):
    with pytest.raises(AttachmentError):
        resolve(piece * 5000, cwd)


def test_a_file_named_tilde_completes_to_itself(cwd):
    assert complete("~", cwd) == ["~/"]
    (cwd / "~").touch()
    assert complete("~", cwd) == ["~"]


def test_a_long_signed_url_is_kept_whole(cwd):
    url = "https://example.com/a.png?signature=" + "9" * 20_000
    assert mentions(f"@{url} and more", cwd)[0].sources == [Source(url)]
    with pytest.raises(AttachmentError, match="find more"):
        resolve(f"{url} more", cwd)


def test_a_run_of_at_signs_costs_few_lookups_each(cwd, monkeypatch):
    looked_up = []
    monkeypatch.setattr("minichat.media.mentions.find", lambda word, cwd: looked_up.append(word))
    assert mentions(':@}"' * 500, cwd) == []
    assert len(looked_up) < 10 * 500


def test_a_path_may_hold_at_signs(cwd):
    (cwd / "@scope").mkdir()
    (cwd / "@scope/icon@2x.png").touch()
    assert mentioned("@./@scope/icon@2x.png.", cwd)[0][1:] == ("@scope/icon@2x.png",)
