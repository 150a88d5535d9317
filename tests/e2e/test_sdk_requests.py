# SPDX-License-Identifier: Apache-2.0
"""Requests for domains: libkeywall's client, and the daemon's answers."""

import os
import resource
import signal
import socket
import struct
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import grpc
import pytest

from tests.e2e.daemon import ask, pids, running_daemon
from tests.e2e.keep import Requester, domains, install
from tests.e2e.protected import under
from tests.support import KEYWALL, TESTBIN, keywall

REQUEST = "/keywall.v1.Sdk/RequestDomain"


@pytest.fixture
def daemon(public_tmp, monkeypatch):
    for started in running_daemon(public_tmp, monkeypatch):
        install(started, max_processes=2)
        yield started


def requested(process):
    (listed,) = ask("domains", process.pid)["processes"]
    return [domain["name"] for domain in listed["domains"] if domain["requested"]]


def test_the_daemon_records_a_request_until_release_or_death(daemon):
    with Requester() as process:
        assert requested(process) == []
        assert [process.ask(name) for name in ("a", "a", "b", "-a")] == ["success"] * 4
        assert requested(process) == ["a", "b"]
        assert (process.ask("-a"), requested(process)) == ("success", ["b"])
        assert "(not requested)" in keywall("domains").stdout
        assert process.ask("-a") == "the domain has not been requested"
        assert len(list(Path(f"/proc/{process.pid}/task").iterdir())) == 1
        assert len(list(Path(f"/proc/{process.pid}/fd").iterdir())) == 3
        process.kill()
    assert pids() == []


def test_a_caller_without_a_policy_is_told_so(daemon):
    with Requester("env") as process:
        assert process.ask("a").startswith("no Keywall policy applies")
    assert daemon.call(REQUEST, b"\x0a\x01a") == grpc.StatusCode.PERMISSION_DENIED


def test_an_unknown_name_is_told_so(daemon):
    with Requester() as process:
        for name in ("z", "z" * 200):
            assert process.ask(name) == "the policy has no sdk domain of that name"


def test_the_quota_is_freed_by_release_and_by_death(daemon):
    with Requester() as first, Requester() as second, Requester() as third:
        assert [first.ask("a"), second.ask("a"), first.ask("a"), third.ask("b")] == ["success"] * 4
        assert "max-processes" in third.ask("a")
        assert [second.ask("-a"), third.ask("a")] == ["success"] * 2
        assert "max-processes" in second.ask("a")
        first.kill()
        first.wait()
        assert second.ask("a") == "success"


def test_a_stopped_daemon_times_out_and_a_dead_one_is_unreachable(daemon):
    with Requester(timeout_ms=200) as hasty, Requester() as process:
        assert process.ask("a") == "success"
        daemon.process.send_signal(signal.SIGSTOP)
        os.waitpid(daemon.process.pid, os.WUNTRACED)
        assert hasty.ask("b") == "keywalld didn't answer in time"
        daemon.process.kill()
        daemon.process.wait()
        assert process.ask("b") == "can't reach keywalld; is it running?"
        assert process.ask("-a") == "success"


def frame(kind, flags, stream, payload=b""):
    return struct.pack(">IBI", len(payload) << 8 | kind, flags, stream) + payload


def reply(message, prefix=None):
    """A whole HTTP/2 answer with gRPC's status 0."""
    body = (prefix or struct.pack(">BI", 0, len(message))) + message
    status = frame(1, 5, 1, b"\x00\x0bgrpc-status\x010")
    return frame(4, 0, 0) + frame(1, 4, 1, b"\x88") + frame(0, 0, 1, body) + status


def test_the_client_holds_an_answer_to_its_grant(daemon):
    with Requester() as process, socket.socket(socket.AF_UNIX) as impostor:
        (listed,) = ask("domains", process.pid)["processes"]
        grant, pkey = int(listed["grant"], 16), listed["domains"][0]["pkey"] or 0
        right = struct.pack("<BQBB", 9, grant, 16, pkey)
        wrong = [
            reply(struct.pack("<BQBB", 9, grant, 16, pkey ^ 1)),
            reply(struct.pack("<BQBB", 9, grant ^ 1, 16, pkey)),
            reply(right, prefix=struct.pack(">BI", 1, len(right))),
            reply(right, prefix=struct.pack(">BI", 0, 1 << 31)),
            reply(b"\xff" * 9),
            reply(right * 100),
            b"HTTP/1.1 200 OK\r\n\r\n" * 9,
        ]
        (daemon.runtime / "sdk.sock").unlink()
        impostor.bind(str(daemon.runtime / "sdk.sock"))
        impostor.listen()

        def answer(bytes_):
            with impostor.accept()[0] as connection:
                connection.recv(4096)
                connection.sendall(bytes_)
                with suppress(ConnectionResetError):
                    while connection.recv(4096):
                        pass

        for bytes_ in [*wrong, reply(right)]:
            (thread := threading.Thread(target=answer, args=[bytes_])).start()
            assert process.ask("a").startswith(
                "keywalld's answer" if bytes_ in wrong else "success"
            )
            thread.join()


@pytest.mark.both_places
def test_a_domain_without_a_key_fails_only_at_its_request(backend, tmp_path):
    """With three keys, the monitor takes two and the first domain the third."""
    under(tmp_path, backend, domains(), "true")
    launcher = (KEYWALL, "run", "--policy", tmp_path / "subject.yaml", "--")
    with Requester(*launcher) as control:
        assert [control.ask("a"), control.ask("b")] == ["success"] * 2
    hog = ("sh", "-c", f'LD_AUDIT={TESTBIN}/libkey-hog.so:$LD_AUDIT exec "$@"', "sh")
    with Requester(*launcher, *hog) as process:
        assert process.ask("a") == "success"
        assert process.ask("b").startswith("no protection key" if backend == "pku" else "success")


@pytest.mark.both_places
def test_the_cpp_wrappers(backend, tmp_path):
    result = under(tmp_path, backend, domains("program", ""), TESTBIN / "keep-wrappers")
    missing = 'domain "missing": the policy has no sdk domain of that name'
    assert result.stdout.splitlines() == ["42", "-1", missing]


def test_bad_messages_and_idle_connections_leave_the_daemon_answering(daemon):
    name = b"\x0a\x80\x01" + b"a" * 128
    assert daemon.call(REQUEST, name * 9000) == grpc.StatusCode.RESOURCE_EXHAUSTED
    gzipped = daemon.call(REQUEST, name * 9000, compression=grpc.Compression.Gzip)
    assert gzipped == grpc.StatusCode.UNIMPLEMENTED
    refusals = (grpc.StatusCode.INTERNAL, grpc.StatusCode.UNIMPLEMENTED)
    assert daemon.call(REQUEST, b"\xff\xff") in refusals

    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))
    greetings = [b"", b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0)]
    with ExitStack() as stack:
        for greeting in [b"\xff" * 64] * 10 + greetings * 1000:
            client = stack.enter_context(socket.socket(socket.AF_UNIX))
            client.connect(str(daemon.runtime / "sdk.sock"))
            client.sendall(greeting)
        with Requester() as process:
            assert process.ask("a") == "success"
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0])
    print(f"the daemon's peak: {peak} KiB")
    assert peak * 1024 < 80_000_000
