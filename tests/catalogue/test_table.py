# SPDX-License-Identifier: Apache-2.0
"""The docs and the ready policies say what the catalogue tests."""

from tests.catalogue.entries import SERVERS, table
from tests.catalogue.libraries import entry as libraries
from tests.support import ROOT


def test_the_table_in_the_docs_is_the_catalogues():
    assert table() in (ROOT / "docs/servers.md").read_text(), table()


def test_each_ready_policy_with_keys_has_an_entry():
    texts = {path.stem: path.read_text() for path in (ROOT / "policies").glob("*.yaml")}
    with_keys = {name for name, text in texts.items() if "tls-keys:" in text}
    assert with_keys == {entry.name for entry in SERVERS}
    assert all("\njit: inspect\n" in texts[name] for name in with_keys)


def test_the_table_of_libraries_is_the_catalogues():
    assert libraries.table() in (ROOT / "docs/libraries.md").read_text(), libraries.table()


def test_each_shipped_profile_has_an_entry():
    shipped = {path.stem for path in (ROOT / "policies/profiles").iterdir()}
    assert shipped == {entry.library for entry in libraries.all_entries()}
