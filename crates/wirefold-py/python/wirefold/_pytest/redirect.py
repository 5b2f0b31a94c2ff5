"""Sends the requests of clients that already exist through the server's proxy.

A client reads the proxy variables once, when it is made, which is often long before a test starts.
"""

import copy
import http.client
import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import pytest

from wirefold._pytest.guard import is_local
from wirefold._pytest.server import SCOPE_HEADER, Server

_OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Redirect:
    server: Server
    servers: Sequence[Server]
    """A client that outlives a test of another folder holds the URL of that folder's server."""
    scope: str | None
    """What each request must name, if other tests are using the server too."""

    def install(self, patch: pytest.MonkeyPatch) -> None:
        for name, install in [
            ("httpx", _httpx),
            ("httpx2", _httpx),
            ("urllib3", _urllib3),
            ("urllib.request", _urllib),
            ("aiohttp", _aiohttp),
        ]:
            try:
                library = importlib.import_module(name)
            except ImportError:
                continue
            install(self, patch, library)

    def target(self, url: str) -> str | None:
        """The URL to ask the proxy for, or None to leave the request alone."""
        parts = urlsplit(url)
        host, place = parts.hostname or "", parts.netloc.rpartition("@")[2].lower()
        if any(place == it.address for it in self.servers):
            return url.replace(place, self.server.address, 1)
        is_known = place in self.server.known_hosts or parts.port == _OLLAMA_PORT
        is_taped = is_known and not self.server.allows(host, parts.port)
        return url if is_taped or not is_local(host) else None

    def headers(self, sent: Any, encoding: str = "latin-1") -> dict[str, str]:
        """What to add to the headers `sent`, for a library that writes them in `encoding`."""
        if self.scope is None or any(name.lower() == SCOPE_HEADER.lower() for name in sent):
            return {}
        return {SCOPE_HEADER: self.scope.encode(errors="backslashreplace").decode(encoding)}


def _httpx(redirect: Redirect, patch: pytest.MonkeyPatch, library: Any) -> None:
    send = library.HTTPTransport.handle_request
    send_async = library.AsyncHTTPTransport.handle_async_request

    def moved(transport: Any, request: Any) -> Any:
        url = redirect.target(str(request.url))
        if url is None or getattr(transport._pool, "_uds", None):
            return None
        added = [
            (k.encode(), v.encode("latin-1")) for k, v in redirect.headers(request.headers).items()
        ]
        return library.Request(
            request.method,
            url,
            headers=[*request.headers.raw, *added],
            stream=request.stream,
            extensions=request.extensions,
        )

    def through_proxy(kind: Any) -> Any:
        # With no connection kept alive there is nothing to close, and no tie to one event loop.
        limits = library.Limits(max_keepalive_connections=0)
        return kind(proxy=redirect.server.proxy, verify=redirect.server.tls, limits=limits)

    def handle_request(transport: Any, request: Any) -> Any:
        new = moved(transport, request)
        return send(through_proxy(library.HTTPTransport), new) if new else send(transport, request)

    async def handle_async_request(transport: Any, request: Any) -> Any:
        if new := moved(transport, request):
            return await send_async(through_proxy(library.AsyncHTTPTransport), new)
        return await send_async(transport, request)

    patch.setattr(library.HTTPTransport, "handle_request", handle_request)
    patch.setattr(library.AsyncHTTPTransport, "handle_async_request", handle_async_request)


def _urllib3(redirect: Redirect, patch: pytest.MonkeyPatch, library: Any) -> None:
    """requests and boto3 are built on it."""
    send = library.HTTPConnectionPool.urlopen
    proxy = urlsplit(redirect.server.url)

    def urlopen(
        pool: Any,
        method: str,
        url: str,
        body: Any = None,
        headers: Any = None,
        *rest: Any,
        **options: Any,
    ) -> Any:
        host = f"[{pool.host}]" if ":" in pool.host else pool.host
        is_usual = pool.port in (None, {"http": 80, "https": 443}.get(pool.scheme))
        origin = f"{pool.scheme}://{host}" + ("" if is_usual else f":{pool.port}")
        target = redirect.target(origin + url if url.startswith("/") else url)
        if target is None:
            return send(pool, method, url, body, headers, *rest, **options)
        sent = pool.headers if headers is None else headers
        headers = {k: v for k, v in sent.items() if k.lower() != "proxy-authorization"}
        headers |= redirect.headers(sent)
        headers["Proxy-Authorization"] = redirect.server.proxy_authorization
        own = library.HTTPConnectionPool(
            proxy.hostname, proxy.port, timeout=pool.timeout, retries=pool.retries
        )
        return send(
            own, method, target, body, headers, *rest, **options | {"assert_same_host": False}
        )

    patch.setattr(library.HTTPConnectionPool, "urlopen", urlopen)


def _urllib(redirect: Redirect, patch: pytest.MonkeyPatch, library: Any) -> None:
    send = library.AbstractHTTPHandler.do_open

    def do_open(handler: Any, connection: Any, request: Any, **options: Any) -> Any:
        target = redirect.target(request.full_url.partition("#")[0])
        if target is None:
            return send(handler, connection, request, **options)
        new = copy.copy(request)
        new.host, new.selector, new._tunnel_host = redirect.server.address, target, None
        new.unredirected_hdrs = {
            **request.unredirected_hdrs,
            **redirect.headers(request.headers),
            "Proxy-authorization": redirect.server.proxy_authorization,
        }
        return send(handler, http.client.HTTPConnection, new)

    patch.setattr(library.AbstractHTTPHandler, "do_open", do_open)
    # The shared opener keeps the proxy variables as they were when it was made.
    patch.setattr(library, "_opener", library._opener)


def _aiohttp(redirect: Redirect, patch: pytest.MonkeyPatch, library: Any) -> None:
    send = library.ClientSession._request

    async def request(session: Any, method: str, url: Any, **options: Any) -> Any:
        whole = session._build_url(url)
        target = redirect.target(str(whole))
        if target is None or isinstance(session.connector, library.UnixConnector):
            return await send(session, method, url, **options)
        headers = session._prepare_headers(options.get("headers"))
        headers.update(redirect.headers(headers, "utf-8"))
        options |= {"proxy": redirect.server.proxy, "ssl": redirect.server.tls, "headers": headers}
        options.pop("proxy_auth", None)
        return await send(session, method, url if target == str(whole) else target, **options)

    patch.setattr(library.ClientSession, "_request", request)
