# SPDX-License-Identifier: Apache-2.0
"""The installed man pages render cleanly, and have all that --help and keywall.h have."""

import os
import re

import pytest

from tests.e2e.manual.installed import install, options, spellings, verbs
from tests.support import ROOT, run

OPTION = r"(?<![\w-])(?:--?[a-z][a-z-]*|-[A-Z]\b)"


@pytest.fixture(scope="module")
def man(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    install("man", prefix)

    def render(page, width=1000):
        environment = {**os.environ, "LC_ALL": "C.UTF-8", "MANWIDTH": str(width)}
        result = run("man", "--warnings", "-M", prefix / "share/man", page, env=environment)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return render


def section(text, title):
    return re.search(rf"^{title}\n(.*?)^\S", text, re.M | re.S)[1]


def described(text):
    """The options that head a paragraph."""
    return set(re.findall(OPTION, " ".join(re.findall(r"^ {7}-.*", text, re.M))))


@pytest.mark.parametrize(
    "page", [source.stem for source in sorted(ROOT.glob("packaging/man/*.scd"))]
)
def test_a_page_fits_a_terminal(man, page):
    assert max(map(len, man(page, width=80).splitlines())) <= 80


def test_every_verb_has_its_options_and_no_others(man):
    page = man("keywall.1")
    common = described(section(page, "OPTIONS"))
    parts = re.findall(r"^   keywall (\w+)(.*)\n((?:\n| {7}.*\n)+)", section(page, "VERBS"), re.M)
    assert {verb for verb, _, _ in parts} == verbs()
    for verb, usage, text in parts:
        longest = {names[-1] for names in options("keywall", verb)}
        assert set(re.findall(OPTION, usage)) == longest - {"--help"}, verb
        assert described(text) - common == spellings("keywall", verb) - common, verb


def test_the_daemon_has_its_options_and_no_others(man):
    assert described(section(man("keywalld.8"), "OPTIONS")) == spellings("keywalld")


def test_the_sdk_has_its_functions_and_errors_and_no_others(man):
    def names(text):
        return set(re.findall(r"\bkw_\w+(?=\()|\bKW_ERROR_\w+", text))

    declared, page = names((ROOT / "sdk/include/keywall.h").read_text()), man("keywall.3")
    errors = names(section(page, "RETURN VALUE"))
    assert names(section(page, "SYNOPSIS")) | errors == declared
    assert names(section(page, "DESCRIPTION")) | errors == declared
