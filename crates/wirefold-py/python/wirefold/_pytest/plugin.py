"""`@pytest.mark.wirefold`: replays a test's LLM calls from tapes beside its file."""

import contextlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any

import pytest

from wirefold._pytest.recorder import Recorder
from wirefold._pytest.server import Server, ServerError


@dataclass
class _Run:
    """One marked test, from its set-up to its teardown."""

    server: Server
    undo: contextlib.ExitStack
    reported: set[int] = field(default_factory=set)


_RECORDER = pytest.StashKey[Recorder]()
_RUN = pytest.StashKey[_Run]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("wirefold").addoption(
        "--wirefold-record",
        action="store_true",
        help="let the selected tests that are marked wirefold call their providers, and save tapes",
    )
    parser.addini("wirefold_upstreams", "NAME=URL for each further API to record", "linelist")
    parser.addini("wirefold_options", "options for the server, such as --ignore or --mask", "args")
    parser.addini("wirefold_speed", "how many times faster to replay; 0 does not wait", default="0")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "wirefold: replay this test's LLM calls from its tapes")


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    with contextlib.ExitStack() as stack:
        # A file's marks are known only once it is imported, which is too late for its clients.
        if isinstance(collector, pytest.Module):
            # Each marked test will fail with the same error, where pytest can report it.
            with contextlib.suppress(OSError, ServerError):
                if b"mark.wirefold" in collector.path.read_bytes():
                    stack.enter_context(_recorder(collector.config).importing(collector.path))
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    if item.get_closest_marker("wirefold"):
        undo = contextlib.ExitStack()
        with _failing_plainly():
            item.stash[_RUN] = _Run(undo.enter_context(_recorder(item.config).running(item)), undo)
    with _failing_on_a_miss(item):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    with _failing_on_a_miss(item):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(
    item: pytest.Item, nextitem: pytest.Item | None
) -> Generator[None, None, None]:
    try:
        with _failing_on_a_miss(item):
            return (yield)
    finally:
        with _failing_plainly():
            if run := item.stash.get(_RUN, None):
                del item.stash[_RUN]
                run.undo.close()
            # Under xdist, a failed test is the only way for a worker to fail the run.
            if nextitem is None and (logs := _stop(item.config)):
                raise ServerError("\n".join(["not everything was recorded", *logs]))


def pytest_unconfigure(config: pytest.Config) -> None:
    _stop(config)


def _recorder(config: pytest.Config) -> Recorder:
    if _RECORDER not in config.stash:
        config.stash[_RECORDER] = Recorder(config)
    return config.stash[_RECORDER]


def _stop(config: pytest.Config) -> list[str]:
    if recorder := config.stash.get(_RECORDER, None):
        del config.stash[_RECORDER]
        return recorder.stop()
    return []


@contextlib.contextmanager
def _failing_on_a_miss(item: pytest.Item) -> Iterator[None]:
    """A miss fails the test even if its code caught the error, and replaces the SDK's traceback."""
    try:
        yield
    except (Exception, pytest.skip.Exception):
        _check(item)
        raise
    _check(item)


def _check(item: pytest.Item) -> None:
    run = item.stash.get(_RUN, None)
    if run is None or _recorder(item.config).is_recording:
        return
    with _failing_plainly():
        misses = {n: it for n, it in enumerate(run.server.journal()) if it["tape"] is None}
        if new := [it for n, it in misses.items() if n not in run.reported]:
            run.reported.update(misses)
            first = f"no tape for {new[0]['method']} {new[0]['path']!r}"
            advice = "To record this test, run it with --wirefold-record."
            raise ServerError("\n".join([first, run.server.complaints(expected=True), advice]))


@contextlib.contextmanager
def _failing_plainly() -> Iterator[None]:
    try:
        yield
    except ServerError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
