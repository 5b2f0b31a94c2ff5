"""The live deltas, which are the same in every dialect. Each is a dict with a `type`."""

from typing import Any, Literal, NotRequired, Required, TypedDict

from wirefold.types import BlockType, DroppedSample, ProviderError, Stop, Truncation, Usage

Field = Literal[
    "text",
    "reasoning",
    "refusal",
    "arguments",
    "data",
    "transcript",
    "query",
    "raw",
    "name",
    "id",
    "citations",
    "kind",
]


class _InBlock(TypedDict):
    choice: int
    block: int


class Start(_InBlock):
    """A block opens. Each choice numbers its blocks from 0."""

    type: Literal["start"]
    kind: BlockType
    id: NotRequired[str]
    name: NotRequired[str]


class Append(_InBlock):
    """A block grows, by whole characters."""

    type: Literal["append"]
    field: Field
    text: str


class Replace(_InBlock):
    """An earlier value is revised."""

    type: Literal["replace"]
    field: Field
    text: str


class Attach(TypedDict, total=False):
    """Something is attached to a block, a choice or the response."""

    type: Required[Literal["attach"]]
    choice: int
    block: int
    signature: str
    citation: Any
    logprobs: Any
    key: str
    value: Any


class End(_InBlock):
    type: Literal["end"]


class Finish(TypedDict):
    type: Literal["finish"]
    choice: int
    reason: str
    stop: Stop


class UsageSoFar(TypedDict):
    type: Literal["usage"]
    usage: Usage


class Metadata(TypedDict, total=False):
    type: Required[Literal["metadata"]]
    id: str
    model: str
    choice: int


class Error(TypedDict):
    type: Literal["error"]
    error: ProviderError


class Dropped(DroppedSample):
    type: Literal["dropped"]


class Truncated(TypedDict):
    type: Literal["truncated"]
    truncation: Truncation


class EndMarkerMissing(TypedDict):
    type: Literal["end_marker_missing"]


class Unknown(TypedDict):
    """An event that the dialect does not know."""

    type: Literal["unknown"]
    name: str
    json: Any


Delta = (
    Start
    | Append
    | Replace
    | Attach
    | End
    | Finish
    | UsageSoFar
    | Metadata
    | Error
    | Dropped
    | Truncated
    | EndMarkerMissing
    | Unknown
)
