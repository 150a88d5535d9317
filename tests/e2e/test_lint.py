"""./dev lint finds faults, and its cache hides none."""

import shutil

import pytest

from tests.support import ROOT
from tests.tools.lint import check


@pytest.fixture
def tidy(tmp_path, monkeypatch):
    monkeypatch.setattr(check, "CACHE", tmp_path / "cache")
    shutil.copy(ROOT / ".clang-tidy", tmp_path)
    source, header = tmp_path / "a.c", tmp_path / "a.h"
    source.write_text('#include "a.h"\n')

    def complaints(code):
        header.write_text(code)
        check._content_hash.cache_clear()
        command = ["clang-tidy", "--header-filter=.*", str(source), "--"]
        return check.Check("tidy", command, [source, header]).complaints()

    return complaints


def test_a_fault_in_a_header_is_found_after_a_clean_run_and_found_again(tidy):
    assert tidy("static inline int f(int a, int b) { return a == b; }\n") == ""
    for _ in range(2):
        assert "redundant-expression" in tidy("static inline int f(int a) { return a == a; }\n")
