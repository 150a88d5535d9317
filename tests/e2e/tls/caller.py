# SPDX-License-Identifier: Apache-2.0
"""caller.py LIBKEYWALL KEY: calls the domain's entry point directly, and prints what it answers.

The numbers and layouts are those of sdk/openssl/calls.h.
"""

import ctypes
import json
import struct
import sys
from pathlib import Path

READ_FILE, LOAD_KEY, CLOSE, SIGN, OPERATE, GENERATE, AGREE = range(7)
EXTRACT, EXPAND, PRF, MAC, NEW_CIPHER, RECORD, TICKET, ENCAPSULATE = range(7, 15)
SHA256, X25519, X25519_ML_KEM = 672, 1034, -14
USE_SIGN, USE_DECRYPT = 0, 2

library = ctypes.CDLL(sys.argv[1])
library.kw_domain_entry.restype = ctypes.c_void_p
gate = library.kw_domain_entry(b"tls", b"kw_tls_enter")
enter = ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_long, ctypes.c_long)(gate)
kept = []


def buffer(contents):
    kept.append(ctypes.create_string_buffer(contents, len(contents)))
    return ctypes.addressof(kept[-1]), len(contents)


def call(number, *words):
    return enter(number, buffer(struct.pack(f"{len(words)}q", *words))[0])


def output_of(number, *words):
    room = buffer(bytes(32))
    assert call(number, *words, *room) == 32
    return ctypes.string_at(*room)


def domain_data():
    """An address in the writable data of the domain's library."""
    lines = Path("/proc/self/maps").read_text().splitlines()
    return max(int(line.partition("-")[0], 16) for line in lines if "tls-domain.so" in line)


path = sys.argv[2].encode()
room = buffer(bytes(8192))
digest = buffer(bytes(32))
inside = domain_data()
key = call(LOAD_KEY, *buffer(path), 0, 0, 0, 0, 0, 0, *room)
exchange_key = call(GENERATE, X25519, *room)


def sign(handle=key, value=digest, signature=room):
    return call(SIGN, handle, SHA256, 0, *value, *signature)


def read_file(name, above_root=0):
    return call(READ_FILE, *name, above_root, 0, 0, *room)


def operate(handle=key, use=USE_SIGN, settings=(0, 0), value=digest, output=room):
    return call(OPERATE, handle, use, *settings, *value, *output)


def setting(name, kind, size):
    return buffer(struct.pack("BBH4x264x", name, kind, size))


def record(text, output, tag):
    cipher = call(NEW_CIPHER, 1 << 32, *buffer(bytes(16)))
    return call(RECORD, cipher, 0, 0, 0, 0, *text, output, tag)


answers = {
    "good signature": sign(),
    "good operation": operate(),
    "good file": read_file(buffer(path)),
    "unlisted file": read_file(buffer(b"/etc/passwd")),
    "file beyond the pattern": read_file(buffer(path + b"/../../other.key")),
    "root within a name": read_file(buffer(path), above_root=1),
    "root beyond the path": read_file(buffer(path), above_root=len(path)),
    "path inside": read_file((inside, 16)),
    "settings inside": operate(settings=(inside, 272)),
    "unknown setting": operate(settings=setting(200, 4, 1)),
    "setting that is a pointer": operate(settings=setting(0, 6, 8)),
    "setting beyond its room": operate(settings=setting(0, 4, 264)),
    "operand inside": operate(value=(inside, 32)),
    "result inside": operate(output=(inside, 256)),
    "unknown use": operate(use=1000),
    "request inside": enter(SIGN, inside),
    "input inside": sign(value=(inside, 32)),
    "output inside": sign(signature=(inside, 256)),
    "small output": sign(signature=(room[0], 8)),
    "huge input": sign(value=(digest[0], -1)),
    "made-up handle": sign(handle=key + 1000),
    "handle of another type": sign(handle=exchange_key),
    "record into the domain": record(digest, inside, room[0]),
    "record from the domain": record((inside, 32), room[0], room[0]),
    "tag into the domain": record(digest, room[0], inside),
    "good record": record(digest, room[0], room[0] + 64),
    "ticket into the domain": call(TICKET, *[1] * 7, *digest, inside),
    "ticket from the domain": call(TICKET, *[1] * 7, inside, 32, room[0]),
    "cipher key inside": call(NEW_CIPHER, 1 << 32, inside, 16),
    "peer inside": call(AGREE, exchange_key, inside, 32, *room),
    "share inside": call(ENCAPSULATE, X25519_ML_KEM, inside, 1216, *room, *room),
    "agreement with the private key": call(AGREE, key, *digest, *room),
    "decryption with an exchange key": operate(exchange_key, USE_DECRYPT),
    "secret inside": call(PRF, SHA256, inside, 48, *buffer(b"client finished"), room[0], 12),
    "unknown call": enter(1000, 0),
    "closed handle": enter(CLOSE, key) or sign(),
}

# HKDF-Expand is one HMAC, so a secret that served as a MAC key would give its expansions away.
secret = output_of(EXTRACT, SHA256, 0, 0, 0, 0)
iv = output_of(EXPAND, SHA256, *buffer(secret), *buffer(b"iv"), 0, 0)
mac = output_of(MAC, SHA256, *buffer(secret), *buffer(b"\x00\x20\x08tls13 iv\x00\x01"))
print(json.dumps({"answers": answers, "secret": secret.hex(), "iv": iv.hex(), "mac": mac.hex()}))
