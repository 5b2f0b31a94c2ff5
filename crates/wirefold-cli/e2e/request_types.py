"""The checks that sdk_requests.py runs once the SDKs are installed.

Each check gives what is wrong with a request, or None. A member that a type lacks is wrong too.
"""

import json
import re
import subprocess
import sys
import types
import typing
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import botocore.session
import typing_extensions
from anthropic.types import MessageCreateParams
from botocore.validate import ParamValidator
from google.genai import types as gemini_types
from openai.types.chat import CompletionCreateParams
from openai.types.responses import ResponseCreateParams

Json = dict[str, Any]
REQUIRED: Any = typing.Required
DIALECTS = ["anthropic", "openai-chat", "openai-responses", "gemini"]
CONVERSE = (
    botocore.session.get_session()
    .get_service_model("bedrock-runtime")
    .shape_for("ConverseRequest")
)


def first(faults: Iterable[str | None]) -> str | None:
    return next(filter(None, faults), None)


@cache
def members(typed_dict: Any) -> Json:
    return typing_extensions.get_type_hints(typed_dict, include_extras=True)


def fault(value: Any, hint: Any, path: str = "") -> str | None:
    """Holds a value to a type hint. The SDKs of OpenAI and Anthropic check none at run time."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (REQUIRED, typing.Annotated):
        return fault(value, arguments[0], path)
    if origin in (typing.Union, types.UnionType):
        faults = [fault(value, branch, path) for branch in arguments]
        deepest = max(faults, key=lambda it: (it or "").count("/"))
        return deepest if all(faults) else None
    if origin is typing.Literal:
        return None if value in arguments else f"{path} is {value!r:.40}"
    if typing_extensions.is_typeddict(hint) and isinstance(value, dict):
        known = members(hint)
        required = (k for k in known if typing.get_origin(known[k]) is REQUIRED)
        return first(f"{path} lacks {k}" for k in required if k not in value) or first(
            fault(member, known[k], f"{path}/{k}")
            if k in known
            else f"{path}/{k} is unknown"
            for k, member in value.items()
        )
    if origin is dict and isinstance(value, dict):
        return first(fault(v, arguments[1], f"{path}/{k}") for k, v in value.items())
    if len(arguments) == 1 and isinstance(value, list):
        return first(fault(v, arguments[0], f"{path}/{n}") for n, v in enumerate(value))
    is_right = hint in (object, type(value)) or (hint, type(value)) == (float, int)
    return None if is_right else f"{path} is no {hint!s:.60}"


def chat(request: Json, model: str) -> str | None:
    return fault(request, CompletionCreateParams)


def compatible(request: Json, model: str) -> str | None:
    for message in request["messages"]:
        message.pop("reasoning_content", None)  # These servers' own addition.
    return chat(request, model)


def responses(request: Json, model: str) -> str | None:
    return fault(request, ResponseCreateParams)


def anthropic(request: Json, model: str) -> str | None:
    if model == "claude-sonnet-4-5":
        for key in ("temperature", "top_p", "top_k"):
            request.pop(key, None)  # The SDK has dropped what only older models take.
    return fault(request, MessageCreateParams)


def gemini(request: Json, model: str) -> str | None:
    """The SDK has one `config` for all of the body but its contents."""
    contents, settings = request.pop("contents"), request.pop("generationConfig", {})
    try:
        for content in contents:
            gemini_types.Content.model_validate_json(json.dumps(content))
        gemini_types.GenerationConfig.model_validate_json(json.dumps(settings))
        gemini_types.GenerateContentConfig.model_validate_json(json.dumps(request))
    except (ValueError, UserWarning) as error:
        return str(error)
    return None


def bedrock(request: Json, model: str) -> str | None:
    report = ParamValidator().validate({"modelId": model, **request}, CONVERSE)
    return str(report.generate_report()) or out_of_bounds(request, CONVERSE, "")


def out_of_bounds(value: Any, shape: Any, path: str) -> str | None:
    """The constraints of the API's model that botocore leaves to the server."""
    if shape.type_name == "structure" and not shape.is_document_type:
        inner = ((v, shape.members[k], f"{path}/{k}") for k, v in value.items())
        return first(out_of_bounds(*it) for it in inner)
    if shape.type_name == "list":
        return first(out_of_bounds(item, shape.member, path) for item in value)
    if not isinstance(value, str | int | float):
        return None
    rules, size = shape.metadata, len(value) if isinstance(value, str) else value
    is_right = (
        size <= rules.get("max", size)
        and value in rules.get("enum", [value])
        and ("pattern" not in rules or re.fullmatch(rules["pattern"], str(value)))
    )
    return None if is_right else f"{path} is {value!r:.40}"


# Each target's dialect and check, and the models that take turns, newer and older.
TARGETS: dict[str, tuple[str, Callable[[Json, str], str | None], list[str]]] = {
    "openai": ("openai-chat", chat, ["gpt-5.6", "gpt-5-mini", "gpt-4o"]),
    "compatible": ("openai-chat", compatible, ["qwen3"]),
    "responses": ("openai-responses", responses, ["gpt-5.6", "gpt-4.1"]),
    "anthropic": ("anthropic", anthropic, ["claude-opus-5-5", "claude-sonnet-4-5"]),
    "gemini": ("gemini", gemini, ["gemini-3.6-flash", "gemini-2.5-flash"]),
    "bedrock": (
        "bedrock-converse",
        bedrock,
        ["us.anthropic.claude-sonnet-5", "amazon.nova-pro-v1:0"],
    ),
}


def outcome(wirefold: str, file: Path, target: str, turn: int) -> str:
    _, check, models = TARGETS[target]
    model = models[turn % len(models)]
    flags = ["--from", file.parent.name, "--target", target, "--model", model]
    command = [wirefold, "translate", "--json", "--omit", *flags, str(file)]
    done = subprocess.run(command, capture_output=True, check=False, timeout=60)
    output = json.loads(done.stdout or "{}")
    if "findings" in output:
        return "refused"
    found = check(output["request"], model) if output else done.stderr.decode()
    if found is not None:
        print(f"{file} to {target} ({model}): {found}")
    return "valid" if found is None else "invalid"


def main() -> int:
    # Google's SDK only warns of a value that is not in an enum.
    warnings.simplefilter("error", UserWarning)
    wirefold, *folders = sys.argv[1:]
    counts: Counter[str] = Counter()
    for folder in map(Path, folders):
        files = sorted(f for d in DIALECTS for f in (folder / d).glob("*.json"))
        if not files:
            raise SystemExit(f"{folder} holds no DIALECT/NAME.json")
        for turn, file in enumerate(files):
            for target, (dialect, _, _) in TARGETS.items():
                if dialect != file.parent.name:
                    counts[outcome(wirefold, file, target, turn)] += 1
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    return int(counts["invalid"] > 0 or counts["valid"] == 0)


if __name__ == "__main__":
    sys.exit(main())
