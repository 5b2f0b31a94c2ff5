"""The package gives the command's JSON for every case."""

import base64
import functools
import json
import types
import typing

import pytest

import wirefold
from support import CORPUS, command, streams
from wirefold.deltas import Delta
from wirefold.types import Result

hints = functools.cache(typing.get_type_hints)


def is_a(value, kind):
    """Whether a declared type describes all of `value`."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if typing.is_typeddict(kind):
        keys = hints(kind)
        has_keys = kind.__required_keys__ <= value.keys() <= keys.keys()
        return has_keys and all(is_a(value[key], keys[key]) for key in value)
    if origin is typing.Literal:
        return value in parts
    if origin is list:
        return all(is_a(item, parts[0]) for item in value)
    if origin in (typing.Union, types.UnionType):
        return any(is_a(value, part) for part in parts)
    return kind is typing.Any or isinstance(value, origin or kind)


def expectations(path):
    file = path.with_suffix(".expected.json")
    return json.loads(file.read_bytes()) if file.exists() else {}


@pytest.mark.parametrize("path", streams(), ids=lambda path: f"{path.parent.name}/{path.name}")
def test_stream(path, tmp_path):
    expected, body = expectations(path), path.read_bytes()
    flags, options = list(expected.get("flags", [])), {}
    if "--markup" in flags:
        options["markup"] = True
    if "tools" in expected:
        options["tools"] = expected["tools"]
        (tmp_path / "tools").write_text(json.dumps(expected["tools"]))
        flags += ["--tools", tmp_path / "tools"]
    printed = command("collapse", path, *flags)

    result = wirefold.collapse(body, **options)
    plain = json.loads(printed)
    assert result.to_dict() == plain
    assert json.loads(result.to_json()) == plain
    for key in ("dialect", "outcome", "id", "model", "choices", "usage", "error", "integrity"):
        assert getattr(result, key) == plain.get(key)
    assert result.to_native() == json.loads(command("collapse", path, *flags, "--format=native"))
    assert result.to_message() == json.loads(command("collapse", path, *flags, "--format=message"))

    collapser = wirefold.Collapser(**options)
    deltas = collapser.deltas(body) + collapser.last_deltas()
    assert collapser.finish() == result
    assert is_a(plain, Result)
    assert all(is_a(delta, Delta) for delta in deltas)

    pieces = [body[at : at + 61] for at in range(0, len(body), 61)]
    assert wirefold.collapse(map(memoryview, pieces), **options) == result


@pytest.mark.parametrize("path", sorted(CORPUS.glob("tapes/*.json")), ids=lambda path: path.name)
def test_tape(path):
    response = json.loads(path.read_bytes())["response"]
    chunks = [it.get("text") or base64.b64decode(it["base64"]) for it in response["frames"]]
    result = wirefold.collapse(chunks, status=response["status"])
    assert result.to_dict() == json.loads(command("collapse", path))
