import os
import re
import shlex
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pathvalidate import is_valid_filename

from minichat.attach.sources.paths import Source, complete, dropped, mentions, resolve
from minichat.attach.sources.source import named_apart
from minichat.core.errors import AttachmentError
from tests.support.systems import set_user_folder
from tests.support.trees import write

SCREENSHOT = "Screenshot at 9.41.00\u202fAM.png"
NAMES = ["a.png", "b.png", "My File.png", "it's.png", "图 表.png", "图.png", "clip.mp4", "app"]
NAMES += [SCREENSHOT, "take#2", "x[1].txt", ".env", "src/main.py", "src/deep/more.py"]


@pytest.fixture
def cwd(tmp_path, monkeypatch):
    for name in NAMES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    set_user_folder(monkeypatch, tmp_path)
    return tmp_path


def names(sources, cwd):
    return [(source.location / source.pattern).relative_to(cwd).as_posix() for source in sources]


def mentioned(text, cwd):
    return [(text[m.start : m.end], *names(m.sources, cwd)) for m in mentions(text, cwd)]


FORMS = {
    "macos": lambda path: "".join("\\" + c if c in " '[]#" else c for c in path.as_posix()),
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
        ("?.png", ["?.png"]),
        ("~/src/**/*.py", ["src/**/*.py"]),
        ("**/*.py **/*.png", ["**/*.py", "**/*.png"]),
        ("My F*.png", ["My F*.png"]),
        ("src/ a.png", ["src", "a.png"]),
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


@pytest.mark.parametrize(
    ("written", "lines"),
    [("10-20", (10, 20)), ("10-", (10, None)), ("-20", (1, 20)), ("7", (7, 7)), ("7:12", (7, 7))],
)
def test_lines_follow_a_colon(cwd, written, lines):
    wanted = [Source(cwd / "src/main.py", lines=lines)]
    assert resolve(f"src/main.py:{written}", cwd) == wanted
    for text in (
        f"See @src/main.py:{written}.",
        f'@"src/main.py":{written}',
        f"@src/main.py:{written}呢",
    ):
        assert mentions(text, cwd)[0].sources == wanted
    # One line of a pasted path is a piece of an error message.
    assert dropped(f"~/src/main.py:{written}", cwd) == ([] if lines == (7, 7) else wanted)


@pytest.mark.parametrize(
    ("url", "wanted"),
    [
        ("https://a.test/net.py:2-3", Source("https://a.test/net.py", lines=(2, 3))),
        ("https://a.test/paper.pdf#3", Source("https://a.test/paper.pdf", (3, 3))),
        ("https://a.test:8080", Source("https://a.test:8080")),
        ("https://a.test/wiki/John_3:16-18", Source("https://a.test/wiki/John_3:16-18")),
    ],
)
def test_a_url_takes_ranges_too(cwd, url, wanted):
    assert resolve(url, cwd) == [wanted]


def test_a_glob_looks_into_one_folder_until_it_is_prepared(cwd, monkeypatch):
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    assert names(resolve("**/*.gif", cwd), cwd) == ["**/*.gif"]
    assert listed == [cwd]


def test_a_glob_may_start_in_a_folder_with_brackets(cwd):
    write(cwd, {"pages/[id]/a.tsx": ""})
    assert resolve("pages/[id]/*.tsx", cwd) == [Source(cwd / "pages/[id]", pattern="*.tsx")]


def test_files_of_one_name_are_named_by_their_paths(cwd):
    write(cwd, {"one/lib/index.ts": "", "two/lib/index.ts": ""})
    paths = ["one/lib/index.ts", "two/lib/index.ts"]
    for start in ("", "./", "~/", f"{cwd}/"):
        text = " ".join(f"@{start}{path}" for path in paths)
        assert [mention.sources[0].name for mention in mentions(text, cwd)] == paths
        assert [source.name for source in resolve(text.replace("@", ""), cwd)] == paths
    (alone,) = dropped(str(cwd / paths[0]), cwd)
    assert alone.name == "index.ts"
    assert named_apart([alone], taken=["index.ts"])[0].name == "lib/index.ts"
    assert [source.name for source in named_apart([alone, alone])] == ["index.ts"] * 2


@pytest.mark.parametrize(
    "word",
    ["gone.py", "src/gone", "./gone", "~/gone", "/gone/x", "gone/", "gone.py:2-3", "src/*.rs"],
)
def test_a_mention_that_looks_like_a_path_and_attaches_nothing_says_so(cwd, word):
    with pytest.raises(AttachmentError, match=re.escape(f"Can't find {word}. ")):
        mentions(f"Explain @{word}, please.", cwd)
    missing = []
    assert mentions(f"Explain @{word}, please.", cwd, missing.append) == []
    assert missing == [word]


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
        ("Read @src/*.py.", [("@src/*.py", "src/*.py")]),
        ("(@**/*.py)", [("@**/*.py", "**/*.py")]),
        ("看@src/*.py是什么", [("@src/*.py", "src/*.py")]),
        ("See @src/* and *@a.png*", [("@src/*", "src/*"), ("@a.png", "a.png")]),
        (
            "Explain @src/, @src/deep and @./!",
            [("@src/", "src"), ("@src/deep", "src/deep"), ("@./", ".")],
        ),
        ("看看＠图.png和＠a.png", [("＠图.png", "图.png"), ("＠a.png", "a.png")]),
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
        *("@.", "@Next", "@nobody", "@", "@*", "@ap?", "@...", '@"some words"', "@/"),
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


@given(file_names.filter(lambda name: not name.startswith(".") and is_valid_filename(name, "auto")))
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
        assert all(text[m.start] in "@＠" and m.sources for m in mentions(text, Path(folder)))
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
    monkeypatch.setattr(
        "minichat.attach.sources.mentions.find", lambda word, cwd: looked_up.append(word)
    )
    assert mentions(':@}"' * 500, cwd) == []
    assert len(looked_up) < 10 * 500


def test_a_path_may_hold_at_signs(cwd):
    (cwd / "@scope").mkdir()
    (cwd / "@scope/icon@2x.png").touch()
    assert mentioned("@./@scope/icon@2x.png.", cwd)[0][1:] == ("@scope/icon@2x.png",)
