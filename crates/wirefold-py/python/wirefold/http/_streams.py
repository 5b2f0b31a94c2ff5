"""Bodies that show each chunk to an observer on its way."""

import functools
import sys
from collections.abc import AsyncIterator, Iterator
from typing import Any

from wirefold.http._observer import Observer


class _Tapped:
    base: str
    """The name of the library's class for such a stream."""

    def __init__(self, inner: Any, observer: Observer) -> None:
        self._inner = inner
        self._observer = observer

    def __del__(self) -> None:
        self._observer.finish("dropped")


class SyncTapped(_Tapped):
    base = "SyncByteStream"

    def __iter__(self) -> Iterator[bytes]:
        push = self._observer.push
        try:
            for chunk in self._inner:
                push(chunk)
                yield chunk
        except Exception as error:
            self._observer.fail(error)
            raise
        self._observer.finish("ended")

    def close(self) -> None:
        self._observer.finish("dropped")
        self._inner.close()


class AsyncTapped(_Tapped):
    base = "AsyncByteStream"

    def __aiter__(self) -> AsyncIterator[bytes]:
        # Not a generator, which the event loop would have to close for a client that leaves.
        return self

    @functools.cached_property
    def _chunks(self) -> AsyncIterator[bytes]:
        # An SDK may start a second loop to drain the body. Dropping the first would close it.
        chunks: AsyncIterator[bytes] = aiter(self._inner)
        return chunks

    async def __anext__(self) -> bytes:
        try:
            chunk = await anext(self._chunks)
        except StopAsyncIteration:
            self._observer.finish("ended")
            raise
        except BaseException as error:
            self._observer.fail(error)
            raise
        self._observer.push(chunk)
        return chunk

    async def aclose(self) -> None:
        self._observer.finish("dropped")
        await self._inner.aclose()


def attach(tapped: type[_Tapped], response: Any, observer: Observer) -> None:
    if response.is_stream_consumed:
        observer.push(response.content)
        observer.finish("ended")
    else:
        # A client takes only a stream that derives from its own library's class.
        library = sys.modules[type(response).__mro__[-2].__module__.partition(".")[0]]
        bases: tuple[type, type] = (tapped, getattr(library, tapped.base))
        response.stream = _derive(bases)(response.stream, observer)


@functools.cache
def _derive(bases: tuple[type, type]) -> type:
    return type(bases[0].__name__, bases, {})
