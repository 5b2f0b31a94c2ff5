"""What the recording checks share: the binary, a cache of installed tools, and loopback servers."""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
CACHE = Path(os.environ.get("WIREFOLD_E2E_CACHE", ROOT / "target/e2e")).resolve()

Command = Sequence[str | Path]


def run(
    command: Command, env: Mapping[str, str] | None = None, stdin: bytes = b""
) -> bytes:
    """Runs a command that must succeed, and returns its output."""
    done = subprocess.run(
        command, env=env, input=stdin, capture_output=True, check=False, timeout=1800
    )
    if done.returncode != 0:
        output = (done.stdout + done.stderr).decode(errors="replace")
        raise SystemExit(f"{output}\n{command[0]} exited with {done.returncode}")
    return done.stdout


def build_wirefold() -> Path:
    """The binary in $WIREFOLD, or else a fresh debug build."""
    if "WIREFOLD" in os.environ:
        return Path(os.environ["WIREFOLD"]).resolve()
    run(
        [
            "cargo",
            "build",
            "-q",
            "--manifest-path",
            ROOT / "Cargo.toml",
            "-p",
            "wirefold-cli",
        ]
    )
    return Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug/wirefold"


def install(name: str, commands: Callable[[Path], Sequence[Command]]) -> Path:
    """Fills a folder of the cache, unless an earlier run finished doing so."""
    folder, finished = CACHE / name, CACHE / f"{name}.installed"
    if not finished.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        for command in commands(folder):
            run(command)
        finished.touch()
    return folder


def bare_env(home: Path, **extra: str) -> dict[str, str]:
    """An environment with none of the user's keys, proxies or settings."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), **extra}


def plugin_path(home: Path, wirefold: Path) -> str:
    """A `PYTHONPATH` with the pytest plugin and its command, which needs no wheel to be built."""
    package, record = home / "plugin/wirefold", home / "plugin/wirefold-0.dist-info"
    package.mkdir(parents=True)
    record.mkdir()
    (package / "_pytest").symlink_to(
        ROOT / "crates/wirefold-py/python/wirefold/_pytest"
    )
    (package / "__init__.py").touch()
    (record / "METADATA").write_text("Name: wirefold\nVersion: 0\n")
    (record / "RECORD").write_text(f"{wirefold},,\n")
    (record / "entry_points.txt").write_text(
        "[pytest11]\nwirefold = wirefold._pytest.plugin\n"
    )
    return str(package.parent)


def cut_off_from_the_network() -> None:
    """Starts this script again in a network namespace that has only loopback. It needs Linux."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        os.execvp(
            "unshare",
            ["unshare", "--map-root-user", "--net", sys.executable, *sys.argv],
        )
    set_flags, is_up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sh14x", b"lo", is_up))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serving(
    command: Command, port: int, env: Mapping[str, str], log: Path
) -> Iterator[None]:
    """Runs a server from when it listens on `port` to the end of the block."""
    with (
        log.open("wb") as output,
        subprocess.Popen(command, env=env, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + 60
            while not is_listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise SystemExit(f"{command[0]} did not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def listening(handler: type[QuietHandler]) -> Iterator[str]:
    """Runs a server on a free loopback port, and gives its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def upstream(answer: Callable[[str], tuple[str, bytes]]) -> Iterator[str]:
    """Serves `answer(path)`, a media type and a body, in pieces that ignore its frames.

    A body in gzip is labelled as such.
    """

    class Handler(QuietHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["content-length"]))
            media_type, body = answer(self.path)
            self.send_response(200)
            self.send_header("content-type", media_type)
            if body.startswith(b"\x1f\x8b"):
                self.send_header("content-encoding", "gzip")
            self.end_headers()
            for start in range(0, len(body), 97):
                self.wfile.write(body[start : start + 97])
                time.sleep(0.002)

    with listening(Handler) as url:
        yield url


def require(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise SystemExit(f"{what}: expected {expected!r}, got {actual!r}")
