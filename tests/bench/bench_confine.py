# SPDX-License-Identifier: Apache-2.0
"""Decoders with their libraries confined: beside a native run, a helper process and wasm2c."""

import os
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from tests.bench import wasm_zlib
from tests.bench.bench_monitor import Variables, protection, resident
from tests.bench.rows import Benchmark, Machine, Measure, Row
from tests.catalogue.libraries.pictures import picture
from tests.e2e.protected import under
from tests.guest.hostile import rig, uploads
from tests.support import BUILD, ROOT, TESTBIN, cpu_has, inside_guest, run

FILES = BUILD / "bench-confine"
WASM = FILES / "decode-wasm"
# The guest's clock gives each instruction a nanosecond.
COUNTED = inside_guest()
UNIT = "instructions" if COUNTED else "ns"


class Decoder(NamedTuple):
    name: str
    library: str
    encoder: str  # Reads "text", "ppm" or "xml", and prints the file to decode.

    @property
    def program(self) -> Path:
        return TESTBIN / f"decode-{self.name}"


ZLIB = Decoder("zlib", "libz.so.1", "gzip <text")
DECODERS = (
    ZLIB,
    Decoder("lzma", "liblzma.so.5", "xz -1 -T1 <text"),
    Decoder("bz2", "libbz2.so.1.0", "bzip2 <text"),
    Decoder("zstd", "libzstd.so.1", "zstd <text"),
    Decoder("brotli", "libbrotlidec.so.1", "brotli -q 5 <text"),
    Decoder("png", "libpng16.so.16", "pnmtopng ppm"),
    Decoder("jpeg", "libjpeg.so.62", "cjpeg -quality 85 ppm"),
    Decoder("webp", "libwebp.so.7", "cwebp -quiet ppm -o -"),
    Decoder("tiff", "libtiff.so.6", "pnmtotiff -truecolor -lzw -output tif ppm; cat tif"),
    Decoder("gif", "libgif.so.7", "pnmdepth 5 ppm | ppmtogif"),
)
EXPAT = Decoder("expat", "libexpat.so.1", "cat xml")
LENT = "reads: lent, on-violation: fail"
WITH_LENT = ("zlib", "lzma", "bz2", "zstd", "brotli", "webp", "expat")


def markup(words: list[str], records: int) -> str:
    """Each record makes ten callbacks, in about 150 bytes."""
    generator = random.Random(1)

    def record(number: int) -> str:
        name, note = (" ".join(generator.choices(words, k=count)) for count in (2, 12))
        return f'<item id="{number}"><name>{name}</name><note>{note}</note><end/></item>'

    return f"<list>{''.join(map(record, range(records)))}</list>"


def make_files() -> None:
    """A large file of each kind to measure, and a small one to decode many times."""
    text = b"".join(path.read_bytes() for path in sorted(ROOT.glob("daemon/**/*.cpp")))
    words = [word for word in text.decode().split() if word.isalpha()]
    for size, share in (("large", 1), ("small", 64)):
        (FILES / size).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as work:
            Path(work, "text").write_bytes(text[: (1 << 20) // share**2])
            Path(work, "ppm").write_bytes(picture(1024 // share, 768 // share))
            Path(work, "xml").write_text(markup(words, 8192 // share**2))
            for decoder in (*DECODERS, EXPAT):
                encoded = run("sh", "-ec", decoder.encoder, cwd=work, text=False, check=True)
                (FILES / size / decoder.name).write_bytes(encoded.stdout)
    wasm_zlib.build(WASM)


def where_keys_are(measure: Measure) -> Benchmark:
    place = None if cpu_has("ospke") else Machine("6.12", count_instructions=True)
    return Benchmark(measure, (place,), make_files)


@contextmanager
def isolated(decoder: Decoder, how: str = "confine", more: str = "") -> Iterator[Variables]:
    domain = f"{how}: [{decoder.library}], {more}"
    with protection("pku", f"domains: {{library: {{{domain}}}}}") as variables:
        yield variables


def costs(decoder: Decoder) -> dict[str, int]:
    """Of one decoding, for each way to run it: the best of runs made in turns."""
    turns, rounds = (1, 1) if COUNTED else (7, 10)
    lent = LENT * (decoder.name in WITH_LENT)
    with isolated(decoder) as variables, isolated(decoder, more=lent) as blind:
        ways = {
            "native": (decoder.program, "time", {}),
            "confined": (decoder.program, "time", variables),
            "helper": (decoder.program, "helper", {}),
        }
        if lent:
            ways["reads: lent"] = (decoder.program, "time", blind)
        if decoder is ZLIB:
            ways["wasm2c"] = (WASM, "time", {})
        found: dict[str, list[int]] = {way: [] for way in ways}
        checksums = set()
        for way, (program, verb, environment) in list(ways.items()) * turns:
            command = (program, verb, FILES / "large" / decoder.name, rounds)
            cost, checksum = run(*command, env=environment, check=True).stdout.split()
            found[way].append(int(cost))
            checksums.add(checksum)
    if len(checksums) != 1:
        raise AssertionError(f"{decoder.name}: the results differ")
    return {way: min(values) for way, values in found.items()}


def beside_native(name: str, cost: dict[str, int], target: str = "") -> Iterator[Row]:
    for way, value in cost.items():
        if way != "native":
            yield Row(f"{name}, {way}", value, UNIT, cost["native"], target * (way == "confined"))


@where_keys_are
def decoders() -> Iterator[Row]:
    measured = {}
    for decoder in DECODERS:
        measured[decoder] = costs(decoder)
        yield from beside_native(decoder.name, measured[decoder])
    ways = ("native", "confined", "helper")
    mean = {way: round(geometric_mean(cost[way] for cost in measured.values())) for way in ways}
    yield from beside_native("geometric mean", mean, "<= 1.05x")
    yield Row("the mean, against the helper's", mean["confined"], UNIT, mean["helper"], "< 1x")
    blind = [cost for cost in measured.values() if "reads: lent" in cost]
    lent, plain = (geometric_mean(cost[way] for cost in blind) for way in ("reads: lent", "native"))
    yield Row(
        f"mean of the {len(blind)} with reads: lent", round(lent), UNIT, round(plain), "<= 1.08x"
    )
    zlib = measured[ZLIB]
    yield Row("zlib, against wasm2c", zlib["confined"], UNIT, zlib["wasm2c"], "< 1x")


@where_keys_are
def callbacks() -> Iterator[Row]:
    yield from beside_native(EXPAT.name, costs(EXPAT), "<= 1.25x")


def best_start(command: list[str], variables: Variables, rounds: int) -> float:
    """Milliseconds on the CPU. The guest's clock leaps whenever it waits for a file."""
    usages = (os.wait4(os.posix_spawn(command[0], command, variables), 0)[2] for _ in range(rounds))
    return min(usage.ru_utime + usage.ru_stime for usage in usages) * 1000


@where_keys_are
def start_up() -> Iterator[Row]:
    """Under `protect` there is a monitor and no runtime, so the difference is the runtime's."""
    command = [str(ZLIB.program)]
    rounds = 5 if COUNTED else 100
    with isolated(ZLIB) as confined, isolated(ZLIB, "protect") as protected:
        with_runtime, without, native = (
            best_start(command, one, rounds) for one in (confined, protected, {})
        )
        memory = [resident(command, variables) for variables in (confined, protected, {})]
    unit, target = ("million instr.", "") if COUNTED else ("ms", "<= 2")
    yield Row("start: the runtime adds", with_runtime - without, unit, target=target)
    yield Row("start: the runtime and the monitor add", with_runtime - native, unit)
    yield Row("start: the runtime adds", memory[0] - memory[1], "MB", target="<= 2")
    yield Row("start: the runtime and the monitor add", memory[0] - memory[2], "MB")


@where_keys_are
def growth() -> Iterator[Row]:
    for decoder in (*DECODERS, EXPAT):
        command = (decoder.program, "grow", FILES / "small" / decoder.name, 10_000)
        with isolated(decoder) as variables:
            grown = int(run(*command, env=variables, check=True).stdout)
        yield Row(f"{decoder.name}, growth over 10,000 files", grown, "KiB", target="<= 0")


@where_keys_are
def recovery() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        rig.write_profile(Path(folder))
        timed = under(Path(folder), "pku", rig.domain(rig.FAILS), rig.USER, "timed", check=True)
    unit, target = ("million instr.", "") if COUNTED else ("ms", "< 5")
    yield Row(
        "a violation, the wipe and the next call", int(timed.stdout) / 1e6, unit, target=target
    )
    violations = 1000
    load = uploads.under_load(violations)
    assert load.wrong == 0
    yield Row("good uploads that fail with each bad one", load.turned_down / violations, "requests")
