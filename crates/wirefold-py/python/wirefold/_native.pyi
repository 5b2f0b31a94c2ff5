from typing import Any, Final, Self, TypeAlias, Unpack, final

from wirefold.deltas import Delta
from wirefold.types import (
    Choice,
    Chunk,
    Dialect,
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

__all__ = ["VERSION", "Collapsed", "Collapser", "Rules", "Transcoder", "Watch"]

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

    def to_native(self) -> dict[str, Any]:
        """The body that the provider would have sent without streaming."""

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

    def last_deltas(self) -> list[Delta]:
        """Says that the body is over, and gives the deltas that were held back."""

    def finish(self) -> Collapsed:
        """Says that the body is over, and gives the result."""

@final
class Transcoder:
    """Turns the chunks of one response into a stream in the dialect `to`, token by token.

    Each method gives the bytes to send on. A source that is not whole ends in the target's error.
    """

    def __new__(
        cls,
        to: Dialect,
        *,
        model: str | None = None,
        seed: int | None = None,
        input_estimate: int | None = None,
        usage_chunk: bool = True,
        open_reasoning: bool = False,
        **options: Unpack[TranscoderOptions],
    ) -> Self: ...
    def push(self, chunk: Chunk, /) -> bytes:
        """Takes the next chunk, and gives whole frames, or no bytes."""

    def keep_alive(self) -> bytes:
        """Gives a frame that only shows that the stream is alive."""

    def finish(self) -> bytes:
        """Says that the source is over, and gives all that is left."""

    @property
    def content_type(self) -> str:
        """The value for the output's `Content-Type` header."""

    @property
    def result(self) -> Collapsed:
        """After `finish`, the source, collapsed."""

    @property
    def reports(self) -> list[WriterReport]:
        """After `finish`, what was left out, changed or made up."""

_Findings: TypeAlias = list[tuple[str, str, str, bool]]
_Reports: TypeAlias = list[tuple[str, str]]

@final
class Rules:
    def __new__(
        cls, provider: str, max_images: int | None, max_image_bytes: int | None
    ) -> Self: ...
    def check(self, request: bytes) -> _Findings: ...
    def repair(self, request: bytes, omit: bool) -> tuple[str, _Findings, _Findings, _Reports]: ...
    def translate(
        self, request: bytes, repair: bool, omit: bool, target: str, model: str | None
    ) -> tuple[str, _Reports, _Findings]: ...

@final
class Watch:
    def __new__(
        cls, status: int, headers: list[tuple[bytes, bytes]], waited: float, options: dict[str, Any]
    ) -> Self: ...
    def push(self, chunk: Chunk) -> None: ...
    def finish(self, end: str) -> dict[str, Any] | None: ...
