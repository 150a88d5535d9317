# SPDX-License-Identifier: Apache-2.0
"""What the command prints for a reply of the daemon that is stored as VERB.txtpb.

No one daemon can be brought to use every field at once, or to give the same times and pids twice.
"""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc

from tests.support import ROOT, keywall, run


@contextmanager
def answering(verb, text):
    """Gives the runtime directory of a daemon whose only reply is this one, in text form."""
    protoc = ("protoc", f"--encode=keywall.v1.{verb.title()}Reply", "keywall/v1/keywall.proto")
    options = {"cwd": ROOT / "sdk/proto", "text": False, "check": True}
    reply = run(*protoc, input=text, **options).stdout

    # On the wire, a stream of one reply is the same as a plain reply.
    methods = {verb.title(): grpc.unary_stream_rpc_method_handler(lambda *_: iter([reply]))}
    service = grpc.method_handlers_generic_handler("keywall.v1.Keywall", methods)
    server = grpc.server(ThreadPoolExecutor(1), [service])
    with tempfile.TemporaryDirectory() as directory:
        server.add_insecure_port(f"unix:{directory}/admin.sock")
        server.start()
        try:
            yield directory
        finally:
            server.stop(None).wait()


def printed_json(sample):
    verb = sample.stem.partition("-")[0]
    with answering(verb, sample.read_bytes()) as directory:
        result = keywall(verb, "--json", env={**os.environ, "KEYWALL_RUNTIME_DIR": directory})
    assert result.stderr == ""
    return result.stdout
