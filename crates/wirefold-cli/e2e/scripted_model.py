"""An upstream of any target that follows a script, and refuses what its provider would."""

import base64
import json
import runpy
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import harness

Json = dict[str, Any]
RULES = runpy.run_path(str(harness.ROOT.parent / "shared/provider_rules.py"))["RULES"]
DIALECTS = {
    "openai": "openai-chat",
    "compatible": "openai-chat",
    "responses": "openai-responses",
    "anthropic": "anthropic",
    "gemini": "gemini",
    "bedrock": "bedrock-converse",
}
KEY = "sk-made-up-for-the-upstream"


@dataclass
class Call:
    name: str
    arguments: Json
    # What a later request must hold, to show that the call was run.
    result: str = ""
    # The stream stops inside the last argument.
    is_cut: bool = False


@dataclass
class Failure:
    status: int
    body: Json


# A string is the model's answer. The last step repeats.
Step = Call | Failure | str


def overload(target: str) -> Failure:
    message = "The servers are overloaded. Try again later."
    if target == "anthropic":
        error = {"type": "overloaded_error", "message": message}
        return Failure(529, {"type": "error", "error": error})
    return failure(target, 503, message, "UNAVAILABLE", "server_is_overloaded")


def overflow(target: str) -> Failure:
    message = {
        "anthropic": "prompt is too long: 210000 tokens > 200000 maximum",
        "bedrock": "Input is too long for requested model.",
        "gemini": "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
    }.get(target, "This model's maximum context length is 128000 tokens.")
    return failure(target, 400, message, "INVALID_ARGUMENT", "context_length_exceeded")


def failure(target: str, status: int, message: str, google: str, code: str) -> Failure:
    kind = "invalid_request_error" if status == 400 else "server_error"
    bodies: dict[str, Json] = {
        "anthropic": {"type": "error", "error": {"type": kind, "message": message}},
        "bedrock": {"message": message},
        "gemini": {"error": {"code": status, "message": message, "status": google}},
    }
    openai = {"error": {"type": kind, "code": code, "message": message}}
    return Failure(status, bodies.get(target, openai))


@dataclass
class Model:
    wirefold: Path
    target: str
    script: list[Step]
    steps_taken: int = 0
    complaints: list[str] = field(default_factory=list)
    owed: list[str] = field(default_factory=list)

    def answer(self, path: str, body: str) -> tuple[int, str, bytes]:
        request = json.loads(body)
        wants_stream = request.get("stream") or "stream" in path
        is_turn = request.get("tools") or request.get("toolConfig")
        complaints = list(RULES[DIALECTS[self.target]](request, is_ours=True))
        # Gemini CLI first asks which model to use, and agents ask for titles and summaries.
        step: Step = '{"complexity_reasoning":"A small edit.","complexity_score":1}'
        if is_turn:
            complaints += [f"{it!r} is missing" for it in self.owed if it not in body]
            step = self.script[min(self.steps_taken, len(self.script) - 1)]
            self.steps_taken += 1
        if complaints:
            self.complaints += complaints
            step = failure(self.target, 400, str(complaints), "INVALID_ARGUMENT", "bad")
        if isinstance(step, Failure):
            return step.status, "application/json", json.dumps(step.body).encode()
        is_binary = self.target == "bedrock"
        stream = (
            "application/vnd.amazon.eventstream" if is_binary else "text/event-stream"
        )
        media_type = stream if wants_stream else "application/json"
        return 200, media_type, self.say(step, bool(wants_stream))

    def say(self, step: Call | str, wants_stream: bool) -> bytes:
        if isinstance(step, str):
            return self.encode([{"type": "text", "text": step}], "end", wants_stream)
        number, arguments = self.steps_taken, json.dumps(step.arguments)
        signature = base64.b64encode(f"signature {number:05}".encode()).decode()
        thought = {
            "type": "reasoning",
            "id": f"rs_{number}",
            "text": f"Thought {number}.",
        }
        call = {"type": "tool_call", "id": f"call_{number}", "name": step.name}
        hidden = {"type": "redacted_reasoning", "id": thought["id"], "data": signature}
        if self.target in ("anthropic", "bedrock", "gemini"):
            (call if self.target == "gemini" else thought)["signature"] = signature
        reasoning = {"openai": [], "responses": [thought, hidden]}
        blocks = [*reasoning.get(self.target, [thought]), call]
        if step.is_cut and self.target != "gemini":
            call["arguments"] = arguments[:-3]
            return self.encode(blocks, None, wants_stream)
        call["arguments"] = arguments
        whole = self.encode(blocks, "tool_calls", wants_stream)
        if step.is_cut:
            # Gemini sends a call in one event, so the cut is inside that.
            return whole[: whole.index(b'"}', whole.index(b'"args"'))]
        kept = {"openai": "", "compatible": thought["text"]}.get(self.target, signature)
        self.owed += [kept, step.result]
        return whole

    def encode(self, blocks: list[Json], stop: str | None, wants_stream: bool) -> bytes:
        result = {
            "outcome": "complete" if stop else "truncated",
            "id": f"answer_{self.steps_taken}",
            "model": "scripted",
            "choices": [{"blocks": blocks, "stop": stop}],
            "usage": {"input_tokens": 100, "output_tokens": 10} if stop else None,
        }
        form = [] if wants_stream else ["--native"]
        command: harness.Command = [
            self.wirefold,
            "encode",
            "--to",
            DIALECTS[self.target],
            *form,
        ]
        done = subprocess.run(
            command, input=json.dumps(result).encode(), capture_output=True, check=False
        )
        # The status is 1 for a stream that is not whole.
        harness.require("the status of encode", done.returncode, 0 if stop else 1)
        return done.stdout


@contextmanager
def serving(model: Model) -> Iterator[str]:
    class Handler(harness.QuietHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"])).decode()
            if KEY not in str(self.headers):
                model.complaints.append("the upstream's key is missing")
            status, media_type, answer = model.answer(self.path, body)
            self.send_response(status)
            self.send_header("content-type", media_type)
            self.end_headers()
            self.wfile.write(answer)

    with harness.listening(Handler) as url:
        yield url
