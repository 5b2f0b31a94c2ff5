"""Talks to a running server."""

import base64
import functools
import http.client
import json
import ssl
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode, urlsplit

SCOPE_HEADER = "X-Wirefold-Scope"


class ServerError(Exception):
    """The server refused something, and this is what it said."""


class Server:
    def __init__(self, environment: Mapping[str, str]) -> None:
        """Takes the variables that the server gave its command."""
        self.url = environment["WIREFOLD_URL"]
        self.address = self.url.removeprefix("http://")
        self.proxy = environment["HTTPS_PROXY"]
        login = urlsplit(self.proxy).netloc.rpartition("@")[0]
        self.proxy_authorization = f"Basic {base64.b64encode(login.encode()).decode()}"
        self._roots = environment["SSL_CERT_FILE"]
        hosts = json.loads(self._ask("GET", "hosts"))
        self.known_hosts: list[str] = hosts["known"]
        self.allowed_hosts: list[str] = hosts["allowed"]

    @classmethod
    def running(cls, environment: Mapping[str, str]) -> "Server | None":
        """The server whose command has this environment, if there is one."""
        address = environment.get("WIREFOLD_URL", "").removeprefix("http://")
        is_command = address and environment.get("HTTPS_PROXY", "").endswith(f"@{address}")
        return cls(environment) if is_command else None

    @functools.cached_property
    def tls(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self._roots)

    def allows(self, host: str, port: object) -> bool:
        return any(
            it in (host, f"{host}:{port}") or (it.startswith("*.") and host.endswith(it[1:]))
            for it in self.allowed_hosts
        )

    def start_scope(self, name: str, options: Sequence[tuple[str, str]]) -> bool:
        """False if the options ask for tapes, and the scope has none."""
        query = urlencode(options, errors="backslashreplace")
        return not self._ask("PUT", f"scope?{query}", name.encode(errors="backslashreplace"))

    def end_scope(self, scope: str | None, *, has_passed: bool) -> None:
        self._ask("DELETE", "scope" if has_passed else "scope?failed", scope=scope)

    def queue(self, scope: str | None, entry: Mapping[str, Any]) -> None:
        self._ask("POST", "answers", json.dumps([entry]).encode(), scope)

    def listing(self, scope: str | None, route: str) -> list[Any]:
        entries: list[Any] = json.loads(self._ask("GET", route, scope=scope))
        return entries

    def _ask(
        self, method: str, route: str, body: bytes | None = None, scope: str | None = None
    ) -> bytes:
        connection = http.client.HTTPConnection(self.address, timeout=60)
        headers = {} if scope is None else {SCOPE_HEADER: scope.encode(errors="backslashreplace")}
        try:
            connection.request(method, f"/_wirefold/{route}", body, headers)
            response = connection.getresponse()
            answer = response.read()
        except OSError as error:
            raise ServerError(f"wirefold does not answer ({error})") from None
        finally:
            connection.close()
        if response.status >= 400:
            raise ServerError(json.loads(answer)["message"])
        return answer
