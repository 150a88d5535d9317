# SPDX-License-Identifier: Apache-2.0
"""With TLS keys alone no hook judges a read, so no descriptor of a key may reach its service."""

import json
import os
import shutil
import signal
import socket
from pathlib import Path

import pytest

from tests.e2e.tls.site import FOR_CTYPES, secret_line
from tests.guest.test_key_files import SERVICE, STATIC_CAT, Service, as_user
from tests.support import BUILD, KEYWALL, PYTHON, run

NOT_ALONE = -2046
USER = Path(__file__).with_name("key_user.py")
JEMALLOC = "LD_PRELOAD=libjemalloc.so.2"


@pytest.fixture
def service(module_daemon, public_tmp):
    service = Service(public_tmp, module_daemon)
    os.chown(service.key, SERVICE, SERVICE)
    yield service
    service.policy.unlink()


def judges_reads():
    return any(Path("/sys/fs/bpf/keywall").glob("*/private-files-links/kw_use_transfer"))


def use_key(service, scenario, **options):
    script = shutil.copy(USER, service.directory)
    library = shutil.copy(BUILD / "lib/libkeywall.so.1", service.directory)
    command = (PYTHON, "-I", "-S", script, scenario, service.key, library)
    return run(*as_user(SERVICE), *service.launch, *command, **options)


def receives(service, path):
    ours, theirs = socket.socketpair()
    with ours, theirs, path.open() as file:
        socket.send_fds(ours, [b"-"], [file.fileno()])
        result = use_key(service, "receive", stdin=theirs, check=True)
    return secret_line(service.key) in result.stdout


def test_the_domain_opens_a_key_only_where_no_other_thread_has_the_descriptor(service):
    service.install(**FOR_CTYPES)
    alone, beside_a_thread, stub = use_key(service, "threads").stdout.split("\n", 2)
    assert (alone, beside_a_thread) == ("read", str(NOT_ALONE))
    assert "BEGIN PRIVATE KEY" in stub and secret_line(service.key) not in stub
    assert service.events() == [] and not judges_reads()


def test_no_handler_runs_once_a_filter_has_kept_the_file_open(service):
    service.install(**FOR_CTYPES)
    result = use_key(service, "filter")
    assert (result.returncode, result.stdout) == (128 + signal.SIGILL, "read\n")
    assert result.stderr.startswith("keywall: a seccomp filter keeps a key's file from being")
    assert "Fatal Python error" not in result.stderr


def test_a_thread_from_before_main_changes_no_stub(service):
    def stub(*variables):
        return run(*service.launch, "env", *variables, "cat", service.key, check=True).stdout

    service.install()
    assert stub(JEMALLOC, "MALLOC_CONF=background_thread:true") == stub() != ""


def test_a_service_cannot_receive_a_descriptor_of_its_key(service):
    service.install(**FOR_CTYPES)
    assert receives(service, Path(shutil.copy(service.key, service.directory / "unlisted")))
    assert not receives(service, service.key)
    assert service.events() == [("denial", "private-file")]


def test_a_service_does_not_start_with_its_key_open(service):
    def start(path):
        with path.open() as file:
            return run(*service.launch, *STATIC_CAT, stdin=file)

    service.install()
    unlisted = Path(shutil.copy(service.key, service.directory / "unlisted"))
    assert secret_line(service.key) in start(unlisted).stdout
    result = start(service.key)
    assert (result.returncode, result.stdout) == (-signal.SIGKILL, "")
    assert service.events() == [("kill", "private-file")]
    assert "site.key" in run(KEYWALL, "why", service.name, check=True).stdout


def test_reads_are_judged_from_the_first_private_file_on(service):
    """This comes last, since the hooks stay."""
    service.install(**FOR_CTYPES)
    domains = {"z": {"protect": ["libz.so.1"], "private-files": ["/etc/secret"]}}
    policy = {"version": 1, "match": {"programs": ["/usr/bin/xz"]}, "domains": domains}
    assert not judges_reads()
    service.daemon.install(json.dumps(policy), "files")
    assert judges_reads() and not receives(service, service.key)
    (service.daemon.policies / "files.yaml").unlink()
    service.daemon.kill()
    service.daemon.start()
    assert judges_reads() and use_key(service, "threads").stdout.startswith("read\nread\n")
