# SPDX-License-Identifier: Apache-2.0
"""Has DKMS build the packaged source, in a private tree. Installs and loads nothing."""

from tests.support import run


def build_module(archive, kernel, directory):
    run("dpkg-deb", "--extract", archive, directory / "package", check=True)
    (source,) = directory.glob("package/usr/src/*")
    for name in ("tree", "modules"):
        (directory / name).mkdir()
    (directory / "modules" / kernel.release).symlink_to(kernel.modules)
    places = ["--sourcetree", source.parent, "--dkmstree", directory / "tree"]
    places += ["--installtree", directory / "modules", "--kernelsourcedir", kernel.headers]
    module = source.name.replace("-", "/")
    result = run("dkms", "build", module, "-k", kernel.release, "-j", 1, *places)
    logs = "".join(log.read_text() for log in directory.glob("tree/**/make.log"))
    assert result.returncode == 0, result.stdout + result.stderr + logs
    assert "warning:" not in logs
    (built,) = directory.glob(f"tree/{module}/{kernel.release}/x86_64/module/keywall.ko*")
    return built
