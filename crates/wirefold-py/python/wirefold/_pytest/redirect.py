"""Sends the requests of clients that already exist to the server.

An SDK reads its base URL once, when its client is made, which is often long before a test starts.
"""

import importlib
from collections.abc import Mapping
from typing import Any

import pytest


def install(patch: pytest.MonkeyPatch, routes: Mapping[str, str]) -> None:
    """Until `patch` is undone, a URL under a key of `routes` goes under its value instead."""
    for name in ("httpx2", "httpx"):
        try:
            library = importlib.import_module(name)
        except ImportError:
            continue
        _install(patch, library, routes)


def _install(patch: pytest.MonkeyPatch, library: Any, routes: Mapping[str, str]) -> None:
    send = library.HTTPTransport.handle_request
    send_async = library.AsyncHTTPTransport.handle_async_request
    bases = {str(library.URL(old)).rstrip("/"): new for old, new in routes.items()}

    def moved(request: Any) -> Any:
        url = str(request.url)
        matches = [base for base in bases if f"{url}/".startswith((f"{base}/", f"{base}?"))]
        if not matches:
            return None
        base = max(matches, key=len)
        return library.Request(
            request.method,
            bases[base] + url.removeprefix(base),
            headers=request.headers,
            stream=request.stream,
            extensions=request.extensions,
        )

    # The client's own transport may lead to a proxy, which cannot reach this machine's server. With
    # no connection kept alive there is nothing to close, and with no TLS nothing to verify.
    limits = library.Limits(max_connections=None, max_keepalive_connections=0)
    direct = library.HTTPTransport(verify=False, limits=limits)

    def handle_request(transport: Any, request: Any) -> Any:
        new = moved(request)
        return send(direct, new) if new else send(transport, request)

    async def handle_async_request(transport: Any, request: Any) -> Any:
        if new := moved(request):
            # A test may run several event loops, and a transport belongs to one.
            return await send_async(library.AsyncHTTPTransport(verify=False, limits=limits), new)
        return await send_async(transport, request)

    patch.setattr(library.HTTPTransport, "handle_request", handle_request)
    patch.setattr(library.AsyncHTTPTransport, "handle_async_request", handle_async_request)
