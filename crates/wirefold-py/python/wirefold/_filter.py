"""Runs a filter on the deltas that are about to be written."""

import inspect
import json
import logging
from collections.abc import Callable

from wirefold._json import parse
from wirefold.deltas import Delta


class Onward:
    """Where a filter sends what it lets through. It works only until the filter returns."""

    def __init__(self, shown: Delta) -> None:
        self._unchanged = _dump(shown)
        self._steps: list[str] = []
        self._is_over = False

    def send(self, delta: Delta, /) -> None:
        """Passes a delta on. The deltas of a block whose start was not passed on are dropped."""
        if not isinstance(delta, dict):
            raise TypeError("send takes a delta")
        text = _dump(delta)
        self._add("null" if text == self._unchanged else text)

    def stop(self, message: str, /) -> None:
        """Ends the output with an error of the class `filtered`, which has this message."""
        self._add(_dump(str(message)))

    def _add(self, step: str) -> None:
        if self._is_over:
            raise RuntimeError("onward works only until the filter returns")
        self._steps.append(step)

    def _close(self) -> str:
        self._is_over = True
        return f"[{','.join(self._steps)}]"


Filter = Callable[[Delta, Onward], object]
"""Sees each delta before it is written. If it raises, that is logged and the output stops."""

_dump = json.JSONEncoder(default=str, separators=(",", ":")).encode


def adapt(function: Filter) -> Callable[[str], str]:
    """The form in which the native module calls a filter. It answers with a JSON list of steps."""
    is_lazy = inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function)
    if is_lazy or not callable(function):
        raise TypeError("a filter must be a plain function")

    def ask(text: str) -> str:
        try:
            delta = parse(text)
            onward = Onward(delta)
            function(delta, onward)
        except Exception:
            logging.getLogger("wirefold").exception("a filter failed")
            return '["the filter failed"]'
        return onward._close()

    return ask
