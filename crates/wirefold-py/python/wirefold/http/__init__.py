"""Taps the traffic of an HTTP client, and so of the official SDKs.

It works with `httpx2`, which those SDKs use, and with `httpx`, which their older releases do.
"""

from wirefold.http._observer import Observation
from wirefold.http._transport import AsyncTapTransport, TapTransport

__all__ = ["AsyncTapTransport", "Observation", "TapTransport"]
