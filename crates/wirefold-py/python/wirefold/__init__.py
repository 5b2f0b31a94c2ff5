"""Turns any LLM provider's streamed response back into its message.

Start with `collapse`. `wirefold.http` taps an SDK's traffic, and `wirefold.types` and
`wirefold.deltas` describe the plain data in results and deltas.
"""

from wirefold._collapse import collapse
from wirefold._native import VERSION, Collapsed, Collapser, Transcoder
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

__version__ = VERSION

__all__ = [
    "Collapsed",
    "Collapser",
    "Finding",
    "Repaired",
    "Report",
    "RequestError",
    "Transcoder",
    "Translation",
    "check",
    "collapse",
    "repair",
    "translate",
]
