"""Drives a reply from the response of an async HTTP client."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Protocol

from wirefold._native import Reply
from wirefold.types import End, Headers


class Upstream(Protocol):
    """The server's response, as `httpx2` or `httpx` gives it with `stream=True`."""

    @property
    def status_code(self) -> int: ...
    @property
    def headers(self) -> Headers: ...
    def aiter_bytes(self) -> AsyncIterator[bytes]: ...
    async def aclose(self) -> None: ...


@dataclass(frozen=True)
class Answer:
    """The response for the client. Its body never fails, and closing it closes the server's."""

    status: int
    headers: dict[str, str]
    body: AsyncGenerator[bytes, None]


OnEnd = Callable[[Reply], object]


async def respond(
    reply: Reply, upstream: Upstream, keep_alive: float | None, on_end: OnEnd | None
) -> Answer:
    output = _output(reply, upstream, keep_alive, on_end)
    first = await anext(output, b"")

    async def body() -> AsyncGenerator[bytes, None]:
        async with aclosing(output):
            yield first
            async for chunk in output:
                yield chunk

    head = reply.head
    assert head is not None, "a reply writes nothing before its head is certain"
    return Answer(head["status"], head["headers"], body())


async def _output(
    reply: Reply, upstream: Upstream, keep_alive: float | None, on_end: OnEnd | None
) -> AsyncGenerator[bytes, None]:
    source, quiet_since = _Source(upstream), time.monotonic()
    end: End = "dropped"
    try:
        while not reply.has_stopped:
            read = await source.read(keep_alive and quiet_since + keep_alive)
            if isinstance(read, str):
                end = read
                break
            out = reply.keep_alive() if read is None else reply.push(read)
            if out:
                yield out
            if out or read is None:
                quiet_since = time.monotonic()
        else:
            end = "ended"
    finally:
        last = reply.last_chunks(end)
        try:
            if on_end:
                on_end(reply)
        except Exception:
            logging.getLogger("wirefold").exception("an exchange's callback failed")
        await source.close()
    for chunk in last:
        yield chunk


class _Source:
    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self._chunks = upstream.aiter_bytes()
        # A read that timed out goes on in this task, since cancelling it would end the response.
        self._reading: asyncio.Task[bytes | End] | None = None

    async def read(self, deadline: float | None) -> bytes | End | None:
        """The next chunk, how the body ended, or nothing if the deadline comes first."""
        if deadline is None:
            return await self._next()
        self._reading = reading = self._reading or asyncio.create_task(self._next())
        left = deadline - time.monotonic()
        if left <= 0:
            await asyncio.sleep(0)
            return None
        await asyncio.wait([reading], timeout=left)
        if not reading.done():
            return None
        self._reading = None
        return reading.result()

    async def close(self) -> None:
        if self._reading:
            self._reading.cancel()
        await self._upstream.aclose()

    async def _next(self) -> bytes | End:
        try:
            return await anext(self._chunks)
        except StopAsyncIteration:
            return "ended"
        except Exception:  # noqa: BLE001
            # The client is told, in its own dialect.
            return "failed"
