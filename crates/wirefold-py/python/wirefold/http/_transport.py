import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, Unpack

from wirefold.http._observer import Observation, Observer, Settings
from wirefold.http._streams import AsyncTapped, SyncTapped, attach
from wirefold.types import Dialect, TapOptions

if TYPE_CHECKING:
    from httpx2 import AsyncBaseTransport, BaseTransport, Request, Response
else:
    # A client calls a transport's methods and never asks for its class, so no library is imported.
    AsyncBaseTransport = BaseTransport = Request = Response = object


class TapTransport(BaseTransport):
    """Wraps a transport, and calls `on_end` once for each request: when it ends, fails or is left.

    The client gets the same bytes at the same time. An exception in `on_end` is logged.
    """

    def __init__(
        self,
        transport: BaseTransport,
        on_end: Callable[[Observation], object],
        dialect: Dialect | None = None,
        **options: Unpack[TapOptions],
    ) -> None:
        if not hasattr(transport, "handle_request"):
            raise TypeError("TapTransport wraps a sync transport, such as HTTPTransport()")
        self._inner = transport
        self._settings = Settings(on_end, {"dialect": dialect, **options})

    def handle_request(self, request: Request) -> Response:
        sent_at = time.perf_counter()
        try:
            response = self._inner.handle_request(request)
        except BaseException as error:
            Observer(self._settings, request, None, sent_at).fail(error)
            raise
        attach(SyncTapped, response, Observer(self._settings, request, response, sent_at))
        return response

    def close(self) -> None:
        self._inner.close()

    def __enter__(self) -> Self:
        self._inner.__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:  # noqa: PYI036
        self._inner.__exit__(*exception)


class AsyncTapTransport(AsyncBaseTransport):
    """`TapTransport` for an async client. `on_end` runs in the event loop, so it must not block."""

    def __init__(
        self,
        transport: AsyncBaseTransport,
        on_end: Callable[[Observation], object],
        dialect: Dialect | None = None,
        **options: Unpack[TapOptions],
    ) -> None:
        if not hasattr(transport, "handle_async_request"):
            raise TypeError("AsyncTapTransport wraps an async transport: AsyncHTTPTransport()")
        self._inner = transport
        self._settings = Settings(on_end, {"dialect": dialect, **options})

    async def handle_async_request(self, request: Request) -> Response:
        sent_at = time.perf_counter()
        try:
            response = await self._inner.handle_async_request(request)
        except BaseException as error:
            Observer(self._settings, request, None, sent_at).fail(error)
            raise
        attach(AsyncTapped, response, Observer(self._settings, request, response, sent_at))
        return response

    async def aclose(self) -> None:
        await self._inner.aclose()

    async def __aenter__(self) -> Self:
        await self._inner.__aenter__()
        return self

    async def __aexit__(self, *exception: Any) -> None:  # noqa: PYI036
        await self._inner.__aexit__(*exception)
