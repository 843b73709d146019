from collections import Counter
from string import Formatter

import pytest

from minichat.core import language
from minichat.core.language import joined, phrase, plural, tr, translated
from scripts.catalogue import PACKAGES, compiled, phrases_in, translations


def fields(template):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(template) if name is not None}


@pytest.mark.parametrize("package", PACKAGES)
def test_every_phrase_has_a_compiled_translation_with_the_same_fields(package):
    """`python -m scripts.catalogue` lists what is missing, and compiles."""
    chinese = translations(package)
    assert sorted(chinese) == sorted(phrases_in(package))
    assert [k for k, v in chinese.items() if not v or fields(k) != fields(v)] == []
    assert compiled(package) == chinese


def test_packages_agree_on_a_phrase_that_they_share():
    """Their catalogues are read as one, so a word with two meanings needs two English texts."""
    pairs = {pair for package in PACKAGES for pair in translations(package).items()}
    assert [english for english, n in Counter(k for k, _ in pairs).items() if n > 1] == []


def test_a_phrase_reads_as_english_until_it_is_translated(monkeypatch):
    class Shouting:
        def gettext(self, template):
            return template.replace("file", "FILE").replace("Sent", "SENT")

    monkeypatch.setattr(language, "_catalogue", Shouting())
    files = plural("{count} file", "{count} files", 2)
    both = joined(" ", [phrase("Sent {what} to {who}.", what=files, who="{file}"), "A file."])
    assert both == "Sent 2 files to {file}. A file."
    assert translated(both) == "SENT 2 FILEs to {file}. A file."
    assert translated(joined(" ", ["好。", "Yes.", joined(", ", "ab")])) == "好。Yes. a，b"
    assert (tr("Sent {n}.", n=1), translated("Sent")) == ("SENT 1.", "Sent")


@pytest.mark.parametrize(
    ("variables", "chinese"),
    [
        ({"LANG": "zh_CN.UTF-8"}, True),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, False),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "zh_CN:en"}, True),
    ],
)
def test_the_locale_is_read_in_gettexts_order(monkeypatch, variables, chinese):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert language.locale_is_chinese() == chinese
