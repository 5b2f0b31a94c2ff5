"""Serves one API from another."""

import inspect
from dataclasses import dataclass, field
from typing import Any, Self, Unpack

from wirefold import _native
from wirefold._filter import Filter
from wirefold._json import parse
from wirefold._request import Report, Request, encode, reports, rules
from wirefold._respond import Answer, OnEnd, Upstream, respond
from wirefold.types import Client, ErrorClass, Headers, RouteOptions, Target

_READING = ("markup", "open_reasoning", "harmony", "max_frame", "max_result")


class Refusal(Exception):
    """A response that is only an error, in the client's dialect. Send it as it is."""

    status: int
    headers: dict[str, str]
    body: bytes

    def __init__(self, client: Client, error_class: ErrorClass, message: str) -> None:
        """An error of a gateway's own, such as a wrong key or a server that cannot be reached."""
        self._fill(_native.refusal(client, error_class, message))

    def _fill(self, text: str) -> Self:
        made = parse(text)
        self.args = (made["message"],)
        self.status, self.headers, self.body = (
            made["status"],
            made["headers"],
            made["body"].encode(),
        )
        return self


@dataclass(frozen=True)
class Exchange:
    """One request on its way to the server. Post `body` to `path`, with `headers` and your key."""

    client: Client
    path: str
    """What follows the base URL that the provider's SDK would be given."""
    headers: dict[str, str]
    body: bytes = field(repr=False)
    reports: list[Report]
    model: str | None
    """The model that the server is asked for."""
    stream: bool
    """Whether it is asked for a stream."""
    input_estimate: int
    """Roughly how many tokens the input has."""
    _pending: _native.Pending = field(repr=False)

    def reply(
        self, status: int, headers: Headers, *, filter: Filter | None = None
    ) -> _native.Reply:
        """Starts on the server's response, whose decoded chunks you push yourself."""
        return self._pending.reply(status, headers, filter)

    async def respond(
        self,
        upstream: Upstream,
        *,
        filter: Filter | None = None,
        keep_alive: float | None = None,
        on_end: OnEnd | None = None,
    ) -> Answer:
        """Turns the server's response into the client's.

        It waits for the first content, the end or a keep-alive, so an error that comes first has a
        real HTTP status, and you can try another route. `keep_alive` is a period in seconds, and
        needs asyncio. `on_end` gets the finished `Reply` once, even if the client leaves.
        """
        if keep_alive is not None and not keep_alive > 0:
            raise ValueError("keep_alive must be a positive number of seconds")
        if on_end is not None and (not callable(on_end) or inspect.iscoroutinefunction(on_end)):
            raise TypeError("on_end must be a plain function, which may start a task")
        reply = self.reply(upstream.status_code, upstream.headers, filter=filter)
        return await respond(reply, upstream, keep_alive, on_end)


class Route:
    """A server, and how requests are prepared for it. Make it once, and share it."""

    def __init__(self, target: Target, **options: Unpack[RouteOptions]) -> None:
        settings: dict[str, Any] = dict(options)
        reading = {name: settings.pop(name) for name in _READING if name in settings}
        self._route = _native.Route(rules(settings, target=target), reading)

    def exchange(self, path: str, request: Request, client: Client | None = None) -> Exchange:
        """Translates one request, or raises a `Refusal` to send to the client.

        `path` is that of the client's URL, and shows its dialect unless `client` is given.
        """
        pending, body, text = self._route.exchange(client, path, encode(request))
        if pending is None:
            raise Refusal.__new__(Refusal)._fill(text)
        described = parse(text)
        described["reports"] = reports(described["reports"])
        return Exchange(body=body, _pending=pending, **described)
