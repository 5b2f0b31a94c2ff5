"""Fails if an official SDK lists a finish reason, status, error code or event that we do not know.

usage: python3 crates/wirefold-cli/e2e/sdk_words.py

Installs the latest SDKs into a virtual environment, and reads their types there. Each word must be
in the table of crates/wirefold/src/apply/words.rs, and `wirefold collapse` must know each event.
"""

import importlib
import json
import re
import subprocess
import sys
import typing
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Any

from harness import ROOT, build_wirefold, install

SDKS = ["openai", "anthropic", "google-genai", "cohere", "mistralai", "botocore"]
TABLE = ROOT / "crates/wirefold/src/apply/words.rs"
INTERACTIONS = "google.genai._gaos.types.interactions"

# A module, a type in it, and the fields that lead from there to the words.
WORDS = [
    "openai.types.chat.chat_completion_chunk Choice finish_reason",
    "openai.types.responses Response status",
    "openai.types.responses Response incomplete_details reason",
    "openai.types.responses Response error code",
    "anthropic.types StopReason",
    "anthropic.types.beta BetaStopReason",
    "anthropic.types.shared ErrorType",
    "google.genai.types FinishReason",
    "google.genai.types BlockedReason",
    f"{INTERACTIONS}.interaction InteractionStatus",
    "cohere.types ChatFinishReason",
    "cohere.types FinishReason",
    "mistralai.client.models CompletionResponseStreamChoice finish_reason",
]
EVENTS = {
    "openai-responses": "openai.types.responses ResponseStreamEvent type",
    "anthropic": "anthropic.types.beta BetaRawMessageStreamEvent type",
    "gemini-interactions": f"{INTERACTIONS}.interactionsseevent InteractionSSEEvent event_type",
    "cohere": "cohere.v2.types V2ChatStreamResponse type",
}
STARTS = {
    "openai-responses": {"type": "response.created"},
    "anthropic": {"type": "message_start"},
    "gemini-interactions": {"event_type": "interaction.created"},
    "cohere": {"type": "message-start"},
    "bedrock-converse": {"messageStart": {}},
}


def strings(annotation: Any, fields: list[str]) -> Iterator[str]:
    """The strings that a type allows, at the end of a path of `fields`."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        yield from arguments
    elif origin is not None:
        for argument in arguments:
            yield from strings(argument, fields)
    elif hasattr(annotation, "__value__"):
        yield from strings(annotation.__value__, fields)
    elif isinstance(annotation, type) and issubclass(annotation, Enum):
        yield from (member.value for member in annotation)
    elif fields and hasattr(annotation, "model_fields"):
        yield from strings(annotation.model_fields[fields[0]].annotation, fields[1:])


def listed(place: str) -> set[str]:
    module, name, *fields = place.split()
    found = set(strings(getattr(importlib.import_module(module), name), fields))
    if not found:
        raise SystemExit(f"nothing is listed at {place}: has the SDK moved it?")
    # Google's SDK has this stand-in for the events that it does not know itself.
    return found - {"UNKNOWN"}


def knows_event(wirefold: str, dialect: str, payload: dict[str, Any]) -> bool:
    command = [wirefold, "collapse", "--dialect", dialect]
    lines = f"{json.dumps(STARTS[dialect])}\n{json.dumps(payload)}\n".encode()
    done = subprocess.run(command, input=lines, capture_output=True, check=False)
    return "unknown_events" not in json.loads(done.stdout)["integrity"]


def check(wirefold: str) -> int:
    session = importlib.import_module("botocore.session").get_session()
    bedrock = session.get_service_model("bedrock-runtime")
    words = {word for place in WORDS for word in listed(place)}
    words |= set(bedrock.shape_for("StopReason").enum)
    words |= {shape.name for shape in bedrock.error_shapes}
    table = TABLE.read_text().split("const WORDS")[1].split("];")[0]
    known = " ".join(re.findall(r'"([^"]*)"', table)).lower().split()
    unknown = [word for word in sorted(words) if word.lower() not in known]

    events: list[tuple[str, dict[str, Any]]] = [
        (dialect, {place.split()[-1]: name, "part": {"type": "output_text"}})
        for dialect, place in EVENTS.items()
        for name in sorted(listed(place))
    ]
    # An exception's frame is known by its headers, whatever its name.
    events += [
        ("bedrock-converse", {name: {}})
        for name, shape in bedrock.shape_for("ConverseStreamOutput").members.items()
        if not shape.metadata.get("exception")
    ]
    unknown += [f"{it[0]}: {it[1]}" for it in events if not knows_event(wirefold, *it)]
    if knows_event(wirefold, "anthropic", {"type": "never_invented"}):
        raise SystemExit("an invented event passes for a known one")

    for name in unknown:
        print(f"unknown: {name}")
    print(f"{len(words)} words and {len(events)} events, {len(unknown)} unknown")
    return int(bool(unknown))


def main() -> int:
    wirefold = build_wirefold()
    venv = install(
        "word-sdks",
        lambda venv: [
            [sys.executable, "-m", "venv", venv],
            [venv / "bin/pip", "install", "-q", "--no-compile", *SDKS],
        ],
    )
    return subprocess.call([venv / "bin/python", Path(__file__), wirefold])


if __name__ == "__main__":
    sys.exit(check(sys.argv[1]) if sys.argv[1:] else main())
