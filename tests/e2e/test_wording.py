# SPDX-License-Identifier: Apache-2.0
"""What the command says to a person: names, remedies, colour and progress."""

import contextlib
import os
import pty
import re
import tty

import pytest

from tests.e2e.frozen.replies import answering
from tests.support import ROOT, background, keywall, run

PROTO = (ROOT / "sdk/proto/keywall/v1/keywall.proto").read_text()
CAUSES = re.findall(r"^  (OPEN_\w+) = ", PROTO, re.M)
ESCAPE = r"\033[2J"  # As protobuf's text form writes it.
GREEN, YELLOW, PLAIN = "\x1b[32m", "\x1b[33m", "\x1b[0m"


def on_terminal(*words, stream, **variables):
    """What the command writes to a terminal that is that stream, and to a pipe as the other."""
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    result = keywall(*words, env=environment, **{stream: theirs})
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # The end of a terminal's output is EIO.
        while piece := os.read(ours, 65536):
            shown += piece
    os.close(ours)
    return shown.decode(), result.stderr if stream == "stdout" else result.stdout


def process(level, cause=None, uid=0, text="web"):
    names = 'guards: [11, 14] guard_names: ["debugging", "dumps"]'
    guards = f'open_guards {{ cause: {cause} {names} detail: "{text}" }}' if cause else ""
    domain = f'domains {{ name: "{text}" level: {level} {guards} }}'
    return f'processes {{ uid: {uid} program: "/{text}" policy: "{text}" enrolled: true {domain} }}'


@pytest.fixture
def daemon_says(monkeypatch):
    with contextlib.ExitStack() as stack:

        def say(*processes):
            directory = stack.enter_context(answering("status", "\n".join(processes).encode()))
            monkeypatch.setenv("KEYWALL_RUNTIME_DIR", directory)

        yield say


def test_each_cause_has_its_guards_by_name_and_a_remedy_of_its_own(daemon_says):
    daemon_says(*(process("LEVEL_BASIC", cause) for cause in CAUSES))
    text = keywall("status", check=True).stdout
    assert text.count("  Open guards: debugging, dumps\n") == len(CAUSES) > 10
    assert len(set(re.findall("Remedy: +(.+)", text))) == len(CAUSES)
    assert "11" not in text and "this command doesn't know" not in text
    assert '"guards":[11,14]' in keywall("status", "--json").stdout.replace(" ", "")


def test_a_cause_names_only_the_role_that_it_concerns(daemon_says):
    worker = process("LEVEL_FULL", uid=65534)
    daemon_says(process("LEVEL_BASIC", "OPEN_ROOT"), worker)
    assert "\nBelow full: web/web in web as root\n" in keywall("status", check=True).stdout
    daemon_says(worker)
    assert "Below full" not in keywall("status", check=True).stdout


@pytest.mark.parametrize("verb", ["status", "doctor"])
def test_colour_is_only_for_a_terminal_that_wants_it(daemon_says, verb):
    daemon_says(process("LEVEL_FULL"), process("LEVEL_BASIC", "OPEN_ROOT"))
    plain = keywall(verb).stdout
    coloured, _ = on_terminal(verb, stream="stdout")
    assert f"{GREEN}{'full' if verb == 'status' else 'ok'}{PLAIN}" in coloured
    assert YELLOW in coloured and "\x1b" not in plain
    assert re.sub("\x1b\\[\\d+m", "", coloured) == plain
    assert on_terminal(verb, stream="stdout", NO_COLOR="1")[0] == plain
    assert on_terminal(verb, stream="stdout", TERM="dumb")[0] == plain
    assert "\x1b" not in on_terminal(verb, "--json", stream="stdout")[0]


def test_a_process_cannot_write_an_escape_of_its_own(daemon_says):
    daemon_says(process("LEVEL_BASIC", "OPEN_INTERFACE", text=ESCAPE))
    shown, _ = on_terminal("status", stream="stdout")
    assert r"unchecked: \x1b[2J" in shown
    assert set(re.findall("\x1b.*?m", shown)) == {YELLOW, PLAIN}


def test_learn_shows_progress_only_on_a_terminal():
    words = ("learn", "--", "xz", "--version")
    shown, draft = on_terminal(*words, stream="stderr")
    assert "keywall: running xz in audit mode" in shown and "running" not in draft
    assert "running" not in keywall(*words).stderr


@pytest.mark.needs_keys
def test_learn_shows_each_stage_of_confining_only_on_a_terminal(tmp_path):
    words = ("--confine", "liblzma.so.5", "--", "xz", "--version")
    shown, _ = on_terminal("learn", "-o", tmp_path / "a", *words, stream="stderr")
    assert "reading the headers" in shown and "running it in audit mode..." in shown
    assert "...\n" not in keywall("learn", "-o", tmp_path / "b", *words).stderr


def test_verify_shows_progress_only_on_a_terminal(tmp_path, write_policy):
    key = tmp_path / "site.key"
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", key, check=True)
    policy = write_policy(f"version: 1\ndomains: {{tls: {{tls-keys: [{key}]}}}}\n")
    (program := tmp_path / "a\x1b[2J").symlink_to("/usr/bin/sleep")
    with background(program, 600) as sleeper:
        shown, _ = on_terminal("verify", policy, sleeper.pid, stream="stderr")
        assert rf"searching a\x1b[2J[{sleeper.pid}], process 1 of 1..." in shown
        assert "\x1b" not in shown
        assert "searching" not in keywall("verify", policy, sleeper.pid).stderr
