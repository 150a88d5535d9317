# SPDX-License-Identifier: Apache-2.0
"""The JSON Schema and `keywall check` agree, except on what only the parser can see."""

import copy
import json
import random
import re
from collections import Counter

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from tests.e2e.policy import corpus
from tests.support import ROOT, keywall

SCHEMA = json.loads((ROOT / "policies/policy.schema.json").read_text())
DEFINITIONS = SCHEMA["definitions"]
is_valid = Draft7Validator(SCHEMA).is_valid

# Each map of the language, and how to put a key in it.
MAPS = {
    "top": (SCHEMA, corpus.top),
    "match": (SCHEMA["properties"]["match"], lambda keys: corpus.setting(f"match: {{{keys}}}")),
    "domain": (DEFINITIONS["domain"], corpus.domain),
    "kernel": (DEFINITIONS["kernel"], corpus.kernel),
    "region": (DEFINITIONS["region"], corpus.region),
}
KEYS = sorted({key for schema, _ in MAPS.values() for key in schema["properties"]})

ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 1.5, 15, 16, 4095, 4096, 65535, 65536, 100_001, 2**24 + 1),
    *(2**40, 2**40 + 1, "", " ", "0", "15", "16", "07", "1-15", "1-16", "1-2-3", "7-1", "1-"),
    *("TRUE", "tRue", "yes", "64KiB", "64 KiB ", "4KiB", "1.5MiB", "064KiB", "MiB", "64kib"),
    *("/", "/.", "//a", "/a/", "/a/./b", "/a/..", "/a*?", "/a**", "/a{b}", "/a\\b", "a/b", "/é"),
    *("/a\tb", "/a\u00a0", "/a\u202e", "/\ufffd", "/" + "a/" * 2047, "/" + "a" * 4095),
    *("a.service", ".service", "@a.service", "a@.service", "a@.scope", "a b.service"),
    *("u" * 247 + ".service", "u" * 248 + ".service", "m" * 55, "m" * 56, "n" * 63, "n" * 64),
    *("keywall", "vmlinux", "vmlinux:a", "a:", ":a", "a:b:c", "a-b:c.d", "a:" + "v" * 64),
    *("execute-only", "sign", "libc.so.6", [], {}, [[]], [None]),
]


def load(text):
    """As an editor would give it to a validator: YAML 1.2, as JSON."""
    return json.loads(json.dumps(YAML(typ="safe", pure=True).load(text)))


def check(directory, texts):
    """The messages of `keywall check` for each text."""
    messages = {}
    for number, text in enumerate(texts):
        (directory / f"{number}.yaml").write_text(text)
        messages[f"{number}.yaml"] = []
    for error in json.loads(keywall("check", "--json", *messages, cwd=directory).stdout)["errors"]:
        # The corpus names any library at hand, for its syntax alone.
        if not re.match(r"sdk: (can't put )?/usr/lib/\S+ (imports|in domain) ", error["message"]):
            messages[error["file"]].append(error["message"])
    return list(messages.values())


def in_schema_reach(messages):
    return [text for text in messages if not any(words in text for words in corpus.PARSER_ONLY)]


def test_the_schema_is_a_schema():
    Draft7Validator.check_schema(SCHEMA)


def test_both_take_the_good_and_the_shipped_policies(tmp_path):
    texts = corpus.GOOD + corpus.shipped()
    for text, messages in zip(texts, check(tmp_path, texts), strict=True):
        assert (is_valid(load(text)), messages) == (True, []), text


def test_both_take_the_documented_policies(tmp_path):
    texts = corpus.documented()
    assert len(texts) > 10
    for text, messages in zip(texts, check(tmp_path, texts), strict=True):
        assert is_valid(load(text)), text
        # They may name programs, libraries and units that this host lacks.
        assert all(re.search("can't find|no unit file", message) for message in messages), text


def test_both_refuse_the_bad_policies(tmp_path):
    for text, messages in zip(corpus.BAD, check(tmp_path, corpus.BAD), strict=True):
        assert (is_valid(load(text)), bool(messages)) == (False, True), text


def test_only_the_parser_sees_the_host_and_how_values_fit_together(tmp_path):
    results = check(tmp_path, corpus.PARSER_ONLY.values())
    for (words, text), messages in zip(corpus.PARSER_ONLY.items(), results, strict=True):
        assert is_valid(load(text)), text
        assert any(words in message for message in messages), messages


def offered(directory, text):
    """The words that the parser lists when it is given none of them."""
    (messages,) = check(directory, [text])
    (words,) = re.findall("use one of: (.*)", "\n".join(messages))
    return set(words.split(", "))


@pytest.mark.parametrize("name", MAPS)
def test_both_know_the_same_keys_and_words(tmp_path, name):
    schema, policy_with = MAPS[name]
    assert offered(tmp_path, policy_with("qqqqqqqq: 1")) == set(schema["properties"])
    for key, rule in schema["properties"].items():
        words = DEFINITIONS.get({"allow-syscalls": "syscall-class"}.get(key, key), rule).get("enum")
        if words and key != "version":
            assert offered(tmp_path, policy_with(f"{key}: qqqqqqqq")) == set(words)


def test_the_manual_has_every_key():
    text = (ROOT / "packaging/man/keywall-policy.5.scd").read_text()
    assert [key for key in KEYS if not re.search(rf"[`*.]{re.escape(key)}[`*:.]", text)] == []


def places(node):
    """Each map or list in a document, with each of its keys or indexes."""
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


def mutations(count):
    documents = [load(text) for text in corpus.GOOD if len(text) < 300]
    known = [(key, node[key]) for document in documents for node, key in places(document)]
    entries = [(key, value) for key, value in known if key in KEYS]
    values = ODD_VALUES + [value for _, value in known if not isinstance(value, dict | list)]
    words = [value for value in values if isinstance(value, str)]
    generator = random.Random(1)
    choice = generator.choice

    def mutate(node, key):
        step = choice(["replace", "replace", "replace", "wrap", "remove", "add", "add", "rename"])
        if step == "replace":
            node[key] = copy.deepcopy(choice(values))
        elif step == "wrap":
            node[key] = [node[key]]
        elif step == "remove":
            del node[key]
        elif isinstance(node, list):
            node.append(copy.deepcopy(choice([node[key], choice(values)])))
        elif step == "add":
            # A key that can stand beside this one, which most often makes a sound policy.
            beside = [keys for keys, _ in MAPS.values() if key in keys["properties"]] or [SCHEMA]
            fitting = choice(beside)["properties"]
            name, value = choice([entry for entry in entries if entry[0] in fitting])
            node[name] = copy.deepcopy(value)
        else:
            node[choice(KEYS if key in KEYS else words)[:100]] = node.pop(key)

    for _ in range(count):
        document = copy.deepcopy(choice(documents))
        for _ in range(choice([1, 1, 2])):
            if candidates := [place for place in places(document) if place[1] != "version"]:
                mutate(*choice(candidates))
        yield document


def is_looked_up_later(document):
    """To the parser, true or 7 is a library's name too. Only a container shows it to be missing."""
    errors = list(Draft7Validator(SCHEMA).iter_errors(document))
    return '"containers": true' in json.dumps(document) and all(
        {"confine", "protect"} & set(error.absolute_path) for error in errors
    )


@pytest.mark.parametrize("count", [3000, pytest.param(40_000, marks=pytest.mark.long)])
@pytest.mark.timeout(1800)
def test_they_agree_on_mutated_policies(tmp_path, count):
    documents = {json.dumps(document): document for document in mutations(count)}
    verdicts, disputed = Counter(), []
    for (text, document), messages in zip(
        documents.items(), check(tmp_path, documents), strict=True
    ):
        valid = is_valid(document)
        if in_schema_reach(messages) if valid else not (messages or is_looked_up_later(document)):
            disputed.append(f"{text}: {messages or 'only the schema refuses it'}")
        verdicts[valid, not messages] += 1
    assert not disputed, "\n".join(disputed[:20])
    assert min(verdicts[True, True], verdicts[False, False]) > len(documents) / 10
