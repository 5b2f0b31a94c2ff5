"""The servers of one pytest process.

There is one for each folder that has marked tests, unless pytest is itself a server's command.
"""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from wirefold._pytest import guard, names
from wirefold._pytest.process import Process
from wirefold._pytest.redirect import Redirect
from wirefold._pytest.server import Server, ServerError

# With these as upstreams, a subprocess that ignores proxies is recorded too.
_DEFAULT_UPSTREAMS = {
    "OPENAI_BASE_URL": "openai=https://api.openai.com/v1",
    "ANTHROPIC_BASE_URL": "anthropic=https://api.anthropic.com",
    "GOOGLE_GEMINI_BASE_URL": "gemini=https://generativelanguage.googleapis.com",
    "OLLAMA_HOST": "ollama=http://127.0.0.1:11434",
    "CO_API_URL": "cohere=https://api.cohere.com",
}
_PLACEHOLDER = "replay"


@dataclass
class Run:
    """One test, from its set-up to its teardown."""

    server: Server
    scope: str | None
    """What its requests name, or None if its scope is the current one."""
    is_marked: bool
    has_passed: bool = True
    refused: list[str] = field(default_factory=list)
    reported_misses: int = 0


class Recorder:
    def __init__(self, config: pytest.Config) -> None:
        self.is_recording: bool = config.getoption("wirefold_record")
        self.outer = Server.running(os.environ)
        self._config = config
        self._own: dict[Path, tuple[Process, Server]] = {}
        self._cleanup = contextlib.ExitStack()

    @contextlib.contextmanager
    def importing(self, file: Path) -> Iterator[None]:
        """Gives the clients that `file` makes as it is imported the keys that they lack."""
        changes = {} if self.outer else self._start(file)[0].changes
        keys = {k: v for k, v in changes.items() if v == _PLACEHOLDER and k not in os.environ}
        with _environment(keys):
            yield

    @contextlib.contextmanager
    def running(self, item: pytest.Item, *, is_marked: bool) -> Iterator[Run | None]:
        """Leads every client to the scope of `item`. None if it is unmarked and has no tapes."""
        process, server = (None, self.outer) if self.outer else self._start(item.path)
        name = names.with_folders(item) if self.outer else names.own(item)
        is_shared = self.outer is not None and hasattr(self._config, "workerinput")
        options = [("or", it) for it in (names.own(item), *names.imported(item))]
        options += [("parallel", "")] * is_shared + [("if-taped", "")] * (not is_marked)
        if not server.start_scope(name, options + _marker_options(item)):
            yield None
            return

        run = Run(server, name if is_shared else None, is_marked)
        with contextlib.ExitStack() as stack:
            if is_marked:
                stack.enter_context(guard.guarding(server, os.environ, run.refused))
            if is_marked or is_shared:
                servers = [server, *(other for _, other in self._own.values())]
                patch = stack.enter_context(pytest.MonkeyPatch.context())
                Redirect(server, servers, run.scope).install(patch)
            stack.enter_context(_environment(process.changes if process else {}))
            yield run
        try:
            server.end_scope(run.scope, has_passed=run.has_passed)
        except ServerError:
            # A test that has failed need not fail again because its tapes stay.
            if run.has_passed:
                raise

    def stop(self) -> list[str]:
        """Stops the servers, and gives the logs of those that could not record everything."""
        logs = [self._own.pop(folder)[0].stop() for folder in list(self._own)]
        self._cleanup.close()
        return [log for log in logs if log and self.is_recording]

    def _start(self, file: Path) -> tuple[Process, Server]:
        tapes = file.parent / "tapes"
        if tapes not in self._own:
            process = Process([*self._arguments(tapes), *self._config.getini("wirefold_options")])
            self._own[tapes] = process, Server(process.environment)
        return self._own[tapes]

    def _arguments(self, tapes: Path) -> list[str]:
        if not self.is_recording:
            if not tapes.exists():
                tapes = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
            return ["replay", str(tapes), f"--speed={self._config.getini('wirefold_speed')}"]
        upstreams = {}
        defaults = [it for name, it in _DEFAULT_UPSTREAMS.items() if not os.environ.get(name)]
        for line in [*defaults, *self._config.getini("wirefold_upstreams")]:
            name, _, url = map(str.strip, line.partition("="))
            if not url.startswith(("http://", "https://")):
                raise ServerError(f"wirefold_upstreams takes lines of NAME=URL, not {line!r}")
            upstreams[name] = f"--upstream={name}={url}"
        return ["record", f"--dir={tapes}", *upstreams.values()]


def _marker_options(item: pytest.Item) -> list[tuple[str, str]]:
    """The outermost marker comes first, so that the closest one's speed holds."""
    options = []
    for marker in reversed(list(item.iter_markers("wirefold"))):
        for name, given in marker.kwargs.items():
            if name not in ("ignore", "mask", "speed"):
                raise ServerError(f"the wirefold marker takes ignore, mask and speed, not {name}")
            values = given if isinstance(given, list | tuple) else [given]
            options += [(name, str(getattr(value, "pattern", value))) for value in values]
    return options


@contextlib.contextmanager
def _environment(variables: Mapping[str, str | None]) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            if value is None:
                patch.delenv(name, raising=False)
            else:
                patch.setenv(name, value)
        yield
