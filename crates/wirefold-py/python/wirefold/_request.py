"""Checks, repairs and translates a request before it is sent."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

from wirefold._json import parse
from wirefold._native import Rules
from wirefold.types import (
    CheckOptions,
    Chunk,
    Client,
    Provider,
    RepairOptions,
    Target,
    TargetOptions,
)

Request = Mapping[str, Any] | Chunk


class Finding(NamedTuple):
    """Something that the provider would refuse or, if it is not `blocking`, that is unwise."""

    kind: str
    path: str
    message: str
    blocking: bool
    retryable: bool


class Report(NamedTuple):
    """Something that was dropped, replaced or invented, with its JSON Pointer in the input."""

    path: str
    reason: str


class RequestError(ValueError):
    """A request could not be read, or has `findings` that stop its translation."""

    def __init__(self, message: str, findings: Iterable[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)


@dataclass(frozen=True)
class _Rewritten:
    body: str
    """The new request as JSON text, ready to send."""
    reports: list[Report]

    @property
    def request(self) -> dict[str, Any]:
        """The new request as plain data."""
        request: dict[str, Any] = parse(self.body.lstrip("\ufeff \t\r\n"))
        return request


@dataclass(frozen=True)
class Repaired(_Rewritten):
    """A request with what could be `fixed`, and the `findings` that remain."""

    fixed: list[Finding]
    findings: list[Finding]


@dataclass(frozen=True)
class Translation(_Rewritten):
    """A request for another API, with the findings that did not block it."""

    advice: list[Finding]
    path: str
    """What follows the base URL that the provider's SDK would be given."""


def check(
    request: Request, /, provider: Provider, **options: Unpack[CheckOptions]
) -> list[Finding]:
    """Finds the media in a request that `provider` would refuse."""
    _, notes = _run("check", request, rules(options, provider=provider))
    return _findings(notes["findings"])


def repair(request: Request, /, provider: Provider, **options: Unpack[RepairOptions]) -> Repaired:
    """Fixes what can be fixed."""
    body, notes = _run("repair", request, rules(options, provider=provider))
    fixed, left = _findings(notes["fixed"]), _findings(notes["findings"])
    return Repaired(body, reports(notes["reports"]), fixed, left)


def translate(
    request: Request,
    /,
    provider: Provider | None = None,
    *,
    client: Client = "anthropic",
    target: Target = "openai",
    stream: bool = False,
    **options: Unpack[TargetOptions],
) -> Translation:
    """Rewrites a request for another API, within the limits of `provider` or else the target's.

    `stream` asks for a stream, as a Gemini request does in its URL.
    """
    chosen = rules(options, provider=provider, client=client, target=target, stream=stream)
    body, notes = _run("translate", request, chosen)
    return Translation(body, reports(notes["reports"]), _findings(notes["advice"]), notes["path"])


def rules(options: Mapping[str, object], **more: object) -> Rules:
    if unknown := options.keys() - {"provider", *TargetOptions.__optional_keys__}:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    named = {**options, **more}.items()
    in_camel_case = {re.sub("_(.)", lambda it: it[1].upper(), name): value for name, value in named}
    return Rules(json.dumps(in_camel_case))


def reports(records: Iterable[dict[str, str]]) -> list[Report]:
    return [Report(**record) for record in records]


def encode(request: Request) -> bytes:
    if isinstance(request, bytes):
        return request
    if isinstance(request, str):
        return request.encode(errors="surrogatepass")
    if isinstance(request, Mapping):
        # As the SDKs write it, since a request's size is one of the limits.
        text = json.dumps(dict(request), ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        return text.encode(errors="backslashreplace")
    return memoryview(request).tobytes()


def _run(job: str, request: Request, chosen: Rules) -> tuple[str, Any]:
    body, text = chosen.run(job, encode(request))
    notes = parse(text)
    if "error" in notes:
        raise RequestError(notes["error"], _findings(notes["findings"]))
    return body, notes


def _findings(records: Iterable[dict[str, Any]]) -> list[Finding]:
    return [Finding(**record) for record in records]
