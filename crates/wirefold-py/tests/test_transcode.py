"""The transcoder and the next turn's message, beside the command."""

import json
import typing

import pytest

import wirefold
from support import CHAT, CORPUS, MESSAGES, command, events
from wirefold.types import Dialect

CASES = [it for it in sorted(CORPUS.glob("cases/*/every-block.*")) if it.suffix != ".json"]


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.parent.name)
@pytest.mark.parametrize("target", typing.get_args(Dialect))
def test_the_bytes_are_the_commands(path, target):
    transcoder = wirefold.Transcoder(target)
    out = transcoder.push(path.read_bytes()) + transcoder.finish()
    assert out == command("transcode", "--to", target, given=path.read_bytes())
    assert transcoder.result == wirefold.collapse(path.read_bytes())


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.parent.name)
def test_the_message_is_the_commands(path):
    message = wirefold.collapse(path.read_bytes()).to_message()
    assert message == json.loads(command("collapse", "--format=message", path))


def test_it_is_live_and_takes_settings():
    transcoder = wirefold.Transcoder("anthropic", model="ours", input_estimate=77)
    out = transcoder.push(b"".join(events(CHAT)[:2]))
    so_far = wirefold.collapse(out)
    assert (so_far.text, so_far.model, so_far.usage["input_tokens"]) == ("Checking", "ours", 77)
    assert transcoder.keep_alive().startswith(b"event: ping")
    assert transcoder.content_type.startswith("text/event-stream")
    with pytest.raises(ValueError, match="not been called"):
        _ = transcoder.result
    assert transcoder.finish().count(b"event: error") == 1


def test_what_is_lost_is_reported():
    transcoder = wirefold.Transcoder("ollama")
    transcoder.push(MESSAGES)
    transcoder.finish()
    assert "lost" in {report["kind"] for report in transcoder.reports}
