"""What a test's scope is called."""

import re
from pathlib import Path

import pytest


def own(item: pytest.Item) -> str:
    """`FILE/CLASS/TEST`."""
    below_file = [node for node in item.listchain() if node.path == item.path]
    names = [item.path.stem, *(node.name for node in below_file[1:])]
    # A slash in a test's parameters must not make a folder.
    return "/".join(name.replace("%", "%25").replace("/", "%2F") for name in names)


def with_folders(item: pytest.Item) -> str:
    """For a directory of tapes that tests in several folders share."""
    return "/".join([*Path(item.nodeid.partition("::")[0]).parent.parts, own(item)])


def imported(item: pytest.Item) -> list[str]:
    """The scopes that `wirefold import` makes of the cassettes that pytest-recording gives it."""
    cls = getattr(item, "cls", None)
    default = re.sub(r"[<>?%*:|\"'/\\]", "-", f"{cls.__name__}.{item.name}" if cls else item.name)
    if marker := item.get_closest_marker("default_cassette"):
        default = _without_extension(marker.args[0])
    more = [_without_extension(it) for marker in item.iter_markers("vcr") for it in marker.args]
    return [scope for name in (default, *more) for scope in (f"{item.path.stem}/{name}", name)]


def _without_extension(file: object) -> str:
    path = Path(str(file))
    return re.sub(r"\.(ya?ml|json)$", "", path.name if path.is_absolute() else path.as_posix())
