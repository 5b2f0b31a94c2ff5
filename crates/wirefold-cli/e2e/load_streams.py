"""Both ends of many streams in one loop, so that they share a clock and take one core.

The upstream speaks OpenAI's chat API and the clients ask in Anthropic's. Each token names its
stream, its place and the time at which it was sent.
"""

import bisect
import itertools
import re
import select
import socket
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from load_requests import STREAM_NUMBER, numbered

TOKEN = re.compile(rb"~(\d+):(\d+):(\d+)~")
LENGTH = re.compile(rb"(?is)content-length: (\d+).*?\r\n\r\n")
CHUNK = (
    b'data: {"id":"chatcmpl-%d","object":"chat.completion.chunk","created":1,'
    b'"model":"load","choices":[{"index":0,"delta":%s,"finish_reason":%s}]%s}\n\n'
)
USAGE = b',"usage":{"prompt_tokens":9,"completion_tokens":9,"total_tokens":18}'
HEAD = (
    b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n"
    b"transfer-encoding: chunked\r\nconnection: close\r\n\r\n"
)
PATIENCE = 60


@dataclass(frozen=True)
class Load:
    streams: int
    events: int
    per_second: int
    # The streams start evenly over this many seconds.
    ramp: float
    request: bytes


@dataclass
class Received:
    """One client's reads, and when each came."""

    reads: list[bytes] = field(default_factory=list)
    times: list[int] = field(default_factory=list)


class Run:
    def __init__(self, load: Load, upstream: socket.socket, port: int) -> None:
        self.load, self.upstream, self.port = load, upstream, port
        self.poll = select.epoll()
        self.poll.register(upstream, select.EPOLLIN)
        self.readers: dict[int, Callable[[], None]] = {upstream.fileno(): self.accept}
        # Every stream has the same pace, so the events that are due stay in order.
        self.due: deque[tuple[float, socket.socket, int, int]] = deque()
        self.received: list[Received] = []
        self.ended = self.most_open = 0

    def run(self, at_peak: Callable[[], None]) -> list[float]:
        """Calls `at_peak` once all streams are open. Returns each event's delay in milliseconds."""
        load, start = self.load, time.monotonic()
        deadline = start + load.ramp + load.events / load.per_second + PATIENCE
        # The loop never sleeps, so events leave one by one and not in a batch at each tick.
        while self.ended < load.streams:
            now, opened = time.monotonic(), len(self.received)
            if now > deadline:
                raise SystemExit(f"only {self.ended} of {load.streams} streams ended")
            if (
                opened < load.streams
                and now >= start + load.ramp * opened / load.streams
            ):
                self.ask(opened)
            if self.due and self.due[0][0] <= now:
                self.send_next(now)
            if len(self.due) > self.most_open:
                self.most_open = len(self.due)
                if self.most_open == load.streams:
                    at_peak()
            for descriptor, _ in self.poll.poll(0):
                self.readers[descriptor]()
        self.poll.close()
        if self.most_open < load.streams:
            raise SystemExit(f"only {self.most_open} streams were open at once")
        return [it for pair in enumerate(self.received) for it in self.delays(*pair)]

    def ask(self, stream: int) -> None:
        body = numbered(self.load.request, stream)
        client, received = (
            socket.create_connection(("127.0.0.1", self.port)),
            Received(),
        )
        client.sendall(
            b"POST /v1/messages HTTP/1.1\r\nhost: 127.0.0.1\r\nconnection: close\r\n"
            b"content-type: application/json\r\nauthorization: Bearer sk-load\r\n"
            b"content-length: %d\r\n\r\n%s" % (len(body), body)
        )

        def read() -> None:
            received.reads.append(client.recv(8192))
            received.times.append(time.monotonic_ns())
            if not received.reads[-1]:
                client.close()
                self.ended += 1

        self.received.append(received)
        self.watch(client, read)

    def accept(self) -> None:
        peer, request = self.upstream.accept()[0], bytearray()
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def read() -> None:
            request.extend(more := peer.recv(1 << 16))
            if not more:
                peer.close()
            elif is_whole(request) and (named := STREAM_NUMBER.search(request)):
                self.poll.unregister(peer)
                stream = int(named[1])
                role = CHUNK % (stream, b'{"role":"assistant"}', b"null", b"")
                peer.sendall(HEAD + chunked(role))
                self.due.append(
                    (time.monotonic() + 1 / self.load.per_second, peer, stream, 0)
                )

        self.watch(peer, read)

    def watch(self, connection: socket.socket, read: Callable[[], None]) -> None:
        self.readers[connection.fileno()] = read
        self.poll.register(connection, select.EPOLLIN)

    def send_next(self, now: float) -> None:
        _, peer, stream, place = self.due.popleft()
        if place < self.load.events:
            delta = b'{"content":"~%d:%d:%d~"}' % (stream, place, time.monotonic_ns())
            peer.sendall(chunked(CHUNK % (stream, delta, b"null", b"")))
            self.due.append((now + 1 / self.load.per_second, peer, stream, place + 1))
        else:
            end = CHUNK % (stream, b"{}", b'"stop"', USAGE) + b"data: [DONE]\n\n"
            peer.sendall(chunked(end) + chunked(b""))
            peer.close()

    def delays(self, stream: int, received: Received) -> Iterator[float]:
        """Fails unless the stream has all of its own tokens in order, and its end."""
        chunks, times = zip(*unchunked(received), strict=True)
        body, ends = b"".join(chunks), list(itertools.accumulate(map(len, chunks)))
        tokens = list(TOKEN.finditer(body))
        expected = [(stream, place) for place in range(self.load.events)]
        has_ended = body.rstrip().endswith((b"[DONE]", b'"message_stop"}'))
        if [(int(it[1]), int(it[2])) for it in tokens] != expected or not has_ended:
            raise SystemExit(f"stream {stream} is lost or mixed up: {body[-600:]!r}")
        for token in tokens:
            yield (times[bisect.bisect_left(ends, token.end())] - int(token[3])) / 1e6


def is_whole(request: bytearray) -> bool:
    head = LENGTH.search(request)
    return head is not None and len(request) == head.end() + int(head[1])


def chunked(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


def unchunked(received: Received) -> Iterator[tuple[bytes, int]]:
    """Each chunk of a response, and when its last byte came."""
    raw = b"".join(received.reads)
    ends = list(itertools.accumulate(map(len, received.reads)))
    if not raw.startswith(b"HTTP/1.1 200") or not raw.endswith(b"0\r\n\r\n"):
        raise SystemExit(f"a stream failed: {raw[:600]!r}")
    at = raw.index(b"\r\n\r\n") + 4
    while at < len(raw):
        start = raw.index(b"\r\n", at) + 2
        end = start + int(raw[at:start], 16)
        yield raw[start:end], received.times[bisect.bisect_left(ends, end)]
        at = end + 2
