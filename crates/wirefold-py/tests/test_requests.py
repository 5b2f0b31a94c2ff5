"""The package gives the command's findings, repairs and translations."""

import json
import os
import typing
from pathlib import Path

import pytest

import wirefold
from support import CORPUS, command
from wirefold.types import Client, Provider, Target

REQUESTS = sorted(set(CORPUS.glob("requests/*.json")) - set(CORPUS.glob("*/*.expected.json")))
TARGETS = typing.get_args(Target)


def rows(findings):
    return [{**finding._asdict(), "retryable": False} for finding in findings]


@pytest.mark.parametrize("path", REQUESTS, ids=lambda path: path.name)
@pytest.mark.parametrize("provider", typing.get_args(Provider))
def test_check_and_repair(path, provider):
    words = ["check", path, "--json", "--provider", provider, "--max-images=3"]
    findings = wirefold.check(path.read_bytes(), provider, max_images=3)
    assert rows(findings) == json.loads(command(*words))["findings"]

    repaired = wirefold.repair(path.read_text(), provider, omit=True, max_images=3)
    printed = json.loads(command(*words, "--omit"))
    assert repaired.request == printed["request"]
    assert rows(repaired.fixed) == printed["fixed"]
    assert rows(repaired.findings) == printed["findings"]


def assert_translates_as_the_command(path, request, client, target):
    words = ["translate", path, "--json", "--from", client, "--target", target, "--model=m"]
    try:
        done = wirefold.translate(request, client=client, target=target, model="m")
    except wirefold.RequestError as error:
        given = {"findings": rows(error.findings)} if error.findings else None
    else:
        reports = [it._asdict() for it in done.reports]
        given = {"request": done.request, "path": done.path, "reports": reports}
    assert given == json.loads(command(*words, may_fail=True) or "null"), (path, target)


@pytest.mark.parametrize("target", TARGETS)
def test_translations(target):
    cases = [(it, "anthropic") for it in REQUESTS if it.name.startswith("translate")]
    cases += [(CORPUS / "requests" / it / "agent.json", it) for it in typing.get_args(Client)]
    for path, client in cases:
        assert_translates_as_the_command(path, json.loads(path.read_bytes()), client, target)


if "CONVERSATIONS" in os.environ:

    @pytest.mark.parametrize("client", typing.get_args(Client))
    @pytest.mark.parametrize("target", TARGETS)
    def test_further_conversations(client, target):
        paths = sorted(Path(os.environ["CONVERSATIONS"], client).glob("*.json"))
        assert paths
        for path in paths:
            assert_translates_as_the_command(path, path.read_bytes(), client, target)


def test_options_of_a_translation():
    request = {"contents": [{"parts": [{"text": "Hi"}]}]}
    options = {"model": "m", "stream": True, "max_tokens": 5, "patch": {"top_k": 2}}
    done = wirefold.translate(request, client="gemini", target="anthropic", **options).request
    assert (done["stream"], done["max_tokens"], done["top_k"]) == (True, 5, 2)
    with pytest.raises(ValueError, match="no model"):
        wirefold.translate(request, client="gemini")
    with pytest.raises(TypeError, match="max_token'"):
        wirefold.translate(request, max_token=5)
