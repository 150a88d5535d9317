#!/usr/bin/python3
# SPDX-License-Identifier: Apache-2.0
"""The same domain as issue.c uses, from Python, with nothing but ctypes.

    echo alice | keywall run --policy build/tokens.yaml -- python3 issue.py seed

Prints a token for each subject on standard input. "!public" prints the public key, and "!peek" is a
stray pointer that lands on the secret one.
"""

import ctypes
import os
import sys
from ctypes import c_char_p, c_long, c_size_t, c_void_p
from typing import Any

DOMAIN = b"tokens"
KEY_SIZE = 32
TOKEN_SIZE = 512

keywall = ctypes.CDLL("libkeywall.so.1")
keywall.kw_strerror.restype = c_char_p
keywall.kw_domain_entry.restype = c_void_p


def gate(name: bytes, result: Any, *parameters: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *parameters)(keywall.kw_domain_entry(DOMAIN, name))


def main(path: bytes) -> None:
    if error := keywall.kw_domain_request(DOMAIN, 0):
        sys.exit(f"issue.py: {keywall.kw_strerror(error).decode()}")
    load = gate(b"tokens_load", c_void_p, c_char_p, c_size_t)
    public_key = gate(b"tokens_public_key", c_long, c_char_p)
    sign = gate(b"tokens_sign", c_long, c_char_p, c_size_t, c_char_p)
    if not (key := load(path, len(path))):
        sys.exit(f"issue.py: can't read a seed of 32 bytes from {os.fsdecode(path)}")

    buffer = ctypes.create_string_buffer(TOKEN_SIZE)
    for line in sys.stdin.buffer:
        subject = line.rstrip(b"\n")
        if subject == b"!peek":
            answer = ctypes.string_at(key, KEY_SIZE).hex()
        elif subject == b"!public":
            public_key(buffer)
            answer = buffer.raw[:KEY_SIZE].hex()
        else:
            length = sign(subject, len(subject), buffer)
            answer = buffer.raw[:length].decode() if length > 0 else "bad subject"
        print(answer, flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: issue.py SEED_FILE")
    main(os.fsencode(sys.argv[1]))
