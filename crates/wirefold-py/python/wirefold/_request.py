"""Checks, repairs and translates a request before it is sent."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from wirefold._json import parse
from wirefold._native import Rules
from wirefold.types import Chunk, Provider

Request = Mapping[str, Any] | Chunk


class Finding(NamedTuple):
    """Something that the provider would refuse or, if it is not `blocking`, that is unwise."""

    kind: str
    path: str
    message: str
    blocking: bool


class Report(NamedTuple):
    """Something that was dropped, replaced or invented, with its JSON Pointer in the input."""

    path: str
    reason: str


class RequestError(ValueError):
    """A request could not be read, or has `findings` that stop its translation."""

    def __init__(self, message: str, findings: Iterable[tuple[str, str, str, bool]] = ()) -> None:
        super().__init__(message)
        self.findings = _findings(findings)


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
    """A request for OpenAI Chat Completions, with the findings that did not block it."""

    advice: list[Finding]


def check(
    request: Request,
    /,
    provider: Provider,
    *,
    max_images: int | None = None,
    max_image_bytes: int | None = None,
) -> list[Finding]:
    """Finds the media in a request that `provider` would refuse."""
    return _findings(Rules(provider, max_images, max_image_bytes).check(_encode(request)))


def repair(
    request: Request,
    /,
    provider: Provider,
    *,
    omit: bool = False,
    max_images: int | None = None,
    max_image_bytes: int | None = None,
) -> Repaired:
    """Fixes what can be fixed. With `omit`, a note replaces whatever would still be refused."""
    rules = Rules(provider, max_images, max_image_bytes)
    body, fixed, findings, reports = rules.repair(_encode(request), omit)
    return Repaired(body, [Report(*row) for row in reports], _findings(fixed), _findings(findings))


def translate(
    request: Request,
    /,
    provider: Provider = "openai",
    *,
    target: Literal["openai", "compatible"] = "openai",
    model: str | None = None,
    repair: bool = False,
    omit: bool = False,
    max_images: int | None = None,
    max_image_bytes: int | None = None,
) -> Translation:
    """Rewrites an Anthropic Messages request for OpenAI Chat Completions."""
    rules = Rules(provider, max_images, max_image_bytes)
    body, reports, advice = rules.translate(_encode(request), repair, omit, target, model)
    return Translation(body, [Report(*row) for row in reports], _findings(advice))


def _encode(request: Request) -> bytes:
    if isinstance(request, bytes):
        return request
    if isinstance(request, str):
        return request.encode(errors="surrogatepass")
    if isinstance(request, Mapping):
        # As the SDKs write it, since a request's size is one of the limits.
        text = json.dumps(dict(request), ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        return text.encode(errors="backslashreplace")
    return memoryview(request).tobytes()


def _findings(rows: Iterable[tuple[str, str, str, bool]]) -> list[Finding]:
    return [Finding(*row) for row in rows]
