from typing import Any, Final, Self, Unpack, final

from typing_extensions import disjoint_base

from wirefold._filter import Filter
from wirefold.deltas import Delta
from wirefold.types import (
    Choice,
    Chunk,
    Dialect,
    End,
    Head,
    Headers,
    Integrity,
    Outcome,
    ProviderError,
    ResponseOptions,
    Result,
    ToolCall,
    TranscoderOptions,
    Usage,
    WriterReport,
)

__all__ = [
    "VERSION",
    "Collapsed",
    "Collapser",
    "Pending",
    "Reply",
    "Rewriter",
    "Route",
    "Rules",
    "Transcoder",
    "Watch",
    "refusal",
]

VERSION: Final[str]

@final
class Collapsed:
    """What a response carried, and whether any of it is missing."""

    @property
    def text(self) -> str:
        """The text of choice 0."""

    @property
    def reasoning(self) -> str:
        """The reasoning of choice 0."""

    @property
    def tool_calls(self) -> list[ToolCall]:
        """The calls of choice 0, in order."""

    @property
    def whole(self) -> bool:
        """Whether it is complete, with nothing dropped, broken or left unparsed."""

    @property
    def usage(self) -> Usage | None: ...
    @property
    def outcome(self) -> Outcome: ...
    @property
    def dialect(self) -> Dialect | None: ...
    @property
    def id(self) -> str | None: ...
    @property
    def model(self) -> str | None: ...
    @property
    def choices(self) -> list[Choice]: ...
    @property
    def error(self) -> ProviderError | None: ...
    @property
    def integrity(self) -> Integrity: ...
    def to_json(self) -> str:
        """All of the result, as `wirefold collapse` prints it."""

    def to_dict(self) -> Result:
        """All of the result, as plain data."""

    def to_native(self, dialect: Dialect | None = None) -> dict[str, Any]:
        """The body that the provider, or that of another dialect, would have sent without streaming."""

    def to_message(self) -> Any:
        """The assistant's turn, as the dialect's next request takes it: a dict, or a list."""

    @classmethod
    def from_json(cls, text: str, /) -> Self:
        """Reads what `to_json` wrote."""

@final
class Collapser:
    """Turns the chunks of one response back into its message, wherever they are cut."""

    def __new__(
        cls,
        dialect: Dialect | None = None,
        metadata_only: bool = False,
        markup: bool = False,
        **options: Unpack[ResponseOptions],
    ) -> Self: ...
    def push(self, chunk: Chunk, /) -> None:
        """Takes the next chunk. Bad bytes never raise: trouble is part of the result."""

    def deltas(self, chunk: Chunk, /) -> list[Delta]:
        """Takes the next chunk as `push` does, and gives the deltas that it completes."""

    def snapshot(self) -> Collapsed:
        """Gives the result so far, with markup not parsed yet and arguments not checked."""

    def last_deltas(self) -> list[Delta]:
        """Says that the body is over, and gives the deltas that were held back."""

    def finish(self) -> Collapsed:
        """Says that the body is over, and gives the result."""

@disjoint_base
class Rewriter:
    """What a `Transcoder` and a `Reply` share. Each method gives the bytes to send on."""

    def push(self, chunk: Chunk, /) -> bytes:
        """Takes the next chunk, and gives whole frames, or no bytes."""

    def keep_alive(self) -> bytes:
        """Gives a frame that only shows that the stream is alive. Any thread may call it."""

    def last_chunks(self, end: End = "ended") -> list[bytes]:
        """Says that the source is over, and gives the rest. Write each piece on its own."""

    def finish(self, end: End = "ended") -> bytes:
        """The same in one piece, in which Gemini's clients may miss an error."""

    @property
    def has_stopped(self) -> bool:
        """Whether a limit, damage or a filter has ended the reading, so it is time to finish."""

    @property
    def result(self) -> Collapsed:
        """After the end, the source, collapsed."""

    @property
    def reports(self) -> list[WriterReport]:
        """After the end, what was left out, changed or made up."""

    @property
    def error(self) -> ProviderError | None:
        """After the end, the error that the output ends in, if it does."""

@final
class Transcoder(Rewriter):
    """Turns the chunks of one response into a stream in the dialect `to`, token by token.

    A source that is not whole ends in the target's error.
    """

    def __new__(
        cls,
        to: Dialect,
        *,
        model: str | None = None,
        seed: int | None = None,
        input_estimate: int | None = None,
        usage_chunk: bool = True,
        filter: Filter | None = None,
        **options: Unpack[TranscoderOptions],
    ) -> Self: ...
    @property
    def content_type(self) -> str:
        """The value for the output's `Content-Type` header."""

@final
class Reply(Rewriter):
    """The server's response on its way to the client. Nothing is written until there is a head."""

    @property
    def head(self) -> Head | None:
        """The client's status and headers. They wait for content, the end or a keep-alive."""

    @property
    def content_bytes(self) -> int:
        """After the end, the bytes of content that the server sent, for a bill with no usage."""

@final
class Rules:
    def __new__(cls, settings: str) -> Self: ...
    def run(self, job: str, request: bytes) -> tuple[str, str]: ...

@final
class Route:
    def __new__(cls, rules: Rules, reading: dict[str, Any]) -> Self: ...
    def exchange(
        self, client: str | None, path: str, body: bytes
    ) -> tuple[Pending | None, bytes, str]: ...

@final
class Pending:
    def reply(self, status: int, headers: Headers, filter: Filter | None) -> Reply: ...

def refusal(client: str, error_class: str, message: str) -> str: ...

@final
class Watch:
    def __new__(
        cls, status: int, headers: list[tuple[bytes, bytes]], waited: float, options: dict[str, Any]
    ) -> Self: ...
    def push(self, chunk: Chunk) -> None: ...
    def finish(self, end: str) -> dict[str, Any] | None: ...
