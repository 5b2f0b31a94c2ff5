"""Reads a response from a loopback server through each official SDK, streamed or not."""

import json
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import anthropic
import boto3
import botocore.config
import cohere
import ollama
import openai
from google import genai

KEY = "not-a-key"
MESSAGES: Any = [{"role": "user", "content": "Hello"}]
CHAT: Any = {"model": "m", "messages": MESSAGES}

# The text, and each call's name and arguments.
Answer = tuple[str, list[tuple[str, Any]]]


@cache
def openai_client(url: str, strict: bool) -> openai.OpenAI:
    return openai.OpenAI(
        base_url=url, api_key=KEY, max_retries=0, _strict_response_validation=strict
    )


def chat_completion(url: str, streams: bool) -> Any:
    completions = openai_client(url, strict=not streams).chat.completions
    if not streams:
        return completions.create(**CHAT)
    with completions.stream(**CHAT) as stream:
        return stream.until_done().current_completion_snapshot


def response(url: str, streams: bool) -> Any:
    responses = openai_client(url, strict=not streams).responses
    if not streams:
        return responses.create(model="m", input="Hello")
    with responses.stream(model="m", input="Hello") as stream:
        events: list[Any] = list(stream)
    final = events[-1].response
    deltas = [e.delta for e in events if e.type == "response.output_text.delta"]
    if "".join(deltas) != final.output_text:
        raise SystemExit("the deltas differ from the final response")
    return final


@cache
def anthropic_client(url: str, strict: bool) -> anthropic.Anthropic:
    return anthropic.Anthropic(
        base_url=url, api_key=KEY, max_retries=0, _strict_response_validation=strict
    )


@cache
def google(url: str) -> genai.Client:
    return genai.Client(api_key=KEY, http_options={"base_url": url})


@cache
def ollama_client(url: str) -> Any:
    return ollama.Client(host=url)


@cache
def cohere_client(url: str) -> Any:
    return cohere.ClientV2(api_key=KEY, base_url=url)


def message(url: str, streams: bool) -> Any:
    client = anthropic_client(url, strict=not streams)
    if not streams:
        return client.messages.create(**CHAT, max_tokens=9)
    with client.beta.messages.stream(**CHAT, max_tokens=9) as stream:
        return stream.get_final_message()


def read_openai_chat(url: str, streams: bool) -> Answer:
    reply = chat_completion(url, streams).choices[0].message
    calls = [call.function for call in reply.tool_calls or []]
    return reply.content or "", [(f.name, json.loads(f.arguments)) for f in calls]


def read_openai_responses(url: str, streams: bool) -> Answer:
    reply = response(url, streams)
    calls = [item for item in reply.output if item.type == "function_call"]
    return reply.output_text, [(c.name, json.loads(c.arguments)) for c in calls]


def read_anthropic(url: str, streams: bool) -> Answer:
    return of_blocks(message(url, streams).content)


def of_blocks(blocks: list[Any]) -> Answer:
    text = "".join(block.text for block in blocks if block.type == "text")
    return text, [(b.name, b.input) for b in blocks if b.type == "tool_use"]


def read_gemini(url: str, streams: bool) -> Answer:
    client = google(url)
    ask: Any = {"model": "m", "contents": "Hello"}
    chunks: list[Any] = (
        list(client.models.generate_content_stream(**ask))
        if streams
        else [client.models.generate_content(**ask)]
    )
    parts = [part for chunk in chunks for part in chunk.parts or []]
    calls = [part.function_call for part in parts if part.function_call]
    text = "".join(part.text or "" for part in parts if not part.thought)
    return text, [(call.name, call.args) for call in calls]


def read_gemini_interactions(url: str, streams: bool) -> Answer:
    client = google(url)
    reply: Any = client.interactions.create(model="m", input="Hello", stream=streams)
    if not streams:
        outputs = [s for s in reply.steps if s.type == "model_output"]
        return "".join(c.text for s in outputs for c in s.content), [
            (s.name, s.arguments) for s in reply.steps if s.type == "function_call"
        ]
    pieces = Pieces()
    for event in reply:
        if event.event_type == "error":
            raise RuntimeError(event.error.message)
        if event.event_type == "step.start" and event.step.type == "function_call":
            pieces.calls.append([event.step.name, ""])
        elif event.event_type == "step.delta" and event.delta.type == "text":
            pieces.text += event.delta.text
        elif event.event_type == "step.delta":
            pieces.add_arguments(getattr(event.delta, "arguments", None))
    return pieces.answer()


def read_ollama(url: str, streams: bool) -> Answer:
    chat = ollama_client(url).chat
    lines = list(chat(**CHAT, stream=True)) if streams else [chat(**CHAT)]
    calls = [call.function for line in lines for call in line.message.tool_calls or []]
    text = "".join(line.message.content for line in lines)
    return text, [(call.name, call.arguments) for call in calls]


def read_cohere(url: str, streams: bool) -> Answer:
    client = cohere_client(url)
    if not streams:
        reply = client.chat(**CHAT).message
        calls = [call.function for call in reply.tool_calls or []]
        text = "".join(c.text for c in reply.content or [] if c.type == "text")
        return text, [(call.name, json.loads(call.arguments)) for call in calls]
    pieces = Pieces()
    for event in client.chat_stream(**CHAT):
        if event.type == "content-delta":
            pieces.text += event.delta.message.content.text or ""
        elif event.type == "tool-call-start":
            pieces.calls.append([event.delta.message.tool_calls.function.name, ""])
        elif event.type == "tool-call-delta":
            pieces.add_arguments(event.delta.message.tool_calls.function.arguments)
        elif event.type == "message-end" and event.delta.error:
            raise RuntimeError(event.delta.error)
    return pieces.answer()


@cache
def bedrock(url: str) -> Any:
    return boto3.client(
        "bedrock-runtime",
        endpoint_url=url,
        region_name="us-east-1",
        aws_access_key_id=KEY,
        aws_secret_access_key=KEY,
        config=botocore.config.Config(retries={"max_attempts": 0}),
    )


def read_bedrock_converse(url: str, streams: bool) -> Answer:
    if not streams:
        blocks = bedrock(url).converse(modelId="m")["output"]["message"]["content"]
        calls = [block["toolUse"] for block in blocks if "toolUse" in block]
        text = "".join(block.get("text", "") for block in blocks)
        return text, [(call["name"], call["input"]) for call in calls]
    pieces = Pieces()
    for event in bedrock(url).converse_stream(modelId="m")["stream"]:
        if start := event.get("contentBlockStart"):
            pieces.calls.append([start["start"]["toolUse"]["name"], ""])
        delta = event.get("contentBlockDelta", {}).get("delta", {})
        pieces.text += delta.get("text", "")
        pieces.add_arguments(delta.get("toolUse", {}).get("input"))
    return pieces.answer()


def read_bedrock_invoke(url: str, streams: bool) -> Answer:
    if not streams:
        body = bedrock(url).invoke_model(modelId="m", body="{}")["body"].read()
        return of_blocks(anthropic.types.Message.model_validate_json(body).content)
    reply = bedrock(url).invoke_model_with_response_stream(modelId="m", body="{}")
    events: Iterable[Any] = (json.loads(e["chunk"]["bytes"]) for e in reply["body"])
    pieces = Pieces()
    for event in events:
        if event.get("content_block", {}).get("type") == "tool_use":
            pieces.calls.append([event["content_block"]["name"], ""])
        pieces.text += event.get("delta", {}).get("text", "")
        pieces.add_arguments(event.get("delta", {}).get("partial_json"))
    return pieces.answer()


class Pieces:
    """Joins the events of an SDK that has no accumulator."""

    def __init__(self) -> None:
        self.text = ""
        self.calls: list[list[str]] = []

    def add_arguments(self, piece: str | None) -> None:
        if piece:
            self.calls[-1][1] += piece

    def answer(self) -> Answer:
        return self.text, [(name, json.loads(text)) for name, text in self.calls]


READERS: dict[str, Callable[[str, bool], Answer]] = {
    "openai-chat": read_openai_chat,
    "openai-responses": read_openai_responses,
    "anthropic": read_anthropic,
    "gemini": read_gemini,
    "gemini-interactions": read_gemini_interactions,
    "ollama": read_ollama,
    "cohere": read_cohere,
    "bedrock-converse": read_bedrock_converse,
    "bedrock-invoke": read_bedrock_invoke,
}

ACCUMULATORS: dict[str, Callable[[str, bool], Any]] = {
    "openai-chat": chat_completion,
    "openai-responses": response,
    "anthropic": message,
}
