# SPDX-License-Identifier: Apache-2.0
"""key_user.py SCENARIO KEY: what a service can try with its descriptors."""

import ctypes
import os
import socket
import struct
import sys
import threading
from pathlib import Path

READ_FILE = 0  # As in sdk/openssl/calls.h.
scenario, key = sys.argv[1:3]


def ask_the_domain():
    library = ctypes.CDLL(sys.argv[3])
    library.kw_domain_entry.restype = ctypes.c_void_p
    gate = library.kw_domain_entry(b"tls", b"kw_tls_enter")
    enter = ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_long, ctypes.c_char_p)(gate)
    name, room = ctypes.create_string_buffer(key.encode()), ctypes.create_string_buffer(4096)
    words = (ctypes.addressof(name), len(key), 0, 0, 0, ctypes.addressof(room), len(room))
    result = enter(READ_FILE, struct.pack("7Q", *words))
    print("read" if result > 0 else result)


if scenario == "threads":
    ask_the_domain()
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    ask_the_domain()
    print(Path(key).read_text())
else:
    _, descriptors, _, _ = socket.recv_fds(socket.socket(fileno=0), 1, 1)
    print(*(os.read(descriptor, 4096).decode() for descriptor in descriptors))
