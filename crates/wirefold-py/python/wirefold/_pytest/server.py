"""Runs `wirefold record` or `wirefold replay`, and talks to it."""

import http.client
import importlib.metadata
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

# The server gives its command the variables that point SDKs at it. This command hands them back,
# and then waits for its input to close, so the server never outlives pytest.
_REPORT_AND_WAIT = """
import json, os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
print(json.dumps(dict(os.environ)), flush=True)
sys.stdin.read()
"""
# The server writes its log from another thread, so a line can come just after its response.
_LOG_PATIENCE = 1.0


class ServerError(Exception):
    """The server refused something, and this is what it said."""


class Server:
    def __init__(self, arguments: list[str]) -> None:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._log_read = 0
        child = [sys.executable, "-I", "-S", "-c", _REPORT_AND_WAIT]
        self._process = subprocess.Popen(
            [_command(), *arguments, "--quiet", "--", *child],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        assert self._process.stdout
        self._process.stdout.readline()
        if not (report := self._process.stdout.readline()):
            raise ServerError(self.stop() or "wirefold did not start")
        given: dict[str, str] = json.loads(report)
        self.url = given["WIREFOLD_URL"]
        self.variables = {
            name: given.get(name)
            for name in given.keys() | os.environ.keys()
            if given.get(name) != os.environ.get(name)
        }
        """What the server changes in the environment. None removes a variable."""

    def set_scope(self, name: str) -> None:
        self._ask("PUT", "scope", name.encode(errors="backslashreplace"))

    def journal(self) -> list[dict[str, Any]]:
        entries: list[dict[str, Any]] = json.loads(self._ask("GET", "journal"))
        return entries

    def complaints(self, *, expected: bool = False) -> str:
        """What the server has logged since the last call."""
        deadline = time.monotonic() + _LOG_PATIENCE
        while True:
            self._log.seek(self._log_read)
            logged = self._log.read()
            if not expected or logged.endswith(b"\n") or time.monotonic() > deadline:
                self._log_read += len(logged)
                return logged.decode(errors="replace").strip()
            time.sleep(0.01)

    def stop(self) -> str | None:
        """Waits for every tape to be saved. If anything went wrong, gives all of the log."""
        self._process.communicate()
        with self._log:
            self._log_read = 0
            return self.complaints() if self._process.returncode else None

    def _ask(self, method: str, route: str, body: bytes | None = None) -> bytes:
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=60)
        try:
            connection.request(method, f"/_wirefold/{route}", body)
            response = connection.getresponse()
            answer = response.read()
        except OSError as error:
            raise ServerError(f"wirefold does not answer ({error}) {self.complaints()}") from None
        finally:
            connection.close()
        if response.status >= 400:
            raise ServerError(answer.decode(errors="replace"))
        return answer


def _command() -> str:
    """The wheel's own command, whether or not its environment is on the path."""
    for file in importlib.metadata.files("wirefold") or ():
        if file.name in ("wirefold", "wirefold.exe") and Path(file.locate()).is_file():
            return str(file.locate())
    raise ServerError("this installation of wirefold lacks its command: install it with pip")
