# SPDX-License-Identifier: Apache-2.0
"""Writes an image of one layer as an OCI archive, which any engine can import."""

import hashlib
import io
import json
import tarfile
from pathlib import Path

TYPE = "application/vnd.oci.image"


def write_image(archive: Path, name: str, layer: bytes, command: list[str]) -> None:
    """`name` is whole, such as localhost/web:1. `layer` is a tar file."""
    files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def add(kind: str, content: bytes) -> dict[str, object]:
        digest = hashlib.sha256(content).hexdigest()
        files[f"blobs/sha256/{digest}"] = content
        return {"mediaType": f"{TYPE}.{kind}", "digest": f"sha256:{digest}", "size": len(content)}

    def document(**fields: object) -> bytes:
        return json.dumps(fields).encode()

    only = add("layer.v1.tar", layer)
    config = document(
        architecture="amd64",
        os="linux",
        config={"Cmd": command, "Env": ["PATH=/usr/sbin:/usr/bin:/sbin:/bin"]},
        rootfs={"type": "layers", "diff_ids": [only["digest"]]},
    )
    manifest = document(
        schemaVersion=2,
        mediaType=f"{TYPE}.manifest.v1+json",
        config=add("config.v1+json", config),
        layers=[only],
    )
    names = dict.fromkeys(("org.opencontainers.image.ref.name", "io.containerd.image.name"), name)
    entry = add("manifest.v1+json", manifest)
    entry["annotations"] = names
    files["index.json"] = document(schemaVersion=2, manifests=[entry])

    partial = archive.with_suffix(".partial")
    with tarfile.open(partial, "w") as output:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            output.addfile(member, io.BytesIO(content))
    partial.rename(archive)
