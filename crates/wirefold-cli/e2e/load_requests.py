"""The requests of the load benchmark, in Anthropic's API. Each names its stream."""

import json
import re
from pathlib import Path

STREAM_NUMBER = re.compile(rb"stream-(\d+)-")
PROSE = "Read a file before you change it, and say what a failed command printed.\n"
CODE = Path(__file__).with_name("harness.py").read_text()

Json = dict[str, object]


def one_line() -> bytes:
    return request([{"role": "user", "content": "stream-NUMBER-"}])


def agents(size: int) -> bytes:
    """A system prompt, a dozen tools, and steps that read files until it has this size."""
    messages: list[Json] = [{"role": "user", "content": "stream-NUMBER-"}]
    tools = [tool(number) for number in range(12)]
    while len(body := request(messages, system=PROSE * 100, tools=tools)) < size:
        messages += step(len(messages) // 2)
    return body


def numbered(request: bytes, stream: int) -> bytes:
    return request.replace(b"stream-NUMBER-", b"stream-%d-" % stream, 1)


def request(messages: list[Json], **rest: object) -> bytes:
    settings = {"model": "load", "max_tokens": 999, "stream": True}
    return json.dumps({**settings, "messages": messages, **rest}).encode()


def tool(number: int) -> Json:
    text = {"type": "string", "description": PROSE}
    schema = {"type": "object", "properties": {"path": text, "old": text, "new": text}}
    return {"name": f"tool_{number}", "description": PROSE * 12, "input_schema": schema}


def step(number: int) -> list[Json]:
    call_id, arguments = f"toolu_{number:024}", {"path": f"src/file_{number}.py"}
    call = {"type": "tool_use", "id": call_id, "name": "tool_0", "input": arguments}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": CODE[:1700]}
    return [
        {"role": "assistant", "content": [{"type": "text", "text": PROSE}, call]},
        {"role": "user", "content": [result]},
    ]
