"""Runs `wirefold record` or `wirefold replay` beside pytest."""

import importlib.metadata
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from wirefold._pytest.server import ServerError

# The server gives its command the variables that point SDKs at it. This command hands them back,
# and then waits for its input to close, so the server never outlives pytest.
_REPORT_AND_WAIT = """
import json, os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
print(json.dumps(dict(os.environ)), flush=True)
sys.stdin.read()
"""


class Process:
    def __init__(self, arguments: list[str]) -> None:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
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
        self.environment: dict[str, str] = json.loads(report)
        self.changes = {
            name: self.environment.get(name)
            for name in self.environment.keys() | os.environ.keys()
            if self.environment.get(name) != os.environ.get(name)
        }
        """What the server changes in the environment. None removes a variable."""

    def stop(self) -> str | None:
        """Waits for every tape to be saved. If anything went wrong, gives the log."""
        self._process.communicate()
        with self._log:
            self._log.seek(0)
            log = self._log.read().decode(errors="replace").strip()
        return log if self._process.returncode else None


def _command() -> str:
    """The wheel's own command, whether or not its environment is on the path."""
    for file in importlib.metadata.files("wirefold") or ():
        if file.name in ("wirefold", "wirefold.exe") and Path(file.locate()).is_file():
            return str(file.locate())
    raise ServerError("this installation of wirefold lacks its command: install it with pip")
