# SPDX-License-Identifier: Apache-2.0
"""`keywall profile`: the rules that it takes from headers, and that its drafts load."""

import json

import pytest
from ruamel.yaml import YAML

from tests.support import ROOT, TESTBIN, keywall, run

TERSE = TESTBIN / "libterse.so"
HEADER = ROOT / "tests/e2e/drafted/terse.h"


def draft(*arguments):
    """What --json gives, and the profile in it."""
    found = json.loads(keywall("profile", "--json", *arguments, check=True).stdout)
    return found, YAML(typ="safe").load(found["profile"])


def library_of(folder, source):
    (folder / "one.c").write_text(source)
    run("cc", "-shared", "-fPIC", "-o", folder / "libone.so", folder / "one.c", check=True)
    return folder / "libone.so"


def test_types_and_names_give_the_rules():
    _, profile = draft(TERSE, "--header", HEADER)
    expected = {
        "terse_pump": {"stream": "out terse_stream"},
        "terse_squares": {"squares": "out count * 4", "count": "u64"},
        "terse_first": {"reader": "callback terse_reader"},
        "terse_print": {"file": "stream", "printed": "out i32"},
        "terse_cube": {"result_": "out 24"},
        "terse_has": {"path": "path"},
    }
    assert {name: profile["functions"][name] for name in expected} == expected
    assert profile["callbacks"]["terse_reader"]["buffer"] == "out length"
    assert profile["structs"]["terse_stream"]["size"] == 40
    assert profile["structs"]["terse_stream"]["fields"] == {
        "next_in": "0 in avail_in",
        "avail_in": "8 u32",
        "next_out": "16 cursor avail_out",
        "avail_out": "24 u32",
        "alloc": "32 hook",
    }
    assert "terse_tick" in profile["entries"]


def test_what_the_header_leaves_open_is_marked():
    found, _ = draft(TERSE, "--header", HEADER)
    doubted = {doubt.partition(":")[0] for doubt in found["doubts"]}
    assert doubted == {"terse_paint", "terse_stamp", "terse_ask"}
    assert found["undeclared"] == ["terse_secret"]
    assert found["profile"].count("# CHECK") == 4
    assert keywall("profile", TERSE, "--header", HEADER).stdout == found["profile"]


@pytest.mark.parametrize(
    "library",
    [
        *("libz.so.1", "liblzma.so.5", "libbz2.so.1.0", "libzstd.so.1", "libbrotlidec.so.1"),
        *("libpng16.so.16", "libjpeg.so.62", "libwebp.so.7", "libtiff.so.6", "libgif.so.7"),
        *("libfreetype.so.6", "libexpat.so.1", "libxml2.so.2", "libyaml-0.so.2", "libmagic.so.1"),
        *("libarchive.so.13", "libsqlite3.so.0", "libcrypto.so.3", "libelf.so.1"),
    ],
)
def test_the_draft_of_a_debian_library_loads(tmp_path, library):
    found, profile = draft(library)
    assert profile["functions"]
    (tmp_path / "profiles.d").mkdir(mode=0o755)
    (tmp_path / f"profiles.d/{library}.yaml").write_text(found["profile"])
    (tmp_path / "p.yaml").write_text(f"version: 1\ndomains:\n  x:\n    confine: [{library}]\n")
    errors = json.loads(keywall("check", "--json", tmp_path / "p.yaml").stdout)["errors"]
    # A host without keys refuses the policy, after it has checked the profile.
    assert not [error for error in errors if "protection keys" not in error["message"]]


def test_zlib_gets_the_layout_of_its_shipped_profile():
    _, profile = draft("libz.so.1")
    stream = profile["structs"][profile["functions"]["inflate"]["strm"].removeprefix("out ")]
    assert (stream["size"], stream["fields"]["next_out"]) == (112, "24 cursor avail_out")
    assert profile["functions"]["uncompress"]["dest"] == "out *destLen"
    assert profile["fits"] in ([1.2], [1.3])


def test_a_library_that_can_complain_and_exit_is_lent_that():
    assert draft("libjpeg.so.62")[1]["lends"] == ["exit", "stderr"]
    assert "lends" not in draft(TERSE, "--header", HEADER)[1]


def test_a_size_and_a_count_belong_to_the_buffer_before_them():
    reader = draft("libvorbisfile.so.3")[1]["callbacks"]["read_func"]
    assert reader == {"ptr": "out size * nmemb", "size": "u64", "nmemb": "u64"}


def test_an_allocator_is_known_by_its_prototype_alone():
    functions = draft("libpcre2-8.so.0")[1]["functions"]
    assert list(functions["pcre2_general_context_create_8"].values()) == ["hook", "hook"]


def test_a_frame_has_as_many_samples_as_its_handle_has_channels():
    functions = draft("libsndfile.so.1")[1]["functions"]
    assert functions["sf_open"]["returns"] == "remember sfinfo->channels"
    assert functions["sf_readf_int"]["ptr"] == "out frames * 4 * remembered(sndfile)"


def test_a_call_may_give_its_own_channels(tmp_path):
    prototype = "void clip(float *pcm, int frames, int channels, float *memory)"
    (tmp_path / "one.h").write_text(prototype + ";")
    library = library_of(tmp_path, prototype + " {}")
    rules = draft(library, "--header", tmp_path / "one.h")[1]["functions"]["clip"]
    assert (rules["pcm"], rules["memory"]) == ("out frames * 4 * channels", "out 4 * channels")


def test_include_folders_and_macros_reach_the_compiler(tmp_path):
    library = library_of(tmp_path, "void one(void *to) {}")
    (tmp_path / "more").mkdir()
    (tmp_path / "more/word.h").write_text("typedef WORD word;")
    (tmp_path / "one.h").write_text("#include <word.h>\nvoid one(word *got);")
    options = ("--header", tmp_path / "one.h", "-I", tmp_path / "more", "-D", "WORD=short")
    assert draft(library, *options)[1]["functions"] == {"one": {"got": "out i16"}}


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("void one(word *to);", "one.h:1:10: error: unknown type name 'word'"),
        ("void other(void);", "one.h declares no C function that the library exports"),
        (None, "one.h: No such file"),
    ],
)
def test_a_bad_header_is_named(tmp_path, header, message):
    if header:
        (tmp_path / "one.h").write_text(header)
    library = library_of(tmp_path, "void one(void) {}")
    result = keywall("profile", library, "--header", tmp_path / "one.h")
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("library", "message"),
    [
        ("libabsent.so.9", "libabsent.so.9"),
        (TERSE, "name them with --header"),
        ("libapt-private.so.0.0", "aren't installed"),
    ],
    ids=["absent", "unpackaged", "no-dev-package"],
)
def test_a_library_without_headers_is_refused(library, message):
    result = keywall("profile", library)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
