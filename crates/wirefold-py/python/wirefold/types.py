"""The plain data that wirefold takes and gives. A key with no value is left out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NotRequired, Required, TypedDict

Chunk = bytes | bytearray | memoryview | str
"""Part of a body. Any other buffer works too."""

Dialect = Literal[
    "openai-chat",
    "openai-responses",
    "anthropic",
    "gemini",
    "gemini-interactions",
    "ollama",
    "cohere",
    "bedrock-converse",
    "bedrock-invoke",
]
Provider = Literal["anthropic", "openai", "gemini", "bedrock"]
Client = Literal["anthropic", "openai-chat", "openai-responses", "gemini"]
"""The dialects whose requests can be translated."""
Target = Literal["openai", "compatible", "responses", "anthropic", "gemini", "bedrock"]
"""A kind of server. `compatible` is one that imitates OpenAI's chat API."""
Headers = Mapping[str, str] | Iterable[tuple[str, str] | tuple[bytes, bytes]]
"""A response's headers. `Content-Encoding` is ignored, so push the body as the client decodes it."""
End = Literal["ended", "failed", "dropped"]
"""What became of a body: it was read to its end, it gave an error, or its reader left."""
Outcome = Literal["complete", "truncated", "error", "unrecognised"]
Stop = Literal["end", "length", "tool_calls", "filtered", "other"]
BlockType = Literal[
    "text",
    "reasoning",
    "redacted_reasoning",
    "refusal",
    "tool_call",
    "web_search",
    "audio",
    "media",
    "other",
]
ErrorClass = Literal[
    "rate_limit",
    "overloaded",
    "timeout",
    "server",
    "quota",
    "context_length",
    "too_large",
    "filtered",
    "auth",
    "not_found",
    "invalid_request",
    "other",
]


class _Reading(TypedDict, total=False):
    harmony: bool
    """Parse gpt-oss control tokens. On by default."""
    max_frame: int
    """The most bytes in one event. 32 MiB by default."""
    max_result: int
    """The most bytes in the result. 256 MiB by default."""


class TapOptions(_Reading, total=False):
    """How any stream is read."""

    metadata_only: bool
    """Keep ids, usage, tool names and the outcome but no content, so that memory stays flat."""
    markup: bool
    """Parse the reasoning and call markup that open models leak into their text."""


class ResponseOptions(_Reading, total=False):
    """What is known of one response beside its body."""

    tools: Sequence[Mapping[str, Any]] | None
    """The request's tools, which limit the calls in leaked markup and type their arguments."""
    open_reasoning: bool
    """With `markup`, whether the prompt ends in an opening reasoning tag."""
    status: int | None
    """The HTTP status. From 400 on, any body is an error."""
    headers: Headers | None
    """They give an error its `retry_after_ms`."""


class Options(TapOptions, ResponseOptions, total=False):
    """How one response is read."""


class TranscoderOptions(ResponseOptions, total=False):
    """How a transcoder reads its source."""

    dialect: Dialect | None
    markup: bool


class CheckOptions(TypedDict, total=False):
    """Limits in place of the provider's own."""

    max_images: int | None
    max_image_bytes: int | None


class RepairOptions(CheckOptions, total=False):
    omit: bool
    """Put a note in place of whatever would still be refused."""


class TargetOptions(RepairOptions, total=False):
    """How requests are prepared for a server."""

    model: str | None
    """Named in place of the request's own."""
    repair: bool
    max_tokens: int | None
    """The limit on output tokens, for a request that gives none."""
    patch: dict[str, Any] | None
    """A JSON Merge Patch, which is applied last."""


class RouteOptions(TargetOptions, _Reading, total=False):
    """The same, and how the server's responses are read."""

    provider: Provider | None
    """Whose limits apply. The target's by default."""
    markup: bool
    open_reasoning: bool


class Head(TypedDict):
    """What comes before the body of a client's response."""

    status: int
    headers: dict[str, str]


class WriterReport(TypedDict):
    """One way in which a transcoder's output differs from its source."""

    kind: Literal["lost", "changed", "invented"]
    path: str
    reason: str


class ToolCall(TypedDict):
    """A call that the client must run. `arguments` is JSON text, or may be cut or "" if broken."""

    id: str | None
    name: str
    arguments: str


class Block(TypedDict, total=False):
    """One piece of content. Its `type` decides which other keys it has."""

    type: Required[BlockType]
    id: str
    text: str
    citations: list[Any]
    name: str
    arguments: str
    query: str
    mime_type: str
    data: str
    transcript: str
    kind: str
    raw: Any
    signature: str
    extra: dict[str, Any]


class Choice(TypedDict, total=False):
    """One of a response's answers. `stop` is what the provider's `finish_reason` means."""

    index: Required[int]
    blocks: Required[list[Block]]
    finish_reason: str
    stop: Stop
    logprobs: list[Any]
    extra: dict[str, Any]


class Usage(TypedDict, total=False):
    """Token counts. The totals mean the same for every provider."""

    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    reasoning_tokens: int
    total_input_tokens: int
    total_output_tokens: int
    total_tokens: int
    raw: Required[dict[str, Any]]


# `class` is a keyword, so this cannot be written as the others are.
ProviderError = TypedDict(
    "ProviderError",
    {
        "message": str,
        "kind": NotRequired[str],
        "class": ErrorClass,
        "retryable": bool,
        "status": NotRequired[int],
        "retry_after_ms": NotRequired[int],
        "raw": Any,
    },
)


class Truncation(TypedDict):
    """Where and why a stream stopped short."""

    kind: Literal[
        "no_ending",
        "cut",
        "corrupt",
        "limit",
        "restarted",
        "no_start",
        "out_of_order",
        "unrecognised",
    ]
    reason: str
    offset: int


class DroppedSample(TypedDict):
    """A payload that could not be used."""

    reason: str
    offset: int
    sample: str


class Integrity(TypedDict, total=False):
    """What was lost between the provider and the result."""

    dropped_chunks: Required[int]
    first_dropped_sample: DroppedSample
    broken_calls: int
    unknown_events: int
    truncation: Truncation
    end_marker_missing: bool
    harmony_unparsed: Required[bool]
    harmony_note: str
    markup: str
    markup_unparsed: bool
    markup_note: str


class Result(TypedDict, total=False):
    """All that a response carried, as `wirefold collapse` prints it."""

    dialect: Dialect
    outcome: Required[Outcome]
    id: str
    model: str
    choices: Required[list[Choice]]
    usage: Usage
    error: ProviderError
    extra: dict[str, Any]
    integrity: Required[Integrity]
