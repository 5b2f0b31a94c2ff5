"""Prints where the streams in FOLDER/TARGET/ break an official SDK's types. See sdk_types.py."""

import base64
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import anthropic.types.beta
import botocore.session
import cohere.v2.types
import google.genai.types
import ollama
import openai.types.chat
import openai.types.responses
from botocore.eventstream import EventStreamBuffer
from botocore.validate import ParamValidator
from google.genai._gaos.types.interactions.interactionsseevent import (
    InteractionSSEEvent,
)
from pydantic import TypeAdapter, ValidationError

# Gives what is wrong with one event.
Validator = Callable[[Any], Iterator[str]]


def sse(body: bytes) -> Iterator[Any]:
    for line in body.split(b"\n"):
        if line.startswith((b"data: {", b"{")):
            yield json.loads(line.removeprefix(b"data: "))


def messages(body: bytes) -> Iterator[Any]:
    buffer = EventStreamBuffer()
    buffer.add_data(body)
    for message in buffer:
        name = message.headers.get(":event-type") or message.headers[":exception-type"]
        yield {name: json.loads(message.payload)}


def unwrapped(body: bytes) -> Iterator[Any]:
    for event in messages(body):
        if "chunk" in event:
            yield json.loads(base64.b64decode(event["chunk"]["bytes"]))


def typed(kind: Any, is_read_apart: Callable[[Any], bool]) -> Validator:
    """Each SDK takes errors and keep-alives aside before it builds one of its types."""
    adapter: TypeAdapter[Any] = TypeAdapter(kind)

    def validate(event: Any) -> Iterator[str]:
        try:
            if not is_read_apart(event):
                adapter.validate_json(json.dumps(event), strict=True)
        except ValidationError as error:
            # Google's types turn the JSON into Python first, where a time is still a string.
            faults = [it for it in error.errors() if it["type"] != "datetime_type"]
            if fault := max(faults, key=lambda it: len(it["loc"]), default=None):
                path = ".".join(it for it in fault["loc"] if isinstance(it, str))
                yield f"{path}: {fault['msg'][:80]}"

    return validate


def converse() -> Validator:
    model = botocore.session.get_session().get_service_model("bedrock-runtime")
    shape = model.shape_for("ConverseStreamOutput")

    def validate(event: Any) -> Iterator[str]:
        report = ParamValidator().validate(event, shape).generate_report()
        # Its reader passes over members that it does not know.
        yield from (it for it in report.splitlines() if not it.startswith("Unknown"))

    return validate


def is_error(event: Any) -> bool:
    return "error" in event


ANTHROPIC = typed(
    anthropic.types.beta.BetaRawMessageStreamEvent,
    lambda event: event["type"] in ("ping", "error"),
)
TARGETS: dict[str, tuple[Callable[[bytes], Iterator[Any]], Validator]] = {
    "openai-chat": (sse, typed(openai.types.chat.ChatCompletionChunk, is_error)),
    "openai-responses": (
        sse,
        typed(openai.types.responses.ResponseStreamEvent, is_error),
    ),
    "anthropic": (sse, ANTHROPIC),
    "gemini": (sse, typed(google.genai.types.GenerateContentResponse, is_error)),
    "gemini-interactions": (sse, typed(InteractionSSEEvent, lambda _: False)),
    "ollama": (sse, typed(ollama.ChatResponse, is_error)),
    "cohere": (sse, typed(cohere.v2.types.V2ChatStreamResponse, lambda _: False)),
    "bedrock-converse": (messages, converse()),
    "bedrock-invoke": (unwrapped, ANTHROPIC),
}


def main() -> None:
    for target, (events, validate) in TARGETS.items():
        for path in sorted(Path(sys.argv[1], target).iterdir()):
            for fault in {
                it for event in events(path.read_bytes()) for it in validate(event)
            }:
                print(f"{target}/{path.name}: {fault}")


if __name__ == "__main__":
    main()
