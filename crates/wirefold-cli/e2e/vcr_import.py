"""A test that VCR.py recorded passes against `replay --offline` once its cassette is imported.

The real VCR.py records the official OpenAI SDK against a server on this machine. The same test then
runs with no VCR.py, no key and no server but wirefold's.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import (
    HERE,
    bare_env,
    build_wirefold,
    install,
    require,
    run,
    upstream,
)

KEY = "sk-live-0123456789abcdef"
TEXT = "Sol i Tromsø 🌍"


def answer(path: str) -> tuple[str, bytes]:
    """A stream for chat, and a compressed body, which VCR.py stores as `!!binary`, for the rest."""
    if path.endswith("/embeddings"):
        vector = {"object": "embedding", "index": 0, "embedding": [0.25, -1.5]}
        body = json.dumps({"object": "list", "model": "e", "data": [vector]})
        return "application/json", gzip.compress(body.encode())
    choices = [{"index": 0, "delta": {"content": letter}} for letter in TEXT]
    choices.append({"index": 0, "delta": {}, "finish_reason": "stop"})
    chunks = [
        {
            "id": "c",
            "object": "chat.completion.chunk",
            "model": "m",
            "choices": [choice],
        }
        for choice in choices
    ]
    events = [*(json.dumps(chunk, ensure_ascii=False) for chunk in chunks), "[DONE]"]
    return "text/event-stream", "".join(f"data: {e}\n\n" for e in events).encode()


def main() -> None:
    wirefold = build_wirefold()
    venv = install(
        "vcr",
        lambda folder: [
            [sys.executable, "-m", "venv", folder],
            [folder / "bin/pip", "install", "-q", "openai", "vcrpy"],
        ],
    )
    test: list[str | Path] = [venv / "bin/python", HERE / "vcr_suite.py"]
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        cassette, tapes = home / "test_weather.yaml", home / "tapes"
        with upstream(answer) as url:
            env = bare_env(home, OPENAI_BASE_URL=f"{url}/v1", OPENAI_API_KEY=KEY)
            recorded = json.loads(run([*test, cassette], env))
        require("the recorded run", recorded, [TEXT, [0.25, -1.5]])
        stored = cassette.read_text()
        require(
            "the key and a binary body", KEY in stored and "!!binary" in stored, True
        )

        run([wirefold, "import", cassette, "--dir", tapes])
        files = sorted((tapes / "test_weather").iterdir())
        require("the tapes", [file.name for file in files], ["001.json", "002.json"])
        require(
            "a key in a tape", any(KEY in file.read_text() for file in files), False
        )
        text = run([wirefold, "collapse", cassette, "--format", "text"])
        require("the collapsed cassette", text.decode(), f"{TEXT}\n")

        replay = [wirefold, "replay", tapes, "--offline", "--", *test]
        replayed = run(replay, bare_env(home)).splitlines()[-1]
        require("the replayed run", json.loads(replayed), recorded)

        files[0].unlink()
        failed = subprocess.run(
            replay, env=bare_env(home), capture_output=True, check=False
        )
        require("a run with a tape missing", failed.returncode, 1)
        require("its message", b"no tape matches" in failed.stderr, True)
    print("the test that VCR.py recorded passes against replay --offline")


if __name__ == "__main__":
    main()
