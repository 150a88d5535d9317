# SPDX-License-Identifier: Apache-2.0
"""What programs depend on, as lines of text. A release may add lines, but never lose one."""

import re
import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet

from tests.support import BUILD, ROOT, run


def _field(field):
    kind = field.type_name or FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_")
    repeated = "repeated " if field.label == field.LABEL_REPEATED else ""
    optional = "optional " if field.proto3_optional else ""
    return f"{field.name} = {field.number} {repeated}{optional}{kind}"


def _method(method):
    takes = "stream " * method.client_streaming + method.input_type
    gives = "stream " * method.server_streaming + method.output_type
    return f"{method.name}({takes}) {gives}"


def api():
    """Each call, field and enum value of keywall.v1."""
    protos = ROOT / "sdk/proto"
    sources = sorted(protos.glob("keywall/v1/*.proto"))
    with tempfile.NamedTemporaryFile() as output:
        run("protoc", f"-I{protos}", f"-o{output.name}", *sources, check=True)
        files = FileDescriptorSet.FromString(Path(output.name).read_bytes()).file
    for file in files:
        for service in file.service:
            yield from (f"{file.package}.{service.name}/{_method(one)}" for one in service.method)
        for message in file.message_type:
            yield from (f"{message.name}.{_field(one)}" for one in message.field)
        for enum in file.enum_type:
            yield from (f"{enum.name}.{one.name} = {one.number}" for one in enum.value)


def library():
    """The soname, the public symbols and the error numbers of libkeywall."""
    path = BUILD / "lib/libkeywall.so"
    yield from re.findall(r"SONAME +(\S+)", run("objdump", "-p", path, check=True).stdout)
    for name in run("nm", "-Dj", "--defined-only", path, check=True).stdout.split():
        # A symbol still binds when a newer version of it has become the default.
        if name.startswith("kw_") and not name.endswith("@KEYWALL_PRIVATE"):
            yield name.replace("@@", "@")
    header = (ROOT / "sdk/include/keywall.h").read_text()
    yield from re.findall(r"KW_(?:OK|ERROR_\w+) = -?\d+", header)


def guards():
    """The number and the name of each guard."""
    header = (ROOT / "sdk/abi/guards.h").read_text()
    yield from map(" ".join, re.findall(r'GUARD\((\d+), \w+, "(.+)"\)', header))


LISTS = {"api.txt": api, "guards.txt": guards, "libkeywall.txt": library}
