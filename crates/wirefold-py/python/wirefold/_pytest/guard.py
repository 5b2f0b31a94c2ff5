"""Refuses the connections that would leave this machine, whichever library makes them."""

import contextlib
import functools
import ipaddress
import socket
import sys
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from wirefold._pytest.server import Server

_guards: list["_Guard"] = []


@contextlib.contextmanager
def guarding(server: Server, environment: Mapping[str, str], refused: list[str]) -> Iterator[None]:
    """Adds each refusal to `refused`. `environment` names the user's proxies, which lead out."""
    _listen()
    _guards.append(_Guard(server, environment, refused))
    try:
        yield
    finally:
        _guards.pop()


def is_local(host: str) -> bool:
    if address := _as_address(host):
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified
    return host in ("", "localhost")


class _Guard:
    def __init__(self, server: Server, environment: Mapping[str, str], refused: list[str]) -> None:
        self._server, self._refused = server, refused
        self._allowed_addresses: set[object] = set()
        self._allowed_names: set[str] = set()
        names = ("http_proxy", "https_proxy", "all_proxy")
        urls = {url for name, url in environment.items() if name.lower() in names} - {server.proxy}
        proxies = [urlsplit(url if "://" in url else f"//{url}") for url in urls]
        self._proxy_ports = {it.port for it in proxies if is_local(it.hostname or "")}

    def look_up(self, name: str | bytes | None, port: str | int | None = None) -> None:
        host = (name.decode(errors="replace") if isinstance(name, bytes) else name or "").lower()
        if is_local(host) or _as_address(host) or host == socket.gethostname().lower():
            return
        if not self._server.allows(host, port):
            self._refuse(host)
        if host not in self._allowed_names:
            self._allowed_names.add(host)
            self._allowed_addresses |= {it[4][0] for it in socket.getaddrinfo(host, port)}

    def connect(self, sock: socket.socket, address: Any) -> None:
        if sock.family not in (socket.AF_INET, socket.AF_INET6) or not address:
            return
        host, port = str(address[0]).lower(), address[1]
        if is_local(host):
            if port in self._proxy_ports:
                self._refuse(f"the proxy at {host}:{port}")
        elif host not in self._allowed_addresses and not self._server.allows(host, port):
            self._refuse(f"{host}:{port}")

    def _refuse(self, place: str) -> None:
        message = (
            f"a connection to {place} would leave this machine unrecorded. Have its client use"
            " HTTPS_PROXY, or add --allow HOST to wirefold_options."
        )
        self._refused.append(message)
        raise ConnectionRefusedError(message)


@functools.cache
def _listen() -> None:
    """An audit hook cannot be removed, so there is only ever one."""
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    for guard in _guards[-1:]:
        if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
            guard.connect(*arguments)
        elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
            guard.look_up(*arguments[:2])
        elif event == "http.client.send":
            # A connection may have been opened before the test.
            sock = arguments[0].sock
            with contextlib.suppress(AttributeError):
                guard.connect(sock, _peer(sock))


def _peer(sock: socket.socket) -> Any:
    with contextlib.suppress(OSError):
        return sock.getpeername()
    return None


def _as_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host)
    return None
