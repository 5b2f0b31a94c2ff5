"""What is Python's own: the forms of input, errors, threads and memory."""

import array
import io
import mmap
import pickle
import re
import subprocess
import sys
import threading
from decimal import Decimal

import pytest

import wirefold
from support import CHAT, PACKAGE, events


def chat(content: str) -> str:
    return f'data: {{"choices":[{{"delta":{{"content":"{content}"}},"finish_reason":"stop"}}]}}\n\n'


def mapped(data):
    memory = mmap.mmap(-1, len(data))
    memory.write(data)
    return memory


def strided(data):
    return memoryview(bytes(byte for byte in data for _ in range(2)))[::2]


@pytest.mark.parametrize(
    "form",
    [
        bytes,
        bytearray,
        memoryview,
        bytes.decode,
        io.BytesIO,
        events,
        mapped,
        strided,
        lambda data: array.array("b", data),
        lambda data: iter(data.decode()),
    ],
)
def test_every_form_of_a_body(form):
    result = wirefold.collapse(form(CHAT))
    assert (result.text, result.outcome, result.whole) == ("Checking Tromsø.", "complete", True)
    call = {"id": "call_1", "name": "forecast", "arguments": '{"city":"Tromsø"}'}
    assert result.tool_calls == [call]
    assert result.usage["total_output_tokens"] == 17


def test_a_buffer_larger_than_the_window():
    text = "é" * 1_500_000
    assert wirefold.collapse(bytearray(chat(text).encode())).text == text


@pytest.mark.parametrize("body", [b"", b"\xff\x00" * 99, "<html>", chat("\ud83d"), CHAT[:-300]])
def test_bad_bytes_never_raise(body):
    assert not wirefold.collapse(body).whole


def test_an_integer_too_long_for_python_does_not_raise():
    digits = "9" * 5000
    result = wirefold.collapse('data: {"choices":[],"usage":{"prompt_tokens":1,"x":%s}}' % digits)  # noqa: UP031
    assert result.usage["raw"] == {"prompt_tokens": 1, "x": Decimal(digits)}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: wirefold.Collapser("klingon"), ValueError, "openai-chat"),
        (lambda: wirefold.Collapser(metadataonly=True), TypeError, "metadataonly"),
        (lambda: wirefold.Collapser(markup="yes"), TypeError, "markup"),
        (lambda: wirefold.Collapser(max_frame=-1), OverflowError, "max_frame"),
        (lambda: wirefold.Collapser().push(7), TypeError, "not int"),
        (lambda: wirefold.collapse([None]), TypeError, "not NoneType"),
        (lambda: wirefold.collapse({"choices": []}), TypeError, "not a dict"),
        (lambda: wirefold.check(b"{}", "nobody"), ValueError, "provider"),
        (lambda: wirefold.check(b"{", "openai"), wirefold.RequestError, "line 1"),
    ],
)
def test_wrong_arguments_raise(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_finished_collapser_takes_nothing():
    collapser = wirefold.Collapser()
    collapser.finish()
    with pytest.raises(ValueError, match="already"):
        collapser.push(b"")


def test_deltas_add_up_to_the_result():
    collapser = wirefold.Collapser()
    deltas = [delta for event in events(CHAT)[:3] for delta in collapser.deltas(event)]
    assert collapser.deltas(chat("!").strip()) == []
    deltas += collapser.last_deltas()
    appended = [it for it in deltas if it["type"] == "append"]
    assert appended[0] == {
        "type": "append",
        "choice": 0,
        "block": 0,
        "field": "text",
        "text": "Checking",
    }
    assert "".join(it["text"] for it in appended) == collapser.finish().text == "Checking Tromsø!"


def test_a_snapshot_leaves_the_collapser_as_it_was():
    collapser = wirefold.Collapser()
    collapser.push(b"".join(events(CHAT)[:2]))
    assert (collapser.snapshot().text, collapser.snapshot().whole) == ("Checking", False)
    collapser.push(b"".join(events(CHAT)[2:]))
    assert collapser.finish() == wirefold.collapse(CHAT)


@pytest.mark.parametrize("headers", [{"Retry-After": "7"}, [(b"retry-after", b"7")]])
def test_headers(headers):
    assert wirefold.collapse("Busy", status=503, headers=headers).error["retry_after_ms"] == 7000


def test_options():
    assert wirefold.collapse(CHAT, metadata_only=True).text == ""
    assert wirefold.collapse(CHAT, max_frame=50).integrity["truncation"]["kind"] == "limit"
    assert not wirefold.collapse(CHAT, "anthropic").whole
    cut = chat("Hm").replace("stop", "length")
    assert wirefold.collapse(cut, markup=True, open_reasoning=True).reasoning == "Hm"


def test_a_result_survives_pickling():
    result = wirefold.collapse(CHAT)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_a_large_chunk_lets_other_threads_run():
    """With no forced switches, the other thread can find the collapser busy only if it let go."""
    collapser, body, was_busy = wirefold.Collapser(metadata_only=True), chat("a") * 99_999, []

    def interrupt():
        while not was_busy and not is_over.wait(0.0001):
            try:
                collapser.push(b"")
            except RuntimeError:
                was_busy.append(True)

    is_over, interval = threading.Event(), sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        threading.Thread(target=interrupt).start()
        for _ in range(500):
            if not was_busy:
                collapser.push(body)
    finally:
        is_over.set()
        sys.setswitchinterval(interval)
    assert was_busy


def test_memory_is_flat_over_100_000_streams():
    subprocess.run([sys.executable, PACKAGE / "bench/memory.py"], check=True)


def test_importing_needs_no_other_package():
    code = "import sys, wirefold.http; assert not {'httpx', 'httpx2', 'pytest'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_readme(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    examples = re.findall(r"```python\n(.*?)```", (PACKAGE / "README.md").read_text(), re.DOTALL)
    names = {}
    # The plugin and the gateway have tests of their own.
    for example in (it for it in examples if not re.search("mark.wirefold|Starlette", it)):
        exec(example, names)  # noqa: S102
    assert provider.calls == 1
