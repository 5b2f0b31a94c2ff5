"""Feeds what `wirefold transcode` writes to each official SDK."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sdk_readers import READERS, Answer

Serve = Callable[[str, bytes, bool], None]
Wirefold = Callable[..., bytes]


def streams_under(folders: list[Path]) -> Iterator[Path]:
    """The files that have a NAME.expected.json beside them."""
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and path.with_suffix(".expected.json").is_file():
                yield path


def content(result: Any) -> Answer | None:
    """What a client should read, unless a result is not plain text and function calls."""
    blocks = [b for choice in result.get("choices", []) for b in choice["blocks"]]
    calls = [b for b in blocks if b["type"] == "tool_call"]
    if (
        len(result.get("choices", [])) != 1
        or any(b["type"] not in ("text", "reasoning", "tool_call") for b in blocks)
        or any(c.get("extra", {}).get("type") for c in calls)
        or result["integrity"].get("broken_calls")
        or result["integrity"].get("harmony_note")
        or not all(c["arguments"].lstrip().startswith("{") for c in calls)
        # Ollama's SDK refuses the images of Ollama's own streams.
        or "images" in result["choices"][0].get("extra", {})
    ):
        return None
    text = "".join(b["text"] for b in blocks if b["type"] == "text")
    return text, [(call["name"], json.loads(call["arguments"])) for call in calls]


def must_raise(result: Any) -> bool:
    integrity, choices = result["integrity"], result.get("choices", [])
    is_cut_short = any(
        choice.get("stop") in ("length", "filtered") for choice in choices
    )
    return bool(
        result["outcome"] != "complete"
        or integrity["dropped_chunks"]
        or (integrity.get("broken_calls") and not is_cut_short)
    )


def check_live(folders: list[Path], wirefold: Wirefold, serve: Serve, url: str) -> bool:
    counts = Counter[str]()
    for path in streams_under(folders):
        if not (collapsed := wirefold("collapse", str(path), refusable=True)):
            counts["in no dialect"] += 1
            continue
        result = json.loads(collapsed)
        expected = "an error" if must_raise(result) else content(result)
        if expected is None:
            counts["streams with other content, not compared"] += 1
            continue
        for target, read in READERS.items():
            serve(target, wirefold("transcode", "--to", target, str(path)), True)
            seen: object
            detail: object
            try:
                seen = detail = read(url, True)
            except Exception as error:  # noqa: BLE001 - each SDK has exceptions of its own
                # These are the reader's own slips, not the SDK's report of an error event.
                is_slip = isinstance(
                    error,
                    (
                        LookupError,
                        AttributeError,
                        TypeError,
                        json.JSONDecodeError,
                        ValidationError,
                    ),
                )
                seen, detail = None if is_slip else "an error", repr(error)
            if seen == expected:
                counts["raised" if seen == "an error" else "read the same"] += 1
            else:
                print(
                    f"{path} as {target}: expected {expected!r:.200}, got {detail!r:.200}"
                )
                counts["failed"] += 1
    print(f"transcode: {dict(sorted(counts.items()))}")
    return (
        counts["failed"] == 0 and counts["raised"] > 0 and counts["read the same"] > 0
    )
