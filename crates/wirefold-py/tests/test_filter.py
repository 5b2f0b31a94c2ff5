"""Filters that are written in Python."""

import gc
import weakref

import pytest

import wirefold
from support import CHAT, CORPUS, MESSAGES

CASES = [it for it in sorted(CORPUS.glob("cases/*/every-block.*")) if it.suffix != ".json"]


def written(body, function, to="anthropic"):
    transcoder = wirefold.Transcoder(to, seed=1, filter=function)
    return transcoder.push(body) + transcoder.finish()


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.parent.name)
def test_deltas_come_back_as_they_went(path):
    body = path.read_bytes()
    assert written(body, lambda delta, onward: onward.send(delta)) == written(body, None)
    # With one member more, each has to be read anew.
    copied = written(body, lambda delta, onward: onward.send({**delta, "seen": True}))
    assert wirefold.collapse(copied) == wirefold.collapse(written(body, None))


def test_changing_text_in_place_and_dropping_a_block():
    def shout(delta, onward):
        if delta.get("field") == "text":
            delta["text"] = delta["text"].upper()
        if delta.get("kind") != "reasoning":
            onward.send(delta)

    source, result = wirefold.collapse(MESSAGES), wirefold.collapse(written(MESSAGES, shout))
    assert source.reasoning
    assert (result.text, result.reasoning) == (source.text.upper(), "")


def test_stopping():
    def guard(delta, onward):
        if delta.get("name") == "forecast":
            onward.stop("not allowed")
        onward.send(delta)

    transcoder = wirefold.Transcoder("anthropic", filter=guard)
    out = transcoder.push(CHAT)
    assert transcoder.has_stopped
    assert b"forecast" not in out + transcoder.finish()
    assert (transcoder.error["class"], transcoder.error["message"]) == ("filtered", "not allowed")


@pytest.mark.parametrize(
    "function",
    [
        lambda delta, onward: (onward.send(delta), 1 / 0),
        lambda delta, onward: onward.send({"type": "append"}),
        lambda delta, onward: onward.send("text"),
    ],
)
def test_a_filter_that_fails_lets_nothing_through(function):
    result = wirefold.collapse(written(CHAT, function))
    assert (result.outcome, result.text) == ("error", "")


def test_a_filter_that_uses_its_own_stream_does_not_hang(caplog):
    transcoder = wirefold.Transcoder("anthropic", filter=lambda *_: transcoder.keep_alive())
    transcoder.push(CHAT)
    assert "cannot use the stream" in caplog.text


def test_a_late_delta_is_not_lost_in_silence():
    calls = []
    written(CHAT, lambda *call: calls.append(call))
    delta, onward = calls[0]
    with pytest.raises(RuntimeError, match="until the filter returns"):
        onward.send(delta)


def test_an_interruption_is_raised():
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        written(CHAT, interrupt)


def test_an_owner_whose_method_is_the_filter_is_collected():
    class Owner:
        def take(self, delta, onward): ...

    owner = Owner()
    owner.transcoder = wirefold.Transcoder("anthropic", filter=owner.take)
    owner = weakref.ref(owner)
    gc.collect()
    assert owner() is None
