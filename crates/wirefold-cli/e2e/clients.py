"""Asks through each official SDK named in the arguments, and prints the answers as one JSON line.

No client is told where to connect: `wirefold record` and `replay` do that in the environment.
"""

import json
import os
import sys
from collections.abc import Callable
from typing import Any
from urllib.request import urlopen

MODEL = "smollm2"
QUESTION = "What is the capital of France?"
MESSAGES: Any = [{"role": "user", "content": QUESTION}]
OPENAI_CHAT: Any = {
    "model": MODEL,
    "messages": MESSAGES,
    "max_tokens": 40,
    "temperature": 0,
}

Answer = dict[str, Any]


def openai_chat() -> Answer:
    import openai

    with openai.OpenAI().chat.completions.stream(
        **OPENAI_CHAT, stream_options={"include_usage": True}
    ) as stream:
        stream.until_done()
        message = stream.current_completion_snapshot
    return {"text": message.choices[0].message.content, "all": message}


def openai_without_streaming() -> Answer:
    import openai

    reply = openai.OpenAI().chat.completions.create(**OPENAI_CHAT)
    return {"text": reply.choices[0].message.content, "all": reply}


def openai_responses() -> Answer:
    import openai

    create = openai.OpenAI().responses.create
    events = list(
        create(
            model=MODEL,
            input=QUESTION,
            max_output_tokens=40,
            temperature=0,
            stream=True,
        )
    )
    pieces = [
        event.delta for event in events if event.type == "response.output_text.delta"
    ]
    return {"text": "".join(pieces), "all": events}


def openai_unknown_model() -> Answer:
    import openai

    try:
        openai.OpenAI().chat.completions.create(model="missing", messages=MESSAGES)
    except openai.NotFoundError as error:
        return {"text": error.message}
    raise SystemExit("a missing model gave no error")


def anthropic_messages() -> Answer:
    import anthropic

    messages = anthropic.Anthropic().messages
    with messages.stream(model=MODEL, messages=MESSAGES, max_tokens=40) as stream:
        return {"text": "".join(stream.text_stream), "all": stream.get_final_message()}


def ollama_chat() -> Answer:
    import ollama

    lines = list(ollama.chat(MODEL, MESSAGES, stream=True))
    return {"text": "".join(line.message.content or "" for line in lines), "all": lines}


def ollama_without_an_sdk() -> Answer:
    """The request that the docs make with curl."""
    body = json.dumps({"model": MODEL, "prompt": QUESTION}).encode()
    with urlopen(f"{os.environ['OLLAMA_HOST']}/api/generate", body) as response:
        lines = [json.loads(line) for line in response]
    return {"text": "".join(line["response"] for line in lines), "all": lines}


def gemini_content() -> Answer:
    from google import genai

    with genai.Client() as client:
        chunks = client.models.generate_content_stream(model=MODEL, contents=QUESTION)
        candidates = [
            candidate for chunk in chunks for candidate in chunk.candidates or []
        ]
    parts = [part for c in candidates if c.content for part in c.content.parts or []]
    return {
        "text": "".join(part.text or "" for part in parts if not part.thought),
        "calls": [part.function_call.name for part in parts if part.function_call],
        "all": candidates,
    }


def cohere_chat() -> Answer:
    import cohere

    events: list[Any] = list(
        cohere.ClientV2().chat_stream(model=MODEL, messages=MESSAGES)
    )
    contents = [e.delta.message.content for e in events if e.type == "content-delta"]
    calls = [e.delta.message.tool_calls for e in events if e.type == "tool-call-start"]
    return {
        "text": "".join(content.text or "" for content in contents),
        "calls": [call.function.name for call in calls],
        "all": events,
    }


def bedrock_converse() -> Answer:
    import boto3

    client = boto3.client("bedrock-runtime", region_name="us-east-1")
    messages = [{"role": "user", "content": [{"text": QUESTION}]}]
    events = list(client.converse_stream(modelId=MODEL, messages=messages)["stream"])
    deltas = [
        e["contentBlockDelta"]["delta"] for e in events if "contentBlockDelta" in e
    ]
    starts = [
        e["contentBlockStart"]["start"] for e in events if "contentBlockStart" in e
    ]
    return {
        "text": "".join(delta.get("text", "") for delta in deltas),
        "calls": [start["toolUse"]["name"] for start in starts if "toolUse" in start],
        "all": events,
    }


SDKS: dict[str, tuple[str, list[Callable[[], Answer]]]] = {
    "openai": (
        "OPENAI_BASE_URL",
        [openai_chat, openai_without_streaming, openai_responses, openai_unknown_model],
    ),
    "anthropic": ("ANTHROPIC_BASE_URL", [anthropic_messages]),
    "ollama": ("OLLAMA_HOST", [ollama_chat, ollama_without_an_sdk]),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", [gemini_content]),
    "cohere": ("CO_API_URL", [cohere_chat]),
    "bedrock": ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", [bedrock_converse]),
}


def main() -> None:
    answers: dict[str, Answer] = {}
    for name in sys.argv[1:]:
        variable, questions = SDKS[name]
        # Without it, the SDK would call its provider.
        if not os.environ.get(variable, "").startswith("http://127.0.0.1:"):
            raise SystemExit(f"{variable} does not point at loopback")
        answers |= {ask.__name__: ask() for ask in questions}
    print(json.dumps(answers, default=repr))


if __name__ == "__main__":
    main()
