"""Exchanges, and the README's gateway under the official SDKs."""

import asyncio
import json
import re
import socket
import threading

import anthropic
import httpx2
import openai
import pytest
import uvicorn

import wirefold
from support import CHAT, PACKAGE, events

ASK = {"model": "ours", "max_tokens": 9, "messages": [{"role": "user", "content": "Weather?"}]}


@pytest.fixture
def gateway(provider, monkeypatch):
    """The URL of the README's gateway, with the provider as its upstream."""
    examples = re.findall(r"```python\n(.*?)```", (PACKAGE / "README.md").read_text(), re.DOTALL)
    monkeypatch.setenv("UPSTREAM_URL", provider.url)
    exec(next(it for it in examples if "Starlette" in it), names := {})  # noqa: S102
    server = uvicorn.Server(uvicorn.Config(names["app"], log_level="error", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


def claude(url):
    return anthropic.Anthropic(api_key="test", base_url=url, max_retries=0).messages


@pytest.mark.parametrize("model", ["slow", "slow gzip"])
def test_a_stream_is_live(gateway, provider, model):
    with claude(gateway).stream(**ASK | {"model": model}) as stream:
        assert next(iter(stream.text_stream)) == "Checking"
        assert not provider.has_sent_all
        provider.go_on.set()
        text, call = stream.get_final_message().content
    assert (text.text, call.input) == ("Checking Tromsø.", {"city": "Tromsø"})


def test_a_client_that_leaves_closes_the_upstream(gateway, monkeypatch):
    closed, close = threading.Event(), httpx2.Response.aclose

    async def noted(response):
        await close(response)
        closed.set()

    monkeypatch.setattr(httpx2.Response, "aclose", noted)
    with claude(gateway).stream(**ASK | {"model": "slow"}) as stream:
        next(iter(stream.text_stream))
    assert closed.wait(10)


def test_a_body_for_another_sdk(gateway):
    client = openai.OpenAI(api_key="test", base_url=gateway, max_retries=0)
    answer = client.responses.create(model="ours", input="Weather?")
    assert (answer.model, answer.output_text) == ("ours", "Checking Tromsø.")


def test_errors_reach_the_sdk(gateway, provider):
    with pytest.raises(anthropic.RateLimitError) as denied:
        claude(gateway).create(**ASK | {"model": "denied"}, stream=True)
    assert denied.value.response.headers["retry-after"] == "7"
    with pytest.raises(anthropic.BadRequestError, match="messages"):
        claude(gateway).create(**ASK | {"messages": 7})
    with pytest.raises(anthropic.APIStatusError):
        list(claude(gateway).create(**ASK | {"model": "broken"}, stream=True))
    provider.shutdown()
    provider.server_close()
    with pytest.raises(anthropic.InternalServerError, match="cannot be reached"):
        claude(gateway).create(**ASK)


def test_a_reply_with_no_io():
    route = wirefold.Route("compatible", model="theirs", patch={"top_k": 2})
    exchange = route.exchange("/v1/messages", ASK | {"stream": True})
    sent = json.loads(exchange.body)
    assert (exchange.path, sent["model"], sent["top_k"]) == ("/chat/completions", "theirs", 2)
    reply = exchange.reply(200, {"content-type": "text/event-stream"})
    assert (reply.push(events(CHAT)[0]), reply.head) == (b"", None)
    out = reply.push(b"".join(events(CHAT)[1:]))
    assert reply.head["status"] == 200
    answer = wirefold.collapse([out, *reply.last_chunks()])
    assert (answer.dialect, answer.model, answer.whole) == ("anthropic", "ours", True)
    assert (reply.result, reply.error) == (wirefold.collapse(CHAT), None)
    assert reply.content_bytes > len(answer.text)
    with pytest.raises(ValueError, match="already"):
        exchange.reply(200, {})


def test_an_unknown_path_is_refused():
    with pytest.raises(wirefold.Refusal, match="path") as refused:
        wirefold.Route("openai").exchange("/v1/embeddings", ASK)
    assert refused.value.status == 404


def test_keep_alives_a_filter_and_a_client_that_leaves(provider):
    ended = []

    def shout(delta, onward):
        onward.send({**delta, "text": delta["text"].upper()} if "text" in delta else delta)

    async def leave():
        exchange = wirefold.Route("openai", model="slow").exchange(
            "/messages", ASK | {"stream": True}
        )
        async with httpx2.AsyncClient() as http:
            post = http.build_request("POST", provider.url, content=exchange.body)
            upstream = await http.send(post, stream=True)
            answer = await exchange.respond(
                upstream, filter=shout, keep_alive=0.01, on_end=ended.append
            )
            out = b""
            while b"event: ping" not in out.partition(b"TROMS")[2]:
                out += await anext(answer.body)
            await answer.body.aclose()
            assert upstream.is_closed

    asyncio.run(leave())
    assert [(it.result.outcome, it.result.text) for it in ended] == [
        ("truncated", "Checking Tromsø")
    ]
