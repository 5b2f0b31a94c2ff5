"""The tap under the official SDKs, sync and async."""

import asyncio
import gc
import gzip
import socket

import anthropic
import httpx
import httpx2
import openai
import pytest

import wirefold
from support import CHAT, MESSAGES
from wirefold.http import AsyncTapTransport, TapTransport


class Sdk:
    """One way to make a streaming call, with a tap on it."""

    def __init__(self, module, is_async, provider):
        self.module, self.is_async, self.provider = module, is_async, provider
        self.body = CHAT if module is openai else MESSAGES
        self.seen = []

    def stream(self, model, on_event=lambda: False):
        """Reads events until `on_event` says to leave, and gives them."""
        if self.is_async:
            return asyncio.run(self._stream_async(model, on_event))
        transport = TapTransport(httpx2.HTTPTransport(), self.seen.append)
        events = []
        with self._client("", httpx2.Client(transport=transport)) as client:  # noqa: SIM117
            with self._create(client, model) as stream:
                for event in stream:
                    events.append(event)
                    if on_event():
                        break
        return events

    async def _stream_async(self, model, on_event):
        transport = AsyncTapTransport(httpx2.AsyncHTTPTransport(), self.seen.append)
        events = []
        async with self._client("Async", httpx2.AsyncClient(transport=transport)) as client:  # noqa: SIM117
            async with await self._create(client, model) as stream:
                async for event in stream:
                    events.append(event)
                    if on_event():
                        break
        return events

    def _client(self, prefix, http):
        make = getattr(self.module, prefix + ("OpenAI" if self.module is openai else "Anthropic"))
        return make(api_key="test", base_url=self.provider.url, max_retries=0, http_client=http)

    def _create(self, client, model):
        api = client.chat.completions if self.module is openai else client.messages
        return api.create(model=model, messages=[], max_tokens=9, stream=True)


@pytest.fixture(params=["openai", "openai-async", "anthropic", "anthropic-async"])
def sdk(request, provider):
    return Sdk(openai if "openai" in request.param else anthropic, "-" in request.param, provider)


@pytest.mark.parametrize("model", ["plain", "gzip"])
def test_a_whole_stream(sdk, model):
    events = sdk.stream(model)
    (seen,) = sdk.seen
    assert len(events) == sdk.body.count(b"data: {") - sdk.body.count(b"event: ping")
    assert seen.result == wirefold.collapse(sdk.body)
    assert seen.result.whole
    assert (seen.status, seen.compression) == (200, "gzip" if model == "gzip" else None)
    assert seen.request.method == "POST"
    assert 0 < seen.time_to_first_token <= seen.total_time


@pytest.mark.parametrize("model", ["slow", "slow gzip"])
def test_events_are_not_held_back(sdk, model):
    was_early = []

    def let_the_rest_come():
        was_early.append(not sdk.provider.has_sent_all)
        sdk.provider.go_on.set()

    sdk.stream(model, let_the_rest_come)
    assert was_early[0]
    assert sdk.seen[0].result.whole


@pytest.mark.parametrize("model", ["slow", "slow gzip"])
def test_a_client_that_leaves_early(sdk, model):
    assert len(sdk.stream(model, lambda: True)) == 1
    (seen,) = sdk.seen
    assert (seen.end, seen.result.outcome) == ("dropped", "truncated")
    assert seen.result.model == wirefold.collapse(sdk.body).model


def test_a_connection_that_breaks(sdk):
    with pytest.raises((httpx2.RemoteProtocolError, sdk.module.APIConnectionError)):
        sdk.stream("broken")
    (seen,) = sdk.seen
    assert (seen.end, seen.result.outcome) == ("failed", "truncated")


def test_a_request_that_fails_before_its_headers(sdk):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        sdk.provider.url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(sdk.module.APIConnectionError):
            sdk.stream("plain")
    (seen,) = sdk.seen
    assert (seen.end, seen.status, seen.result.whole) == ("failed", None, False)
    assert isinstance(seen.exception, httpx2.ConnectError)


def test_an_error_status(sdk):
    with pytest.raises(sdk.module.RateLimitError):
        sdk.stream("denied")
    (seen,) = sdk.seen
    error = seen.result.error
    assert (seen.end, seen.status) == ("ended", 429)
    assert (error["class"], error["status"], error["retry_after_ms"]) == ("rate_limit", 429, 7000)


@pytest.mark.parametrize("library", [httpx, httpx2])
def test_compressed_bytes_pass_as_they_are(library, provider):
    seen = []
    with (
        library.Client(transport=TapTransport(library.HTTPTransport(), seen.append)) as client,
        client.stream("POST", provider.url, json={"model": "gzip"}) as response,
    ):
        raw = b"".join(response.iter_raw())
    assert gzip.decompress(raw) == CHAT
    assert [(it.end, it.length, it.result.whole) for it in seen] == [("ended", len(raw), True)]


def test_a_response_that_is_forgotten(provider):
    seen = []
    with httpx2.Client(transport=TapTransport(httpx2.HTTPTransport(), seen.append)) as client:
        client.send(client.build_request("POST", provider.url, json={"model": "slow"}), stream=True)
        gc.collect()
        assert [it.end for it in seen] == ["dropped"]


def test_a_task_that_is_cancelled(provider):
    seen = []

    async def give_up():
        transport = AsyncTapTransport(httpx2.AsyncHTTPTransport(), seen.append)
        async with (
            httpx2.AsyncClient(transport=transport) as client,
            client.stream("POST", provider.url, json={"model": "slow"}) as response,
        ):
            async for _ in response.aiter_raw():
                asyncio.current_task().cancel()

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(give_up())
    assert [it.end for it in seen] == ["dropped"]


def test_a_mock_transport_and_a_callback_that_fails(caplog):
    def fail(seen):
        raise RuntimeError(seen.result.text)

    headers, body = {"content-encoding": "gzip"}, gzip.compress(CHAT)
    mock = httpx2.MockTransport(lambda _: httpx2.Response(200, headers=headers, content=body))
    assert httpx2.Client(transport=TapTransport(mock, fail)).get("http://mock").content == CHAT
    assert "RuntimeError: Checking Tromsø." in caplog.text


def test_wrong_arguments_raise_at_once():
    async def never_awaited(_): ...

    with pytest.raises(TypeError, match="plain function"):
        AsyncTapTransport(httpx2.AsyncHTTPTransport(), never_awaited)
    with pytest.raises(TypeError, match="sync transport"):
        TapTransport(httpx2.AsyncHTTPTransport(), print)
    with pytest.raises(TypeError, match="colour"):
        TapTransport(httpx2.HTTPTransport(), print, colour=True)
