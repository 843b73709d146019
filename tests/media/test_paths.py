import shlex
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minichat.core.errors import AttachmentError
from minichat.media.paths import MAX_GLOB_FILES, Source, complete, dropped, mentions, resolve

SCREENSHOT = "Screenshot at 9.41.00\u202fAM.png"
NAMES = ["a.png", "b.png", "My File.png", "it's.png", "图 表.png", "图.png", "clip.mp4", "app"]
NAMES += [SCREENSHOT, "take#2", "x[1].txt", ".env", "src/main.py", "src/deep/more.py"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in NAMES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    return tmp_path


def names(sources, home):
    return [source.location.relative_to(home).as_posix() for source in sources]


def mentioned(text, home):
    return [(text[m.start : m.end], *names(m.sources, home)) for m in mentions(text, home)]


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
def test_every_dropped_form_is_read_alone_and_in_company(home, form, separator):
    wanted = ["My File.png", "it's.png", "图 表.png", SCREENSHOT, "take#2", "x[1].txt"]
    texts = [FORMS[form](home / name) + separator for name in wanted]
    for read in (dropped, resolve):
        assert [names(read(text, home), home) for text in texts] == [[name] for name in wanted]
        assert names(read("".join(texts), home), home) == wanted


@pytest.mark.parametrize(
    "text",
    [
        *("", " ", "/", "~", "/help", "/tmp", "/model gpt", "a.png", "https://example.com/a.png"),
        *("~/a.png what is this?", "~/a.png\nwhy?", "~/a.png ~/gone.png", "~/*.png", "~\0", "'/"),
        pytest.param("/" + "x" * 5000, id="long name"),
        pytest.param("/usr/bin " * 120_000, id="a megabyte"),
    ],
)
def test_ordinary_text_is_not_a_drop(home, text):
    assert dropped(text, home) == []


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
def test_resolve(home, spec, wanted):
    assert names(resolve(spec, home), home) == wanted


@pytest.mark.parametrize(
    ("fragment", "clip"),
    [("1:10-1:40", (70, 100)), ("2.5-", (2.5, None)), ("-30", (0, 30)), ("1:00:00", (3600, None))],
)
def test_a_range_follows_a_hash(home, fragment, clip):
    wanted = [Source(home / "clip.mp4", clip)]
    assert resolve(f"clip.mp4#{fragment}", home) == wanted
    assert dropped(f"~/clip.mp4#{fragment}", home) == wanted
    assert mentions(f"See @clip.mp4#{fragment}.", home)[0].sources == wanted
    assert mentions(f'See @"clip.mp4"#{fragment}', home)[0].sources == wanted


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
def test_resolve_names_what_is_missing(home, spec, message):
    with pytest.raises(AttachmentError, match=message):
        resolve(spec, home)


def test_a_glob_has_a_cap(tmp_path):
    for number in range(MAX_GLOB_FILES):
        (tmp_path / f"{number}.txt").touch()
    assert len(resolve("*.txt", tmp_path)) == MAX_GLOB_FILES
    (tmp_path / "more.txt").touch()
    with pytest.raises(AttachmentError, match="more than 50 files"):
        resolve("*.txt", tmp_path)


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
def test_mentions(home, text, wanted):
    assert mentioned(text, home) == wanted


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
def test_other_uses_of_the_at_sign_stay_text(home, text):
    assert mentions(text, home) == []


@pytest.mark.parametrize(
    "text", ["@shot.png", "看@shot.PNG。", '@"my shot.pdf"', "@shot.mp4#1-2", "@shot*.jpg, ok"]
)
def test_a_missing_media_file_stops_the_send(home, text):
    with pytest.raises(AttachmentError, match=r"Can't find (my )?shot"):
        mentions(text, home)


@pytest.mark.parametrize("after", ["", ".", ").", "，好", "是什么"])
def test_a_mentioned_url_ends_before_the_prose(home, after):
    url = "https://example.com/My%20cat_(1).png"
    (mention,) = mentions(f"(@{url}{after}", home)
    assert mention.sources == resolve(url, home) == [Source(url)]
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
def test_completion(home, prefix, wanted):
    assert complete(prefix, home) == wanted


def test_completion_is_limited_and_leaves_out_hidden_files(home):
    assert complete("", home, limit=2) == ["a.png", "app"]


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
def test_an_endless_pattern_matches_nothing(home, piece):
    with pytest.raises(AttachmentError):
        resolve(piece * 5000, home)


def test_a_file_named_tilde_completes_to_itself(home):
    assert complete("~", home) == ["~/"]
    (home / "~").touch()
    assert complete("~", home) == ["~"]


def test_a_long_signed_url_is_kept_whole(home):
    url = "https://example.com/a.png?signature=" + "9" * 20_000
    assert mentions(f"@{url} and more", home)[0].sources == [Source(url)]
    with pytest.raises(AttachmentError, match="find more"):
        resolve(f"{url} more", home)
