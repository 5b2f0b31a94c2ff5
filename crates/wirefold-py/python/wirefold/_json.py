"""Reads the JSON that the native module writes."""

import json
from decimal import Decimal
from typing import Any

_decode = json.JSONDecoder().raw_decode


def parse(text: str) -> Any:
    try:
        return _decode(text)[0]
    except ValueError:
        # Python refuses an integer of thousands of digits, but a provider's bytes must not raise.
        return json.loads(text, parse_int=_integer)


def _integer(digits: str) -> int | Decimal:
    try:
        return int(digits)
    except ValueError:
        return Decimal(digits)
