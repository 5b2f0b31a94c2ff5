"""The cases, the command to compare with, and a provider to talk to."""

import json
import os
import re
import subprocess
import sysconfig
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
CORPUS = PACKAGE.parent.parent / "corpus"
CHAT = (CORPUS / "cases/openai-chat/weather.sse").read_bytes()
UNNAMED = (CORPUS / "cases/anthropic/every-block.sse").read_bytes()
# The SDK skips an event that has no name.
MESSAGES = re.sub(rb'(?m)^data: {"type":"(\w+)"', rb"event: \1\n\g<0>", UNNAMED)
NO_BODIES = (".expected.json", ".full.json", ".http")


def streams() -> list[Path]:
    """Every body in the corpus, and in the folder that `CAPTURES` names."""
    folders = [CORPUS / "cases", CORPUS / "quirks", CORPUS / "markup", CORPUS / "endings"]
    folders += [Path(os.environ["CAPTURES"])] if "CAPTURES" in os.environ else []
    found = []
    for folder in folders:
        files = sorted(folder.glob("*/*"))
        assert files, f"nothing is in {folder}"
        found += [it for it in files if not it.name.endswith(NO_BODIES)]
    return found


def command(*words: object, given: bytes = b"", may_fail: bool = False) -> bytes:
    """What the wheel's own command prints."""
    program = Path(sysconfig.get_path("scripts"), "wirefold")
    done = subprocess.run(
        [program, *map(str, words)], input=given, capture_output=True, check=False
    )
    assert done.returncode in ((0, 1, 2) if may_fail else (0, 1)), done.stderr
    return done.stdout


def events(stream: bytes) -> list[bytes]:
    return [event + b"\n\n" for event in stream.split(b"\n\n") if event]


class Provider(ThreadingHTTPServer):
    """Answers as OpenAI or Anthropic. The model's name says how: gzip, slow, broken or denied."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = 0
        self.go_on = threading.Event()
        self.has_sent_all = False


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Provider

    def do_POST(self) -> None:
        model = json.loads(self.rfile.read(int(self.headers["content-length"])))["model"]
        self.server.calls += 1
        self.close_connection = True
        stream = MESSAGES if self.path.endswith("/messages") else CHAT
        frames = events(stream.replace(b"chatcmpl-1", b"chatcmpl-%d" % self.server.calls))
        if "denied" in model:
            frames = [b'{"error": {"message": "Slow down", "type": "rate_limit_error"}}']
        self.send_response(429 if "denied" in model else 200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.send_header("connection", "close")
        if "denied" in model:
            self.send_header("retry-after", "7")
        if "gzip" in model:
            self.send_header("content-encoding", "gzip")
            frames = gzipped(frames)
        self.end_headers()
        with suppress(ConnectionError):
            for number, frame in enumerate(frames):
                if number == 3 and "broken" in model:
                    return
                if number == 3 and "slow" in model:
                    self.server.go_on.wait(20)
                self.wfile.write(b"%x\r\n%s\r\n" % (len(frame), frame))
            self.server.has_sent_all = True
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_: object) -> None:
        pass


def gzipped(frames: list[bytes]) -> list[bytes]:
    gzip = zlib.compressobj(wbits=31)
    return [*(gzip.compress(it) + gzip.flush(zlib.Z_SYNC_FLUSH) for it in frames), gzip.flush()]


@contextmanager
def serving() -> Iterator[Provider]:
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield provider
        finally:
            provider.go_on.set()
            provider.shutdown()
