# SPDX-License-Identifier: Apache-2.0
"""The manual is short, its links lead somewhere, and its examples do what it says."""

import os
import re

import pytest

from tests.e2e.manual.transcript import follow, shows
from tests.support import BUILD, ROOT, run
from tests.tools.paths import project_files

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
MOST_WORDS = 24_200


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_dead(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return not target.exists() or bool(anchor and anchor not in anchors(target))


def links(page):
    return re.findall(r"\]\((?!https://)(.*?)\)", prose(page))


def test_no_link_is_dead():
    assert [
        (page.name, link) for page in PAGES for link in links(page) if is_dead(link, page)
    ] == []


def test_a_dead_link_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# It's here\n[a](#its-here) [b](a.md#gone) [c](b.md)\n```\n# gone\n```\n")
    assert [link for link in links(page) if is_dead(link, page)] == ["a.md#gone", "b.md"]


def test_the_code_names_only_pages_that_exist():
    named = set()
    for file in project_files():
        if "frozen" not in file.parts:  # A sample is never edited.
            text = file.read_text(errors="replace")
            named |= set(re.findall(r"(?<![\w/])docs/[\w-]+\.md(?:#[\w-]+)?", text))
    assert named and [link for link in named if is_dead(link, ROOT / "README.md")] == []


def test_the_readme_leads_to_every_page():
    reached = {ROOT / link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert set(PAGES) - reached == {ROOT / "README.md"}


def test_the_manual_keeps_to_its_length():
    assert sum(len(page.read_text().split()) for page in PAGES) <= MOST_WORDS


@pytest.mark.parametrize(
    ("output", "is_same"),
    [
        ("a[77]:  0 copies\nmore\nend\n", True),
        ("a[1]: 0 copies\nend\n", True),
        ("a[1]: 5 copies\nend\n", False),
        ("a[1]: 0 copies\nend\nmore\n", False),
    ],
)
def test_shown_output_may_differ_only_in_what_varies(output, is_same):
    assert shows("a[812]: 0 copies\n...\nend\n", output) == is_same


def test_the_sdks_domains_print_what_the_guide_shows(tmp_path):
    prefix = tmp_path / "prefix"
    run("cmake", "--install", BUILD / "sdk", "--prefix", prefix, check=True)
    (description,) = prefix.glob("**/keywall.pc")
    environment = {
        **os.environ,
        "PATH": f"{BUILD}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(description.parent),
        "LD_LIBRARY_PATH": str(description.parents[1]),
    }

    def shell(script):
        return run("sh", "-ec", script, cwd=tmp_path, env=environment)

    assert follow("docs/sdk.md", shell) == 10
