# SPDX-License-Identifier: Apache-2.0
"""kmod/uapi/keywall.h for Python, so that the module is tested without the daemon's checks."""

import fcntl
import os
from collections.abc import Iterable
from ctypes import Structure, c_char, c_int16, c_uint8, c_uint16, c_uint32, c_uint64, sizeof

PATH = "/dev/keywall"
NONE, PKS, PKK = range(3)
SYMBOL, MODULE_DATA, EXECUTE_ONLY = range(1, 4)
KILLED, BLOCKED, DENIED, AUDITED, CHANGED = range(1, 6)
AUDIT = 1
TEXT_PKEY = 15
Name = c_char * 64
Symbol = c_char * 96


class Region(Structure):
    _fields_ = (
        ("name", Name),
        ("module", Name),
        ("heap_size", c_uint32),
        ("pkey", c_uint8),
        ("read_only", c_uint8),
        ("unused", c_uint16),
    )


class Rule(Structure):
    _fields_ = (("kind", c_uint16), ("region", c_uint16), ("module", Name), ("symbol", Name))


class Policy(Structure):
    _fields_ = (
        ("flags", c_uint32),
        ("reserved_pkeys", c_uint16),
        ("region_count", c_uint8),
        ("rule_count", c_uint8),
        ("regions", Region * 15),
        ("rules", Rule * 64),
    )


class Apply(Structure):
    _fields_ = (
        ("policy", Policy),
        ("region", c_int16),
        ("rule", c_int16),
        ("reason", c_char * 252),
    )


class KeyState(Structure):
    _fields_ = (
        ("pages", c_uint64),
        ("heap_used", c_uint64),
        ("violations", c_uint64),
        ("neighbours", c_uint64),
        ("permitted", c_uint64),
        ("users", c_uint32),
        ("unused", c_uint32),
    )


class Holder(Structure):
    _fields_ = (("pid", c_uint32), ("pkeys", c_uint32), ("comm", c_char * 16))


class State(Structure):
    _fields_ = (
        ("backend", c_uint32),
        ("holder_count", c_uint32),
        ("rules_in_force", c_uint64),
        ("events_lost", c_uint64),
        ("keys", KeyState * 16),
        ("holders", Holder * 64),
        ("policy", Policy),
    )


class Event(Structure):
    _fields_ = (
        ("time", c_uint64),
        ("address", c_uint64),
        ("pid", c_uint32),
        ("uid", c_uint32),
        ("outcome", c_uint8),
        ("write", c_uint8),
        ("alias", c_uint8),
        ("pkey", c_uint8),
        ("returns", c_uint8),
        ("unused", c_uint8 * 3),
        ("comm", c_char * 16),
        ("region", Name),
        ("object", Symbol),
        ("function", Symbol),
        ("caller", Symbol),
    )

    def __repr__(self) -> str:
        return f"<{self.outcome} {self.region} {self.object} by {self.function} < {self.caller}>"


GET_VERSION = 0xBB40
APPLY = 3 << 30 | sizeof(Apply) << 16 | 0xBB41
GET_STATE = 2 << 30 | sizeof(State) << 16 | 0xBB42


class RefusedError(Exception):
    pass


def policy(
    regions: Iterable[Region] = (),
    rules: Iterable[Rule] = (),
    reserved: Iterable[int] = range(1, 8),
    flags: int = 0,
) -> Policy:
    made = Policy(flags, sum(1 << key for key in reserved))
    for region in regions:
        made.regions[made.region_count] = region
        made.region_count += 1
    for rule in rules:
        made.rules[made.rule_count] = rule
        made.rule_count += 1
    return made


class Device:
    """Holds no descriptor between calls, so that the module can be unloaded."""

    def _ioctl(self, request: int, argument: Structure) -> None:
        buffer = bytearray(argument)
        with open(PATH, "r+b", buffering=0) as device:
            try:
                fcntl.ioctl(device, request, buffer)
            finally:
                memoryview(argument).cast("B")[:] = buffer

    def apply(self, wanted: Policy) -> None:
        request = Apply(wanted)
        try:
            self._ioctl(APPLY, request)
        except OSError as error:
            raise RefusedError(request.reason.decode()) from error

    def lift(self) -> None:
        self.apply(Policy())

    def state(self) -> State:
        state = State()
        self._ioctl(GET_STATE, state)
        return state

    def events(self) -> list[Event]:
        descriptor = os.open(PATH, os.O_RDONLY | os.O_NONBLOCK)
        try:
            data = os.read(descriptor, 256 * sizeof(Event))
        except BlockingIOError:
            return []
        finally:
            os.close(descriptor)
        return [Event.from_buffer_copy(data, at) for at in range(0, len(data), sizeof(Event))]
