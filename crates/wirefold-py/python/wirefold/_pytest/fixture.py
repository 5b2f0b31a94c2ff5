"""What the `wirefold` fixture gives a test."""

from collections.abc import Mapping, Sequence
from typing import Any

from wirefold._pytest.server import Server


class Wirefold:
    """Each call queues what the next request to a model gets, in the dialect that it asks in."""

    def __init__(self, server: Server, scope: str | None) -> None:
        self._server, self._scope = server, scope

    def answer(
        self,
        text: str | None = None,
        *,
        reasoning: str | None = None,
        tool_calls: Sequence[Mapping[str, Any]] | None = None,
        stop: str | None = None,
        usage: Mapping[str, int] | None = None,
        result: Mapping[str, Any] | None = None,
    ) -> None:
        """A call is `{"name": ..., "arguments": ...}`. `result` is a whole collapsed result."""
        self._queue(
            text=text,
            reasoning=reasoning,
            tool_calls=tool_calls,
            stop=stop,
            usage=usage,
            result=result,
        )

    def error(
        self,
        error: str,
        message: str | None = None,
        *,
        retry_after_ms: int | None = None,
        after: int | None = None,
        **answer: Any,
    ) -> None:
        """An error of a class such as `rate_limit`, or in the stream `after` frames of `answer`."""
        self._queue(
            error=error, message=message, retry_after_ms=retry_after_ms, after=after, **answer
        )

    def cut(self, after: int = 0, **answer: Any) -> None:
        """Breaks the connection `after` frames of `answer`, or of the tape if there is none."""
        self._queue(then="cut", after=after, **answer)

    def stall(self, after: int = 0, **answer: Any) -> None:
        """Like `cut`, but the connection stays silent until the client leaves."""
        self._queue(then="stall", after=after, **answer)

    def journal(self) -> list[dict[str, Any]]:
        """The test's requests so far, without credentials."""
        return self._server.listing(self._scope, "journal")

    def _queue(self, **entry: Any) -> None:
        self._server.queue(self._scope, {k: v for k, v in entry.items() if v is not None})
