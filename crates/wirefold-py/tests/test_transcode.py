"""The transcoder and native bodies, beside the command."""

import json
import threading
import time
import typing
from concurrent.futures import ThreadPoolExecutor

import pytest

import wirefold
from support import CHAT, CORPUS, MESSAGES, command, events
from wirefold.types import Dialect

CASES = [it for it in sorted(CORPUS.glob("cases/*/every-block.*")) if it.suffix != ".json"]


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.parent.name)
@pytest.mark.parametrize("target", typing.get_args(Dialect))
def test_the_bytes_are_the_commands(path, target):
    transcoder = wirefold.Transcoder(target, seed=7)
    out = transcoder.push(path.read_bytes()) + transcoder.finish()
    assert out == command("transcode", "--to", target, "--seed=7", given=path.read_bytes())
    assert transcoder.result == wirefold.collapse(path.read_bytes())


@pytest.mark.parametrize("target", typing.get_args(Dialect))
def test_a_body_in_another_dialect_is_the_commands(target):
    result = wirefold.collapse(CHAT)
    printed = command("encode", "--native", "--to", target, "-", given=result.to_json().encode())
    assert result.to_native(target) == json.loads(printed)


def test_a_timers_thread_may_ask_for_keep_alives():
    transcoder, pings = wirefold.Transcoder("anthropic"), []

    def tick():
        while ping := transcoder.keep_alive():
            pings.append(ping)
            has_ticked.set()
            time.sleep(0.0001)

    has_ticked = threading.Event()
    with ThreadPoolExecutor() as pool:
        timer = pool.submit(tick)
        has_ticked.wait()
        transcoder.push(events(CHAT)[1] * 20_000)
        transcoder.finish()
        timer.result()
    # The first also opens the message, and under load it may be the only one.
    assert b"event: ping" in pings[0]
    assert all(ping.startswith(b"event: ping") for ping in pings[1:])


def test_a_connection_that_failed_is_a_cut():
    transcoder = wirefold.Transcoder("anthropic")
    transcoder.push(CHAT.replace(b"data: [DONE]", b""))
    assert b"event: error" in transcoder.finish("failed")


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


def test_made_up_ids_differ_unless_there_is_a_seed():
    def written(**options):
        return wirefold.Transcoder("anthropic", **options).push(b'{"response":"Hi","done":true}\n')

    assert written() != written()
    assert written(seed=1) == written(seed=1)


def test_geminis_error_is_a_chunk_of_its_own():
    transcoder = wirefold.Transcoder("gemini")
    transcoder.push(events(CHAT)[1].strip())
    text, error = transcoder.last_chunks()
    assert b"Checking" in text
    assert json.loads(error)["error"]["message"] == transcoder.error["message"]


def test_what_is_lost_is_reported():
    transcoder = wirefold.Transcoder("ollama")
    transcoder.push(MESSAGES)
    transcoder.finish()
    assert "lost" in {report["kind"] for report in transcoder.reports}
