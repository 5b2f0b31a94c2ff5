"""`speed.py [FOLDER]` prints how many times as fast as each peer wirefold is, at one event a chunk.

FOLDER has real streams, in a subfolder for each dialect. The loops only parse: they keep nothing,
and they count on whole events, which a network does not promise.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx2
import openai
import orjson
from openai.lib.streaming.chat import ChatCompletionStreamState
from openai.types.chat import ChatCompletionChunk

import wirefold
from streams import Stream, long_chat, real

Reader = Callable[[Stream], Any]

CLIENT = openai.OpenAI(api_key="unused")


def ours(stream: Stream) -> Any:
    collapser = wirefold.Collapser()
    for chunk in stream:
        collapser.push(chunk)
    result = collapser.finish()
    return result.text, result.tool_calls, result.usage, result.whole


def json_loop(stream: Stream) -> None:
    loads = json.loads
    for chunk in stream:
        for line in chunk.decode().split("\n"):
            if line.startswith(("data: {", "data:{")):
                loads(line[5:])


def orjson_loop(stream: Stream) -> None:
    loads = orjson.loads
    for chunk in stream:
        for line in chunk.split(b"\n"):
            if line.startswith((b"data: {", b"data:{")):
                loads(line[5:])


def sdk(stream: Stream) -> Any:
    state: ChatCompletionStreamState[None] = ChatCompletionStreamState()
    request = httpx2.Request("POST", "http://unused")
    response = httpx2.Response(200, content=iter(stream), request=request)
    for chunk in openai.Stream(cast_to=ChatCompletionChunk, response=response, client=CLIENT):
        state.handle_chunk(chunk)
    return state.get_final_completion().choices[0].message.content


def seconds(readers: list[Reader], streams: list[Stream], rounds: int) -> list[list[float]]:
    """Each reader's best time on each stream. They take turns, so that a busy machine slows all."""
    best = [[float("inf")] * len(streams) for _ in readers]
    for _ in range(rounds):
        for times, read in zip(best, readers, strict=True):
            for number, stream in enumerate(streams):
                start = time.perf_counter()
                read(stream)
                times[number] = min(times[number], time.perf_counter() - start)
    return best


def readable(streams: list[Stream]) -> list[Stream]:
    """Those that no loop fails on."""
    kept = []
    for stream in streams:
        with suppress(ValueError):
            json_loop(stream)
            orjson_loop(stream)
            kept.append(stream)
    return kept


def row(name: str, streams: list[Stream], rounds: int, *more_peers: Reader) -> None:
    mine, *others = seconds([ours, json_loop, orjson_loop, *more_peers], streams, rounds)
    cells = [name, f"{len(streams):,}", f"{sum(mine) / sum(map(len, streams)) * 1e9:.0f}"]
    for theirs in others:
        median = statistics.median(a / b for a, b in zip(theirs, mine, strict=True))
        cells.append(f"{sum(theirs) / sum(mine):.1f}" + f" ({median:.1f})" * (len(streams) > 1))
    print("|", " | ".join(cells), "|" if more_peers else "| |")


def main() -> None:
    print("| Streams | Count | ns an event | `json.loads` loop | orjson loop | OpenAI SDK |")
    print("|---|--:|--:|--:|--:|--:|")
    if len(sys.argv) > 1:
        folder = Path(sys.argv[1])
        row("Real, all SSE", readable(real(folder, "*/*.sse")), 7)
        chats = readable(real(folder, "openai-chat/*.sse"))
        row("Real chat, 200 events or more", [it for it in chats if len(it) >= 200], 15)
    stream = long_chat()
    text, _, _, whole = ours(stream)
    assert whole
    assert text == sdk(stream)
    row("Generated chat, 1,000 events", [stream], 40, sdk)


if __name__ == "__main__":
    main()
