# SPDX-License-Identifier: Apache-2.0
"""Lists the protected processes and their domains, with stock grpcio.

protoc -I/usr/share/keywall/proto --python_out=. keywall/v1/keywall.proto
PYTHONPATH=. python3 list_domains.py
"""

import importlib
import os
import sys


def main() -> int:
    grpc = importlib.import_module("grpc")
    messages = importlib.import_module("keywall.v1.keywall_pb2")
    directory = os.environ.get("KEYWALL_RUNTIME_DIR", "/run/keywall")
    with grpc.insecure_channel(f"unix:{directory}/sdk.sock") as channel:
        domains = channel.unary_unary(
            "/keywall.v1.Keywall/Domains",
            messages.DomainsRequest.SerializeToString,
            messages.DomainsReply.FromString,
        )
        try:
            reply = domains(messages.DomainsRequest(), timeout=60)
        except grpc.RpcError as error:
            print(f"can't ask keywalld: {error.details()}", file=sys.stderr)
            return 1
    for process in reply.processes:
        for domain in process.domains:
            kind = messages.Kind.Name(domain.kind)
            held = " requested" if domain.requested else ""
            print(f"{process.pid} {domain.name} {kind} {domain.size} bytes{held}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
