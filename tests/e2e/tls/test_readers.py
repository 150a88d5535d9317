# SPDX-License-Identifier: Apache-2.0
"""Whoever in the service opens a key, and by whatever path, gets a stub."""

import json
import os
import shutil
import subprocess

import pytest

from tests.e2e.tls.site import secret_line, verify
from tests.support import KEYWALL, PYTHON, background, run

SPELLINGS = {
    "relative": "os.chdir('keys'); text = open('site.key').read()",
    "untidy": "text = open(os.getcwd() + '//keys/./../keys/site.key').read()",
    "by a descriptor": "text = os.read(os.open('site.key', 0, dir_fd=os.open('keys', 0)), 9999)",
    "by /proc": "text = open(f\"/proc/self/fd/{os.open('keys/site.key', os.O_PATH)}\").read()",
    "symlink": "os.symlink('keys', name); text = open(name + '/site.key').read()",
    "hard link": "open('index.html'); os.link('keys/site.key', name); text = open(name).read()",
}
# Loads a key from its standard input, in a root with no file in it.
JAILED = """
import os, sys, ssl
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
os.chroot(sys.argv[1]); os.chdir("/")
with open("/pair", "w") as pair:
    pair.write(sys.stdin.read())
context.load_cert_chain("/pair")
print("loaded")
"""
AS_ROOT = ("unshare", "--map-root-user") if os.geteuid() else ()


@pytest.fixture
def key(site):
    return site.add("site", "p256")[0]


def assert_gets_a_stub(key, under, *command, **options):
    assert secret_line(key) in run(*command, check=True, **options).stdout
    text = run(*under, *command, check=True, **options).stdout
    assert "BEGIN PRIVATE KEY" in text and secret_line(key) not in text


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gets_a_stub(site, key, spelling):
    script = f"import os; name = str(os.getpid()); {SPELLINGS[spelling]}; print(text)"
    assert_gets_a_stub(key, site.under("auto"), PYTHON, "-I", "-c", script, cwd=site.directory)


def test_a_renewed_key_gets_a_stub_by_the_name_of_its_new_file(site):
    site.issue("site", "p256")
    script = "import sys\nfor line in sys.stdin: print(repr(open(line[:-1]).read()), flush=True)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with background(*site.under("auto"), PYTHON, "-I", "-c", script, **pipes) as reader:
        for number in (1, 2):
            site.issue("site", "p256", number)
            file = site.hosts["site"][1].resolve()
            print(file, file=reader.stdin, flush=True)
            text = reader.stdout.readline()
            assert "BEGIN PRIVATE KEY" in text and secret_line(file) not in text
        reader.stdin.close()
        reader.wait()


def test_a_key_that_arrives_with_its_directory_gets_a_stub(site, key):
    script = """
import os, time
os.rename("keys", "away"); time.sleep(0.1); open("index.html").close(); os.rename("away", "keys")
print(open("keys/site.key").read())
"""
    (site.directory / "index.html").touch()
    assert_gets_a_stub(key, site.under("auto"), PYTHON, "-I", "-c", script, cwd=site.directory)


def test_a_listed_file_that_a_helper_makes_from_a_key_works_like_the_key(site, key):
    pair = key.with_name("pair.key")
    run(
        *site.under("auto"), "sh", "-c", f"cat {site.certificate('site')} {key} >{pair}", check=True
    )
    assert secret_line(key) not in pair.read_text()
    load = f"import ssl; ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain('{pair}')"
    run(*site.under("auto"), PYTHON, "-I", "-c", load, check=True)
    assert run(PYTHON, "-I", "-c", load).returncode

    pair.rename(key)
    for command in ((*site.under("auto"), "cat", key), (KEYWALL, "verify", site.policy)):
        result = run(*command)
        assert result.returncode and "has written the key's stub over it" in result.stderr


def test_a_key_is_not_opened_for_reading_and_writing_at_once(site, key):
    command = ("sh", "-c", f"cat <>{key}")
    assert secret_line(key) in run(*command, check=True).stdout
    result = run(*site.under("auto"), *command)
    assert not result.stdout and "for reading and writing at once" in result.stderr


@pytest.mark.parametrize("wrapper", ["", "env -i", "env -i sh -c 'env -i \"$@\"' -"])
def test_a_helper_gets_a_stub_unless_the_policy_releases_it(site, key, backend, wrapper):
    command = ("sh", "-c", f"{wrapper} cat {key}; true")
    assert_gets_a_stub(key, site.under(backend), *command)
    assert secret_line(key) in run(*site.under(backend, children="release"), *command).stdout


def test_a_helper_has_no_other_domain_and_may_have_threads_and_keys_of_its_own(site, key, backend):
    own, certificate = site.add("own", "p256")
    own = own.rename(site.directory / "own.pem")
    script = f"""
import lzma, ssl, threading
ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain("{certificate}", "{own}")
threading.Thread(target=print, args=[lzma.decompress(lzma.compress(b"a"))]).start()
"""
    under = site.under(backend)
    policy = json.loads(site.policy.read_text())
    policy["domains"]["xz"] = {"protect": ["liblzma.so.5"]}
    site.policy.write_text(json.dumps(policy))
    result = run(*under, "sh", "-c", '"$@"; true', "-", PYTHON, "-I", "-c", script)
    assert result.stdout == "b'a'\n", result.stderr
    assert 'domain "xz" protected nothing' in result.stderr
    assert "that key is not protected" in result.stderr


def test_a_stub_from_one_helper_loads_in_the_empty_chroot_of_another(site, key, backend):
    """As with dovecot's config and imap-login."""
    jail = site.directory / "jail"
    jail.mkdir()
    script = f'cat {site.certificate("site")} {key} | "$@"'
    command = ("sh", "-c", script, "-", PYTHON, "-I", "-c", JAILED, jail)
    assert run(*AS_ROOT, *site.under(backend), *command, check=True).stdout == "loaded\n"
    assert secret_line(key) not in (jail / "pair").read_text()


def test_a_key_is_known_by_its_path_inside_a_chroot(site, key, backend):
    script = f"import os; os.chroot('{site.directory}'); print(open('/keys/site.key').read())"
    under = (*AS_ROOT, *site.under(backend))
    text = run(*under, PYTHON, "-I", "-c", "import ssl; " + script, check=True).stdout
    assert "BEGIN PRIVATE KEY" in text and secret_line(key) not in text


@pytest.mark.parametrize(("children", "is_exposed"), [("helpers", False), ("release", True)])
def test_verify_searches_all_that_the_program_has_started(site, key, children, is_exposed):
    shell = shutil.copy("/bin/sh", site.directory)
    run("ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", key.with_name("ssh.key"), check=True)
    key.with_name("ssh.key.pub").unlink()
    under = site.under("auto", children=children, match={"programs": [shell]})
    script = f"text = open('{key}').read(); print(flush=True); input()"
    command = (shell, "-c", '"$@"; true', "-", PYTHON, "-I", "-c", script)
    with background(*under, *command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as service:
        service.stdout.readline()
        report = verify(site.policy)
        service.communicate("\n")
    assert [bool(process["copies"]) for process in report["processes"]] == [False, is_exposed]
