"""Records and replays small suites, each in a pytest of its own that has no Rust on its path."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support import PACKAGE

# Each answer has another id, so a test that is given another's tape shows it.
SUITE = """
import asyncio, os, pathlib
import anthropic, openai, pytest

client = openai.OpenAI(max_retries=0)
async_client = openai.AsyncOpenAI(max_retries=0)
FIRST = {"role": "user", "content": "Hello"}

def ask(*messages):
    return list(client.chat.completions.create(model="m", messages=messages, stream=True))[0].id

def same_as_when_recorded(request, value):
    file = pathlib.Path("answers", request.node.name.encode().hex())
    if request.config.getoption("wirefold_record"):
        file.parent.mkdir(exist_ok=True)
        file.write_text(value)
    assert file.read_text() == value

@pytest.mark.wirefold
@pytest.mark.parametrize("city", ["Oslo", "../Tromsø", "a/b", "a//b"])
def test_two_turns(request, city):
    same_as_when_recorded(request, ask(FIRST) + ask(FIRST, {"role": "user", "content": city}))

@pytest.mark.wirefold
class TestOthers:
    def test_async(self, request):
        async def ask():
            create = async_client.chat.completions.create
            return [it.id async for it in await create(model="m", messages=[FIRST], stream=True)]
        same_as_when_recorded(request, asyncio.run(ask())[0])

    def test_client_made_in_the_test(self):
        create = anthropic.Anthropic().messages.create
        events = list(create(model="m", messages=[FIRST], max_tokens=9, stream=True))
        assert events[-1].type == "message_stop"

def test_unmarked():
    assert "WIREFOLD_URL" not in os.environ
"""

PLAIN = """
import json, os, urllib.request, pytest

@pytest.mark.wirefold
def test_swallows_errors():
    body = json.dumps({"model": os.environ["MODEL"], "user": os.environ.get("WHO")}).encode()
    try:
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        request = urllib.request.Request(url, body, {"content-type": "application/json"})
        urllib.request.urlopen(request).read()
    except OSError:
        pass
"""


@pytest.fixture
def run(tmp_path, provider):
    def run(*words, status=0, under=(), **variables):
        environment = {"PATH": os.defpath, "HOME": str(tmp_path), **variables}
        assert not shutil.which("cargo", path=environment["PATH"])
        environment |= {"OPENAI_BASE_URL": provider.url, "ANTHROPIC_BASE_URL": f"{provider.url}/a"}
        if "--wirefold-record" in words or "record" in under:
            environment |= {"OPENAI_API_KEY": "secret-key-1", "ANTHROPIC_API_KEY": "secret-key-2"}
        server = [Path(sysconfig.get_path("scripts"), "wirefold"), *under, "--"] if under else []
        pytest = [*server, sys.executable, "-m", "pytest", "-q", *words]
        done = subprocess.run(
            pytest, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


def tapes(folder):
    return {str(it.relative_to(folder)): it.read_text() for it in folder.rglob("*.json")}


def test_a_suite_with_shared_first_turns(tmp_path, provider, run):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_chat.py").write_text(SUITE)
    assert "7 passed" in run("--wirefold-record", "-n2")
    recorded = tapes(tmp_path / "tests/tapes")
    assert (len(recorded), provider.calls) == (10, 10)
    assert "test_chat/TestOthers/test_async/001.json" in recorded
    assert "secret-key" not in str(recorded)

    assert "1 passed" in run("--wirefold-record", "-k", "Oslo")
    again = tapes(tmp_path / "tests/tapes")
    changed = sorted(name for name in recorded | again if recorded.get(name) != again.get(name))
    assert changed == [f"test_chat/test_two_turns[Oslo]/00{n}.json" for n in (1, 2)]

    assert "2 passed" in run("-k", "Troms or async")
    assert "7 passed" in run("-n2")
    assert provider.calls == 12


def test_a_miss_fails_a_test_that_would_pass(tmp_path, provider, run):
    (tmp_path / "test_plain.py").write_text(PLAIN)
    assert "run it with --wirefold-record" in run(status=1, MODEL="old")
    assert not (tmp_path / "tapes").exists()
    run("--wirefold-record", MODEL="old")
    output = run(status=1, MODEL="new")
    assert 'the tape has "old" and the request has "new"' in output
    assert "1 failed in" in output
    run("-o", "wirefold_options=--ignore /user", MODEL="old", WHO="me")
    assert "--colour" in run("-o", "wirefold_options=--colour", status=1, MODEL="old")
    assert provider.calls == 1


def test_a_recording_that_cannot_be_saved_fails(tmp_path, run):
    (tmp_path / "test_plain.py").write_text(PLAIN)
    (tmp_path / "tapes").mkdir()
    (tmp_path / "tapes/test_plain").write_text("a file, where a folder must go")
    assert "not everything was recorded" in run("--wirefold-record", status=1, MODEL="m")


def test_the_readme_with_a_client_from_conftest(tmp_path, provider, run):
    readme = (PACKAGE / "README.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    (example,) = (it for it in examples if "mark.wirefold" in it)
    (tmp_path / "test_readme.py").write_text(example)
    (tmp_path / "conftest.py").write_text("import openai\nearly = openai.OpenAI(api_key='k')")
    early = example.replace("client = openai.OpenAI()", "from conftest import early as client")
    (tmp_path / "test_early.py").write_text(early)
    assert "2 passed" in run("--wirefold-record")
    assert "2 passed" in run()
    assert provider.calls == 2


def test_it_is_inert_until_a_test_asks(tmp_path, run):
    check = "assert not {'WIREFOLD_URL', 'OPENAI_API_KEY'} & set(os.environ)"
    (tmp_path / "test_other.py").write_text(f"import os\n{check}\ndef test():\n    {check}")
    # The server would refuse this option, if it were started.
    assert "1 passed" in run("-o", "wirefold_options=--colour")


CHAT = """
import os, openai, pytest

client = openai.OpenAI(api_key="k", max_retries=0)

def ask(model="m", **options):
    messages = [{"role": "user", "content": os.environ.get("WHO", "")}]
    chunks = client.chat.completions.create(model=model, messages=messages, stream=True, **options)
    return "".join(it.choices[0].delta.content or "" for it in chunks if it.choices)
"""


def test_a_test_that_fails_keeps_its_tapes(tmp_path, run):
    test = "@pytest.mark.wirefold\ndef test():\n    ask(os.environ['MODEL'])\n"
    (tmp_path / "test_a.py").write_text(f"{CHAT}{test}    assert 'FAIL' not in os.environ")
    run("--wirefold-record", MODEL="m")
    recorded = tapes(tmp_path / "tapes")
    run("--wirefold-record", status=1, MODEL="m", FAIL="1")
    run("--wirefold-record", status=1, MODEL="denied")
    assert tapes(tmp_path / "tapes") == recorded


def test_written_answers_and_faults(tmp_path, provider, run):
    tests = """
def test_answer(wirefold):
    wirefold.answer("Sunny")
    assert ask() == "Sunny"
    assert wirefold.journal()[0]["body"]["model"] == "m"

def test_faults(wirefold):
    wirefold.error("rate_limit", retry_after_ms=5)
    with pytest.raises(openai.RateLimitError):
        ask()
    wirefold.error("overloaded", "Busy", after=2, text="So far")
    with pytest.raises(openai.APIError, match="Busy"):
        ask()
    wirefold.cut(2, text="So far")
    with pytest.raises(Exception, match="(?i)incomplete|connection"):
        ask()
    wirefold.stall(2, text="So far")
    with pytest.raises(Exception, match="timed out"):
        ask(timeout=0.5)
"""
    (tmp_path / "test_a.py").write_text(CHAT + tests)
    assert "2 passed" in run()
    assert "2 passed" in run("--wirefold-record")
    assert (provider.calls, tapes(tmp_path / "tapes")) == (0, {})


def test_a_markers_options_hold_for_its_test_alone(tmp_path, run):
    marks = {"a": "(ignore='')", "b": "(mask=['me|you'], speed=100)", "c": ""}
    tests = [f"@pytest.mark.wirefold{it}\ndef test_{name}(): ask()\n" for name, it in marks.items()]
    (tmp_path / "test_a.py").write_text(CHAT + "".join(tests))
    run("--wirefold-record", WHO="me")
    output = run(status=1, WHO="you")
    assert "1 failed, 2 passed" in output
    assert "FAILED test_a.py::test_c" in output


def test_any_other_way_out_fails_the_test(tmp_path, provider, run):
    # The first two only announce what they would do.
    (tmp_path / "test_a.py").write_text("""
import contextlib, http.client, os, socket, sys, pytest

early = http.client.HTTPConnection(os.environ["HTTP_PROXY"].removeprefix("http://"))
WAYS = [
    lambda: sys.audit("socket.getaddrinfo", "api.example.test", 443, 0, 0, 0),
    lambda: sys.audit("socket.connect", socket.socket(), ("192.0.2.1", 443)),
    lambda: early.request("POST", "http://api.example.test/", '{"model": "m"}'),
]

@pytest.mark.wirefold
@pytest.mark.parametrize("way", WAYS)
def test(way):
    with contextlib.suppress(OSError):
        way()
""")
    output = run(status=1, HTTP_PROXY=provider.url)
    assert "3 failed" in output
    assert "would leave this machine" in output
    assert provider.calls == 0


def test_under_a_server_each_test_gets_a_scope_there(tmp_path, provider, run):
    tests = "def test_plain(): ask()\n@pytest.mark.wirefold\ndef test_marked(): ask()\n"
    (tmp_path / "test_a.py").write_text(CHAT + tests)
    for workers in ("-n0", "-n2"):
        run(workers, under=["record", "--dir=out"])
        assert sorted(tapes(tmp_path / "out")) == [
            "test_a/test_marked/001.json",
            "test_a/test_plain/001.json",
        ]
        assert "2 passed" in run(workers, under=["replay", "out"])
    assert provider.calls == 4
    assert not (tmp_path / "tapes").exists()


def test_a_vcr_marker_finds_the_scope_of_its_cassette(tmp_path, run):
    test = "class TestA:\n    @pytest.mark.vcr\n    @pytest.mark.parametrize('a', ['x/y'])\n"
    (tmp_path / "test_a.py").write_text(f"{CHAT}{test}    def test(self, a): ask()")
    run("--wirefold-vcr", "--wirefold-record")
    folder = tmp_path / "tapes/test_a"
    next(folder.glob("TestA/*")).rename(folder / "TestA.test[x-y]")
    assert "1 passed" in run("--wirefold-vcr")
