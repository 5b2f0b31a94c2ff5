from collections.abc import Iterable
from typing import Unpack, cast

from wirefold._native import Collapsed, Collapser
from wirefold.types import Chunk, Dialect, Options


def collapse(
    body: Chunk | Iterable[Chunk], /, dialect: Dialect | None = None, **options: Unpack[Options]
) -> Collapsed:
    """Turns a whole body, or an iterable of its chunks, into its message.

    Bad bytes never raise: check the result's `whole`.
    """
    collapser = Collapser(dialect, **options)
    if _is_chunk(body):
        collapser.push(cast("Chunk", body))
    else:
        push = collapser.push
        for chunk in cast("Iterable[Chunk]", body):
            push(chunk)
    return collapser.finish()


def _is_chunk(body: object) -> bool:
    if isinstance(body, (bytes, str)):
        return True
    if isinstance(body, dict):
        raise TypeError("a body is the bytes or text that was sent, not a dict")
    if isinstance(body, list):
        return False
    try:
        memoryview(body).release()  # type: ignore[arg-type]
    except TypeError:
        return False
    return True
