"""Streams to measure on, each as a list of its events."""

import json
import random
import re
import string
from pathlib import Path

Stream = list[bytes]

WORDS = "the of and to a in is that for it with as stream parser message provider which token"
ODDITIES = [".", ",", ":", " 42", ".\n\n", "\n", ' "', " café", " 日本語", " 🙂"]


def long_chat(events: int = 1000) -> Stream:
    """As OpenAI sends it, with random padding, a clock that moves, and one odd token in five."""
    rng = random.Random(1)

    def event(number: int, delta: dict[str, str], reason: str | None = None) -> bytes:
        chunk = {
            "id": "chatcmpl-Bq7x2LmN4pRs8TuVw0YzAbCdEfGhI",
            "object": "chat.completion.chunk",
            "created": 1_766_000_000 + number // 60,
            "model": "gpt-4o-2024-08-06",
            "service_tier": "default",
            "system_fingerprint": "fp_0123456789",
            "choices": [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}],
            "usage": None,
            "obfuscation": "".join(rng.choices(string.ascii_letters, k=rng.randrange(16))),
        }
        return f"data: {json.dumps(chunk, ensure_ascii=False, separators=(',', ':'))}\n\n".encode()

    def token() -> str:
        return rng.choice(ODDITIES) if rng.random() < 0.2 else " " + rng.choice(WORDS.split())

    first = event(0, {"role": "assistant", "content": ""})
    tokens = [event(number, {"content": token()}) for number in range(events)]
    return [first, *tokens, event(events, {}, "stop"), b"data: [DONE]\n\n"]


def real(folder: Path, pattern: str) -> list[Stream]:
    after_blank_line = re.compile(rb"(?<=\n\n)|(?<=\r\n\r\n)")
    files = sorted(folder.glob(pattern))
    return [list(filter(None, after_blank_line.split(file.read_bytes()))) for file in files]
