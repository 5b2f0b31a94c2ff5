"""Turns any LLM provider's streamed response back into its message.

Start with `collapse`, or with `Route` for a gateway. `wirefold.http` taps an SDK's traffic, and
`wirefold.types` and `wirefold.deltas` describe the plain data in results and deltas.
"""

from wirefold._collapse import collapse
from wirefold._filter import Filter, Onward
from wirefold._gateway import Exchange, Refusal, Route
from wirefold._native import VERSION, Collapsed, Collapser, Reply, Transcoder
from wirefold._request import (
    Finding,
    Repaired,
    Report,
    RequestError,
    Translation,
    check,
    repair,
    translate,
)
from wirefold._respond import Answer

__version__ = VERSION

__all__ = [
    "Answer",
    "Collapsed",
    "Collapser",
    "Exchange",
    "Filter",
    "Finding",
    "Onward",
    "Refusal",
    "Repaired",
    "Reply",
    "Report",
    "RequestError",
    "Route",
    "Transcoder",
    "Translation",
    "check",
    "collapse",
    "repair",
    "translate",
]
