"""Follows one response, and calls back once."""

import inspect
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from wirefold._native import Collapsed, Watch
from wirefold.types import End

if TYPE_CHECKING:
    import httpx2


@dataclass(frozen=True)
class Observation:
    """What the tap saw of one response. Times are in seconds, from sending the request."""

    result: Collapsed
    end: End
    """What became of the body. Whether its message is whole is for `result` to say."""
    status: int | None
    """There is none if the request failed before its headers."""
    time_to_first_token: float | None
    total_time: float
    compression: str | None
    length: int
    """How many bytes passed, before they were decompressed."""
    request: "httpx2.Request"
    exception: BaseException | None = None
    """What the request or its body failed with."""


class Settings:
    """What a transport does with each response. A wrong argument raises here, and not later."""

    def __init__(self, on_end: Callable[[Observation], object], options: dict[str, Any]) -> None:
        if not callable(on_end) or inspect.iscoroutinefunction(on_end):
            raise TypeError("on_end must be a plain function, which may start a task")
        Watch(200, [], 0, options)
        self.on_end = on_end
        self.options = options


class Observer:
    def __init__(
        self,
        settings: Settings,
        request: "httpx2.Request",
        response: "httpx2.Response | None",
        sent_at: float,
    ) -> None:
        self._on_end = settings.on_end
        self._request = request
        self._status = response.status_code if response else None
        headers = response.headers.raw if response else []
        if response and response.is_stream_consumed:
            # The body has been read already, as a mock's is, and so it has been decoded too.
            headers = [pair for pair in headers if pair[0].lower() != b"content-encoding"]
        waited = time.perf_counter() - sent_at
        self._watch = Watch(self._status or 200, headers, waited, settings.options)
        self.push = self._watch.push

    def fail(self, exception: BaseException) -> None:
        self.finish("failed" if isinstance(exception, Exception) else "dropped", exception)

    def finish(self, end: End, exception: BaseException | None = None) -> None:
        if seen := self._watch.finish(end):
            seen.update(status=self._status, request=self._request, exception=exception)
            try:
                self._on_end(Observation(**seen))
            except Exception:
                # A tap never breaks the traffic.
                logging.getLogger("wirefold").exception("a tap's callback failed")
