"""The servers of one pytest process: one for each folder that has marked tests."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from wirefold._pytest import redirect, upstreams
from wirefold._pytest.server import Server, ServerError

# These SDKs always use httpx, whose requests are redirected. So a client made at import keeps its
# real URL, for the file's unmarked tests.
_NOT_AT_IMPORT = ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL")


class Recorder:
    def __init__(self, config: pytest.Config) -> None:
        self.is_recording: bool = config.getoption("wirefold_record")
        self._options: list[str] = config.getini("wirefold_options")
        self._speed: str = config.getini("wirefold_speed")
        try:
            self._upstreams = upstreams.find(config.getini("wirefold_upstreams"))
        except ValueError as error:
            raise ServerError(str(error)) from None
        self._servers: dict[Path, Server] = {}
        self._no_tapes = tempfile.TemporaryDirectory(prefix="wirefold-")

    @contextlib.contextmanager
    def importing(self, file: Path) -> Iterator[None]:
        """Gives the clients that `file` makes as it is imported what they need to start."""
        variables = self._server(file).variables
        with _environment({k: v for k, v in variables.items() if k not in _NOT_AT_IMPORT}):
            yield

    @contextlib.contextmanager
    def running(self, item: pytest.Item) -> Iterator[Server]:
        """Points every SDK at the scope of `item`."""
        server = self._server(item.path)
        server.set_scope(_scope(item))
        server.complaints()
        routes = {url: f"{server.url}/{name}" for name, url in self._upstreams.items()}
        # A client that outlives a test of another folder holds the URL of that folder's server.
        routes |= {other.url: server.url for other in self._servers.values()}
        with _environment(server.variables), pytest.MonkeyPatch.context() as patch:
            redirect.install(patch, routes)
            yield server
        server.set_scope("")

    def stop(self) -> list[str]:
        """Stops the servers, and gives the logs of those that could not record everything."""
        logs = [self._servers.pop(folder).stop() for folder in list(self._servers)]
        self._no_tapes.cleanup()
        return [log for log in logs if log and self.is_recording]

    def _server(self, file: Path) -> Server:
        tapes = file.parent / "tapes"
        if tapes not in self._servers:
            self._servers[tapes] = Server([*self._arguments(tapes), *self._options])
        return self._servers[tapes]

    def _arguments(self, tapes: Path) -> list[str]:
        if self.is_recording:
            named = [f"--upstream={name}={url}" for name, url in self._upstreams.items()]
            return ["record", f"--dir={tapes}", *named]
        folder = str(tapes) if tapes.exists() else self._no_tapes.name
        return ["replay", folder, "--offline", f"--speed={self._speed}"]


def _scope(item: pytest.Item) -> str:
    chain = item.listchain()
    below_file = [node for node in chain if node.path == item.path]
    names = [item.path.stem, *(node.name for node in below_file[1:])]
    # A slash in a test's parameters must not make a folder.
    return "/".join(name.replace("%", "%25").replace("/", "%2F") for name in names)


@contextlib.contextmanager
def _environment(variables: dict[str, str | None]) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            if value is None:
                patch.delenv(name, raising=False)
            else:
                patch.setenv(name, value)
        yield
