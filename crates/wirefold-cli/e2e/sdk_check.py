"""The checks that sdk.py runs once the SDKs are installed."""

import argparse
import json
import os
import subprocess
import sys
import threading
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import openai

from harness import ROOT, require
from sdk_live import check_live
from sdk_readers import ACCUMULATORS, READERS

TEXT = 'Tromsø 😀 "quoted" \\ \r\n\ndata: [DONE]\n\nevent: error\n\u2028\u0085 end'
ARGUMENTS = {"city": "Tromsø\n\n", "days": [1, 2.5], "deep": {"on": True}}
CALLS = [("weather", ARGUMENTS), ("now", {})]
FAILURE = "The model is overloaded"


def result(blocks: list[Any], stop: str | None, **rest: Any) -> bytes:
    """A result as if from Gemini, which has no ids of its own for calls."""
    choice = {"blocks": blocks, "stop": stop}
    whole = {"dialect": "gemini", "outcome": "complete", "choices": [choice], **rest}
    return json.dumps(whole).encode()


PROSE = [{"type": "text", "text": TEXT}]
BUSY = [
    {"type": "reasoning", "text": "Use the tools.", "signature": "c2ln"},
    *PROSE,
    *({"type": "tool_call", "name": n, "arguments": json.dumps(a)} for n, a in CALLS),
]
USAGE = {"input_tokens": 9, "output_tokens": 4}
SAMPLES = [
    (result(PROSE, "end"), (TEXT, [])),
    (result(PROSE, "length", usage=USAGE), (TEXT, [])),
    (result(BUSY, "tool_calls", id="r1", model="m1", usage=USAGE), (TEXT, CALLS)),
]
FAILED = result(PROSE, None, outcome="error", error={"message": FAILURE})

SETTINGS = """background conversation frequency_penalty instructions max_output_tokens metadata
presence_penalty previous_response_id prompt_cache_retention reasoning store temperature text
tool_choice tools top_logprobs top_p truncation"""
EMPTY_TEXT = {"type": "text", "text": ""}
# Where a native body may differ from what the SDK builds. docs/encoding.md says why.
KNOWN_DIFFERENCES: dict[str, list[str]] = {
    "anthropic": [],
    "openai-chat": [
        "choices.N.message.tool_calls.N.index",
        "moderation",
        "usage (ours only)",
    ],
    "openai-responses": [
        *SETTINGS.split(),
        "completed_at",
        "moderation",
        "tool_usage",
        "output.N.encrypted_content",
        "output.N.content.N.logprobs.N.logprob",
    ],
}


class Handler(BaseHTTPRequestHandler):
    server: "Server"

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("content-type", self.server.media_type)
        self.send_header("content-length", str(len(self.server.body)))
        self.end_headers()
        with suppress(ConnectionError):  # a client may leave before the last event
            self.wfile.write(self.server.body)

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(HTTPServer):
    """Answers every request with the body that was loaded last."""

    media_type, body = "", b""

    def load(self, dialect: str, body: bytes, streams: bool) -> None:
        self.body = body
        if not streams:
            self.media_type = "application/json"
        elif dialect.startswith("bedrock"):
            self.media_type = "application/vnd.amazon.eventstream"
        else:
            is_lines = dialect == "ollama"
            self.media_type = (
                "application/x-ndjson" if is_lines else "text/event-stream"
            )


def wirefold(*args: str, stdin: bytes = b"", refusable: bool = False) -> bytes:
    command = [os.environ["WIREFOLD"], *args]
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if done.returncode not in (0, 1) and not (refusable and done.returncode == 2):
        raise SystemExit(done.stderr.decode())
    return done.stdout


def check_dialect(dialect: str, server: Server, url: str) -> None:
    for sample, expected in SAMPLES:
        for option in ["--piece-size=1", "--piece-size=1000", "--native"]:
            streams = option != "--native"
            body = wirefold("encode", "--dialect", dialect, option, stdin=sample)
            server.load(dialect, body, streams)
            require(f"{dialect} {option}", READERS[dialect](url, streams), expected)

    server.load(dialect, wirefold("encode", "--dialect", dialect, stdin=FAILED), True)
    try:
        READERS[dialect](url, True)
    except Exception as error:  # noqa: BLE001 - each SDK has exceptions of its own
        require(f"{dialect} raised {error!r}", FAILURE in str(error), True)
    else:
        raise SystemExit(f"{dialect}: the error went unnoticed")
    print(f"{dialect}: streams, native bodies and an error are read back")


def differences(ours: Any, theirs: Any, path: str = "") -> Iterator[str]:
    """The paths at which two values differ. Null and an empty list are the same as absent."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours.keys() | theirs.keys():
            yield from differences(ours.get(key), theirs.get(key), f"{path}.{key}")
    elif (
        isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs)
    ):
        for our, their in zip(ours, theirs, strict=True):
            yield from differences(our, their, f"{path}.N")
    elif ours != theirs and not (ours in (None, []) and theirs in (None, [])):
        yield path[1:] + (" (ours only)" if theirs is None else "")


def compare(dialect: str, files: list[str], server: Server, url: str) -> bool:
    """Compares the native form of each whole stream with what the SDK accumulates from it."""
    known, compared, passed = Counter[str](), 0, True
    for file in files:
        stream = Path(file).read_bytes()
        collapsed = wirefold("collapse", stdin=stream)
        if json.loads(collapsed)["outcome"] != "complete":
            print(f"{file}: not compared, since it is not complete")
            continue
        native = wirefold("encode", "--dialect", dialect, "--native", stdin=collapsed)
        server.load(dialect, stream, True)
        try:
            built = ACCUMULATORS[dialect](url, True).to_dict(
                mode="json", warnings=False
            )
        except (TypeError, RuntimeError, openai.OpenAIError) as error:
            print(f"{file}: not compared, since the SDK fails on it: {error!r:.80}")
            continue
        if EMPTY_TEXT in built.get("content", []):
            built["content"] = [it for it in built["content"] if it != EMPTY_TEXT]
            known["an empty text block"] += 1
        for path in set(differences(json.loads(native), built)):
            if any(fnmatchcase(path, it) for it in KNOWN_DIFFERENCES[dialect]):
                known[path] += 1
            else:
                print(f"{file}: differs at {path}")
                passed = False
        compared += 1
    print(f"{dialect}: {compared} of {len(files)} streams were compared")
    print(f"  known differences: {dict(sorted(known.items()))}")
    return passed and compared > 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="sdk.py")
    parser.add_argument(
        "--compare",
        nargs="+",
        action="append",
        default=[],
        metavar=("DIALECT", "STREAM"),
        help=f"also compare recorded streams in one of {', '.join(ACCUMULATORS)}",
    )
    parser.add_argument(
        "--live",
        nargs="+",
        type=Path,
        default=[ROOT / "corpus/quirks", ROOT / "corpus/faults"],
        metavar="FOLDER",
        help="the streams to transcode, instead of the corpus's quirks and faults",
    )
    arguments = parser.parse_args()
    comparisons = arguments.compare
    if unknown := {dialect for dialect, *_ in comparisons} - ACCUMULATORS.keys():
        parser.error(f"no SDK accumulates {', '.join(unknown)}")
    warnings.filterwarnings("ignore", "Pydantic serializer warnings")
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for dialect in READERS:
            check_dialect(dialect, server, url)
        passes = [compare(name, files, server, url) for name, *files in comparisons]
        passes.append(check_live(arguments.live, wirefold, server.load, url))
        server.shutdown()
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
