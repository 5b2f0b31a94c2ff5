"""Exports tapes, and has the real aimock validate the fixtures and serve them on loopback.

The tapes are those in corpus/tapes, and recordings of every stream in corpus/quirks. What aimock
sends for each request must collapse to the same answer as the tape. The first run installs aimock.
"""

import json
import subprocess
import tempfile
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import harness
from harness import ROOT, Command, bare_env, require, run

AIMOCK = "@copilotkit/aimock@1.44.0"
QUIRKS = ROOT / "corpus/quirks"
MEDIA_TYPES = {
    ".sse": "text/event-stream",
    ".ndjson": "application/x-ndjson",
    ".json": "application/json",
    ".bin": "application/vnd.amazon.eventstream",
}
# In these, aimock sends reasoning under another provider's key, as answer text, or not at all. One
# fixture serves every provider, so their reasoning is fetched as OpenAI chat.
MISPLACES_REASONING = {"ollama", "cohere", "gemini-interactions"}
# aimock sends this before every Cohere call, whatever the fixture says.
INVENTED_PLAN = "I will use the requested tool."


def request(dialect: str, text: str) -> tuple[str, Any]:
    """A second turn, in the form that the dialect's provider takes."""
    turns = [("user", "Hello"), ("assistant", "Yes?"), ("user", text)]
    chat = [{"role": role, "content": said} for role, said in turns]
    parts = [
        {"role": r.replace("assistant", "model"), "parts": [{"text": s}]}
        for r, s in turns
    ]
    converse = [{"role": role, "content": [{"text": said}]} for role, said in turns]
    common = {"model": "thinker-2025-01-01", "stream": True, "max_tokens": 99}
    return {
        "openai-chat": (
            "/v1/chat/completions",
            {**common, "messages": chat, "stream_options": {"include_usage": True}},
        ),
        "openai-responses": ("/v1/responses", {**common, "input": chat}),
        "anthropic": ("/v1/messages", {**common, "messages": chat}),
        "gemini": (
            "/v1beta/models/thinker:streamGenerateContent?alt=sse",
            {"contents": parts},
        ),
        "gemini-interactions": ("/v1beta/interactions", {**common, "input": text}),
        "ollama": ("/api/chat", {**common, "messages": chat}),
        "cohere": ("/v2/chat", {**common, "messages": chat}),
        "bedrock-converse": ("/model/thinker/converse-stream", {"messages": converse}),
        "bedrock-invoke": (
            "/model/thinker/invoke-with-response-stream",
            {"messages": chat},
        ),
    }[dialect]


def post(address: str, target: str, body: Any) -> tuple[int, bytes]:
    connection = HTTPConnection(address, timeout=60)
    connection.request(
        "POST", target, json.dumps(body), {"content-type": "application/json"}
    )
    with connection.getresponse() as response:
        return response.status, response.read()


def record_quirks(wirefold: Path, tapes: Path) -> None:
    streams = [
        s for s in sorted(QUIRKS.glob("*/*")) if not s.name.endswith(".expected.json")
    ]
    queue = iter(streams)

    def answer(_: str) -> tuple[str, bytes]:
        stream = next(queue)
        return MEDIA_TYPES[stream.suffix], stream.read_bytes()

    port = harness.free_port()
    with harness.upstream(answer) as url:
        record: Command = [wirefold, "record", "--upstream", url, "--dir", tapes]
        listen = ["--listen", f"127.0.0.1:{port}"]
        with harness.serving([*record, *listen], port, {}, tapes.with_suffix(".log")):
            for stream in streams:
                dialect = stream.parent.name
                post(f"127.0.0.1:{port}", *request(dialect, f"{dialect} {stream.stem}"))
    require("tapes of quirks", len(list(tapes.iterdir())), len(streams))


def gist(result: Any) -> dict[str, Any]:
    """What a fixture promises to keep of a collapsed result."""
    blocks = [
        block for choice in result.get("choices", [])[:1] for block in choice["blocks"]
    ]

    def joined(kind: str, field: str) -> str:
        return "".join(
            block.get(field, "") for block in blocks if block["type"] == kind
        )

    calls = [block for block in blocks if block["type"] == "tool_call"]
    return {
        "text": joined("text", "text"),
        "reasoning": joined("reasoning", "text"),
        "audio": joined("audio", "data"),
        "calls": [(call["name"], json.loads(call["arguments"])) for call in calls],
    }


def check_served(wirefold: Path, address: str, file: Path) -> None:
    tape = json.loads(file.read_text())
    asked, upstream = tape["request"], tape["upstream"]
    path = asked["path"].removeprefix(
        f"/{upstream['name']}" if "name" in upstream else ""
    )
    # aimock serves Gemini under its beta version only.
    path = path.replace("/v1/models/", "/v1beta/models/")
    base = "/v1" if urlsplit(upstream["url"]).path == "/v1" else ""
    status, body = post(
        address, f"{base}{path}?{urlencode(asked.get('query', {}))}", asked["body"]
    )
    result = tape["result"]
    if result["outcome"] == "error":
        message = json.dumps(result["error"]["message"], ensure_ascii=False).encode()
        require(
            f"{file} fails alike in {body!r}", status >= 400 and message in body, True
        )
        return
    require(f"status of {file}", status, 200)
    if gist(result)["reasoning"] and result["dialect"] in MISPLACES_REASONING:
        match = json.loads(run([wirefold, "export", file]))["fixtures"][0]["match"]
        _, body = post(address, *request("openai-chat", match["userMessage"]))
    served = gist(json.loads(run([wirefold, "collapse"], stdin=body)))
    if result["dialect"] == "cohere":
        served["reasoning"] = served["reasoning"].removesuffix(INVENTED_PLAN)
    require(str(file), served, gist(result))


def check(wirefold: Path, aimock: Path, tapes: Path, scratch: Path) -> None:
    exported = subprocess.run(
        [wirefold, "export", tapes], capture_output=True, check=False
    )
    fixtures = scratch / "fixtures.json"
    fixtures.write_bytes(exported.stdout)
    env = bare_env(scratch)
    run([aimock / "aimock", "validate", "--strict", fixtures], env)

    warnings = exported.stderr.decode()
    files = sorted(tapes.glob("*.json"))
    kept = [file for file in files if f"skipped {file}:" not in warnings]
    require("fixtures", len(json.loads(exported.stdout)["fixtures"]), len(kept))
    require("exit status", exported.returncode, int(kept != files))

    # aimock cannot tell one question to several providers apart, so it gets one fixture at a time.
    batches = [[file] for file in kept] if "cannot tell" in warnings else [kept]
    for batch in batches:
        fixtures.write_bytes(run([wirefold, "export", *batch]))
        port = harness.free_port()
        serve: Command = [aimock / "llmock", "--host", "127.0.0.1", "--port", str(port)]
        with harness.serving(
            [*serve, "--fixtures", fixtures], port, env, scratch / "aimock.log"
        ):
            for file in batch:
                check_served(wirefold, f"127.0.0.1:{port}", file)
    print(
        f"{warnings}ok {tapes.name}: {len(kept)} served alike, {len(files) - len(kept)} skipped"
    )


def main() -> None:
    wirefold = harness.build_wirefold()
    installed = harness.install(
        "aimock", lambda to: [["npm", "install", "--prefix", to, AIMOCK]]
    )
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        record_quirks(wirefold, scratch / "quirks")
        for tapes in (ROOT / "corpus/tapes", scratch / "quirks"):
            check(wirefold, installed / "node_modules/.bin", tapes, scratch)


if __name__ == "__main__":
    main()
