# SPDX-License-Identifier: Apache-2.0
"""Types into bash and zsh on a terminal, with the installed completions."""

import os
import pty
import re
import shlex

import pytest

from tests.e2e.manual.installed import install, spellings, verbs
from tests.support import BUILD, background

# In both, Ctrl-T inserts every completion, and Ctrl-Y prints the line and clears it.
BASHRC = r"""
. /usr/share/bash-completion/bash_completion
_keywall_policy_directory=$HOME/policies.d
bind '"\C-t": insert-completions'
bind -x '"\C-y": echo "<<<$READLINE_LINE>>>"; READLINE_LINE='
PS1='<<<>>>'
"""
ZSHRC = r"""
fpath=($HOME/share/zsh/*(/) $fpath)
autoload -U compinit && compinit -D -u
zstyle ':completion:*:keywall*:*' policy-directory $HOME/policies.d
zstyle ':completion:all:*' completer _all_matches _complete
zstyle ':completion:all:*' insert true
zle -C all complete-word _generic
show() { print -r "<<<$BUFFER>>>"; BUFFER= }
zle -N show
bindkey -e '^T' all '^Y' show
PS1='<<<>>>'
"""
SHELLS = {"bash": ["bash", "--rcfile", "../.bashrc", "-i"], "zsh": ["zsh", "-d", "-i"]}
POLICIES = {"nginx", "a.b", "redis"}


def make_home(home):
    install("completions", home)
    (home / ".bashrc").write_text(BASHRC)
    (home / ".zshrc").write_text(ZSHRC)
    for name in ("policies.d", "work", "work/folder"):
        (home / name).mkdir()
    for name in ("nginx.yaml", "a.b.yml", "redis.json", "old.yaml~", "$(touch x).yaml", "a b.yaml"):
        (home / "policies.d" / name).touch()
    for name in ("first.yaml", "file.so"):
        (home / "work" / name).touch()


@pytest.fixture(scope="module", params=SHELLS)
def complete(request, tmp_path_factory):
    """complete(line) gives the words that the shell offers at its end."""
    home = tmp_path_factory.mktemp("home")
    make_home(home)
    environment = {"HOME": str(home), "XDG_DATA_DIRS": f"{home}/share:/usr/share"}
    environment |= {"PATH": f"{BUILD}/bin:/usr/bin:/bin", "TERM": "dumb", "COLUMNS": "1000"}
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)

    def read_until(pattern):
        text = ""
        while not (found := re.search(pattern, text)):
            text += os.read(ours, 4096).decode()
        assert not re.search(r"bash: |_\w+:\d+: ", text)
        return found

    def offered(line):
        os.write(ours, f"{line}\x14\x19".encode())
        words = shlex.split(read_until("<<<(keywall.*?)>>>")[1])
        if words == line.split():
            return set()
        # zsh ends a directory with "/" and an option that takes a value with "=".
        values = (word.rstrip("/=") for word in words[len(line.split(" ")) - 1 :])
        return {value.rpartition("=")[2] for value in values}

    command = ["setsid", "--ctty", *SHELLS[request.param]]
    with background(*command, cwd=home / "work", env=environment, **streams):
        os.close(theirs)
        read_until("<<<>>>")
        yield offered
    os.close(ours)


def test_the_verbs_and_options_are_those_of_help(complete):
    assert complete("keywall ") == verbs() | {"help"}
    assert complete("keywall --") == {"--help", "--version"}
    for words in (["keywalld"], *(["keywall", verb] for verb in verbs())):
        assert complete(f"{' '.join(words)} -") == spellings(*words), words


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("keywall status ", POLICIES),
        ("keywall why --json ", POLICIES),
        ("keywall enable --audit n", {"nginx"}),
        ("keywall disable ", POLICIES),
        ("keywall disable nginx n", set()),
        ("keywall verify --key-log file.so r", {"redis"}),
        ("keywall verify ./fi", {"./first.yaml"}),
        ("keywall check fi", {"first.yaml"}),
        ("keywall scan file.so fi", {"first.yaml", "file.so"}),
        ("keywall rewrite file.so -o fil", {"file.so"}),
        ("keywall learn -o f", {"folder"}),
        ("keywall run --policy fi", {"first.yaml"}),
        ("keywall run --policy=fi", {"first.yaml"}),
        ("keywall run --policy first.yaml -- sha224s", {"sha224sum"}),
        ("keywall run --policy=first.yaml -- sha224s", {"sha224sum"}),
        ("keywall run -- keywall events --f", {"--follow"}),
        ("keywall learn --json keywall events --f", {"--follow"}),
        ("keywall run --policy=first.yaml keywalld --policies=f", {"folder"}),
        ("keywalld --policies f", {"folder"}),
    ],
)
def test_an_operand_gets_what_fits_it(complete, line, words):
    assert complete(line) == words


def test_a_pid_is_offered(complete):
    # zsh lists the processes of its own terminal only.
    assert any(word.isdigit() for word in complete("keywall domains "))
