# SPDX-License-Identifier: Apache-2.0
"""key_user.py SCENARIO KEY: what a service can try with its descriptors."""

import ctypes
import faulthandler
import os
import socket
import struct
import sys
import threading
from pathlib import Path

READ_FILE = 0  # As in sdk/openssl/calls.h.
CLOSE, SIGACTION = 3, 13
SET_SECCOMP, NO_NEW_PRIVS = 22, 38
scenario, key = sys.argv[1:3]
library = ctypes.CDLL(sys.argv[3])


def ask_the_domain():
    library.kw_domain_entry.restype = ctypes.c_void_p
    gate = library.kw_domain_entry(b"tls", b"kw_tls_enter")
    enter = ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_long, ctypes.c_char_p)(gate)
    name, room = ctypes.create_string_buffer(key.encode()), ctypes.create_string_buffer(4096)
    words = (ctypes.addressof(name), len(key), 0, 0, 0, ctypes.addressof(room), len(room))
    result = enter(READ_FILE, struct.pack("7Q", *words))
    print("read" if result > 0 else result, flush=True)


def fail_calls(*numbers):
    """By a seccomp filter, with EPERM."""
    load, jump_if, give = 0x20, 0x15, 0x06
    steps = [(load, 0, 0, 0)]
    steps += [(jump_if, len(numbers) - i, 0, number) for i, number in enumerate(numbers)]
    steps += [(give, 0, 0, 0x7FFF0000), (give, 0, 0, 0x50001)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(NO_NEW_PRIVS, 1, 0, 0, 0) == 0 and prctl(SET_SECCOMP, 2, program) == 0


if scenario == "filter":
    ask_the_domain()
    faulthandler.enable()  # Its handlers print at once.
    fail_calls(CLOSE, SIGACTION)
    ask_the_domain()
elif scenario == "threads":
    ask_the_domain()
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    ask_the_domain()
    print(Path(key).read_text())
else:
    _, descriptors, _, _ = socket.recv_fds(socket.socket(fileno=0), 1, 1)
    print(*(os.read(descriptor, 4096).decode() for descriptor in descriptors))
