"""Reads 100,000 streams in every way, and fails if the process keeps growing."""

import resource
import sys

import httpx2

import wirefold
from streams import long_chat
from wirefold.http import TapTransport

STREAM = long_chat(5)
REQUEST = httpx2.Request("POST", "http://mock")
TAP = TapTransport(
    httpx2.MockTransport(lambda _: httpx2.Response(200, content=iter(STREAM))),
    lambda seen: seen.result.text,
)
ROUTE = wirefold.Route("compatible")
ASK = {"model": "m", "messages": [{"role": "user", "content": "Hi"}], "stream": True}


def peak_after(streams: int) -> int:
    for number in range(streams):
        collapser = wirefold.Collapser()
        for chunk in STREAM:
            collapser.push(chunk.replace(b"Bq7x2L", b"%06d" % number))
        if number % 2:
            assert collapser.finish().to_dict()["outcome"] == "complete"
        if number % 10 == 0:
            TAP.handle_request(REQUEST).read()
        if number % 20 == 1:
            exchange = ROUTE.exchange("/messages", ASK)
            reply = exchange.reply(200, {}, filter=lambda delta, onward: onward.send(delta))
            assert reply.push(b"".join(STREAM))
            if number % 40 == 1:
                reply.finish()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak >> 10 if sys.platform == "darwin" else peak


if __name__ == "__main__":
    early, late = peak_after(10_000), peak_after(100_000)
    print(f"peak resident memory: {early} KiB after 10,000 streams, {late} KiB after 100,000 more")
    sys.exit(late - early > 1024)
