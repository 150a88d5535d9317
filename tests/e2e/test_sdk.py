# SPDX-License-Identifier: Apache-2.0
"""`sdk` domains in both forms, on each back end. The scenarios in sdk/ check themselves."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.keep import PROGRAMS, domains, library
from tests.e2e.protected import SECRET, assert_stopped, threads_allowed, under
from tests.support import ROOT, keywall, run

pytestmark = pytest.mark.both_places
both_forms = pytest.mark.parametrize("form", PROGRAMS)


@pytest.fixture
def keep(backend, tmp_path):
    def start(*words, form="library", threads=False, directory=tmp_path, **rule):
        policy = threads_allowed(backend) if threads else None
        command = (PROGRAMS[form], *words)
        return under(directory, backend, domains(form, **rule), *command, policy=policy)

    return start


@pytest.fixture
def shared_file(tmp_path):
    path = tmp_path / "shared"
    path.write_bytes(bytes(256 << 10))
    return str(path)


def output(result):
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return result.stdout.strip()


@pytest.mark.parametrize(
    ("form", "place"),
    [("program", "heap"), ("program", "stack"), ("library", "state"), ("library", "data")],
)
def test_outside_code_cannot_read(keep, form, place):
    assert output(keep("read", place, form=form, outside="read-only")) == SECRET
    assert_stopped(keep("read", place, form=form), "read", "a")


def test_read_only_stops_a_write(keep):
    assert_stopped(keep("write", form="program", outside="read-only"), "wrote", "a")


@both_forms
@pytest.mark.parametrize("scenario", ["basics", "buffers", "nesting", "signal_inside", "threads"])
def test_scenario(keep, form, scenario):
    assert output(keep(scenario, form=form, threads=scenario == "threads")) == ""


def test_handles_are_checked(keep):
    assert output(keep("handles")) == ""


def test_max_size_bounds_the_heap(keep):
    assert 900 < int(output(keep("fill", max_size="1MiB"))) <= 1024


@both_forms
def test_release_wipes_and_closes_the_domain(keep, form):
    result = keep(
        "release", "data" if form == "library" else "heap", form=form, outside="read-only"
    )
    assert (result.returncode, result.stdout) == (-signal.SIGSEGV, "released\n")
    assert 'called an entry point without a request in domain "a"' in result.stderr


def test_no_secret_stays_in_a_register_or_on_the_stack(keep):
    assert output(keep("registers")) == "0 0 0 1"


@both_forms
def test_no_secret_stays_beside_a_narrow_result(keep, form):
    assert output(keep("narrow_results", form=form)) == f"0 {SECRET[-2:]} {SECRET}"


def test_a_callback_runs_outside(keep):
    assert output(keep("callback_reads", outside="read-only")) == SECRET
    assert_stopped(keep("callback_reads"), "read", "a")


def test_one_domain_cannot_read_another(keep):
    assert output(keep("other_domain_reads", "a")) == "1"
    assert_stopped(keep("other_domain_reads", "b"), "read", "b")


def test_a_thread_made_inside_starts_outside(keep):
    options = {"form": "program", "threads": True}
    assert output(keep("thread_made_inside_reads", outside="read-only", **options)) == SECRET
    assert_stopped(keep("thread_made_inside_reads", **options), "read", "a")


def test_inside_functions_refuse_to_work_outside(keep):
    for result in (keep("alloc_outside"), run(PROGRAMS["library"], "alloc_outside")):
        assert result.returncode == -signal.SIGABRT
        assert "works only inside an sdk domain" in result.stderr


def test_the_private_libc_agrees_with_glibc(keep, tmp_path):
    control = run(PROGRAMS["library"], "check_with_glibc", library("libc"), cwd=tmp_path)
    assert output(control) == output(keep("check", tmp_path / "file", sdk=library("libc")))
    assert abs(int(control.stdout)) > 1 << 32, "the line of a check that failed, and not the hash"


def test_two_threads_take_turns_by_a_condition_variable(keep):
    assert output(keep("turns", sdk=library("libc"), threads=True)) == ""


def test_a_library_may_have_packed_relocations(keep):
    assert "(RELR)" in run("readelf", "-d", library("packed"), check=True).stdout
    assert output(keep("check", sdk=library("packed"))) == "152"


def test_an_import_is_found_or_named(keep):
    assert output(keep("check", sdk=[library("needy"), library("needed")])) == "42"
    result = keep("check", sdk=library("needy"))
    assert result.returncode == 125
    assert "imports needed_function, which a domain doesn't offer" in result.stderr


def test_check_names_every_import_that_is_missing(tmp_path, write_policy):
    def check(body):
        source = f"""#include <keywall.h>
            #include <stdlib.h>
            #include <string.h>
            __attribute__((constructor)) static void start(void) {{ abort(); }}
            KW_ENTRY("x", long, f, char *text) {{ return {body}; }}"""
        built = tmp_path / "library.so"
        compile = ("gcc", "-shared", "-fPIC", f"-I{ROOT}/sdk/include", "-xc", "-", "-o", built)
        run(*compile, input=source, check=True)
        return keywall("check", write_policy(f"version: 1\ndomains:\n  x: {{sdk: {built}}}\n"))

    assert check("strlen(text)").returncode == 0
    result = check("system(text) + rand()")
    assert result.returncode == 1 and ":3:12: sdk: " in result.stderr
    assert "system, " in result.stderr and "rand, " in result.stderr


@pytest.mark.parametrize(
    ("source", "flag", "reason"),
    [
        ("__thread int v;", "-ftls-model=initial-exec", "-ftls-model=global-dynamic"),
        ("__thread int v;", "-mtls-dialect=gnu2", "-mtls-dialect=gnu"),
        ("extern __thread int v;", "-O2", "imports the thread-local variable v"),
        ("extern int optind;\n#define v optind\n", "-O2", "imports optind, which"),
    ],
)
def test_a_dependency_with_unreachable_variables_is_refused(keep, tmp_path, source, flag, reason):
    built = tmp_path / "library.so"
    text = f"{source} long needed_function(void) {{ return v; }}"
    run("gcc", "-shared", "-fPIC", flag, "-xc", "-", "-o", built, input=text, check=True)
    result = keep("check", sdk=[library("needy"), str(built)])
    assert result.returncode == 125 and reason in result.stderr


@pytest.mark.parametrize(
    ("name", "reason"),
    [("c", 'its entry points are for domain "c"'), ("needed", "declares no entry point")],
)
def test_a_library_without_the_domains_entries_is_refused(keep, name, reason):
    result = keep("basics", sdk=library(name))
    assert result.returncode == 125
    assert reason in result.stderr


def test_processes_share_memory_and_lose_no_update(keep, shared_file, tmp_path):
    def transfer(number):
        (directory := tmp_path / str(number)).mkdir()
        return output(keep("transfer", 3000, shared_file=shared_file, directory=directory))

    with ThreadPoolExecutor(3) as pool:
        assert max(map(int, pool.map(transfer, range(3)))) == 9000


def test_shared_memory_is_closed_outside(keep, shared_file):
    assert output(keep("read_shared", shared_file=shared_file, outside="read-only")) == "0"
    assert_stopped(keep("read_shared", shared_file=shared_file), "read", "a")


@pytest.mark.parametrize("moment", ["before", "meanwhile"])
def test_a_kill_inside_a_transaction_is_rolled_back(keep, shared_file, moment):
    assert output(keep("kill_inside", moment, shared_file=shared_file)) == "2"


@pytest.mark.parametrize(("size", "reason"), [(0, "over 64 KiB"), (99999, "holds something else")])
def test_an_unfit_shared_file_is_refused_and_left_alone(keep, tmp_path, size, reason):
    content = b"x" * size
    (path := tmp_path / "other").write_bytes(content)
    result = keep("transfer", 1, shared_file=str(path))
    assert (result.returncode, path.read_bytes()) == (125, content)
    assert reason in result.stderr


@pytest.mark.parametrize("rule", [{"private_files": ["/nowhere"]}, {"allow_syscalls": []}])
def test_keys_that_need_the_hooks_are_refused_without_them(keep, rule):
    result = keep("basics", **rule)
    assert result.returncode == 125
    assert "needs the hooks" in result.stderr
