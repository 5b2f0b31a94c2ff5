"""`@pytest.mark.wirefold`: replays a test's HTTP calls from tapes beside its file."""

import contextlib
import os
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from wirefold._pytest.fixture import Wirefold
from wirefold._pytest.recorder import Recorder, Run
from wirefold._pytest.server import ServerError

_RECORDER = pytest.StashKey[Recorder]()
_RUN = pytest.StashKey[Run | None]()
_UNDO = pytest.StashKey[contextlib.ExitStack]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("wirefold")
    group.addoption(
        "--wirefold-record",
        action="store_true",
        help="let the selected tests that are marked wirefold call their providers, and save tapes",
    )
    group.addoption(
        "--wirefold-vcr",
        action="store_true",
        help="take @pytest.mark.vcr for @pytest.mark.wirefold, and turn pytest-recording off",
    )
    parser.addini("wirefold_upstreams", "NAME=URL for each API to record by name", "linelist")
    parser.addini("wirefold_options", "options for the server, such as --ignore or --allow", "args")
    parser.addini("wirefold_speed", "how many times faster to replay; 0 does not wait", default="0")


def pytest_configure(config: pytest.Config) -> None:
    marker = "wirefold(ignore, mask, speed): replay this test's HTTP calls from its tapes"
    config.addinivalue_line("markers", marker)
    if config.getoption("wirefold_vcr"):
        config.addinivalue_line("markers", "vcr: the same as wirefold")
        config.addinivalue_line("markers", "default_cassette: the name of the test's cassette")
        # The switches of pytest-recording and pytest-vcr.
        config.option.disable_recording = config.option.disable_vcr = True


@pytest.fixture
def wirefold(request: pytest.FixtureRequest) -> Wirefold:
    """Queues written answers and faults. Asking for it is as good as the marker."""
    run = request.node.stash.get(_RUN, None)
    if not (run and run.is_marked):
        run = _begin(request.node, is_marked=True)
    assert run
    return Wirefold(run.server, run.scope)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    with contextlib.ExitStack() as stack:
        # A file's marks are known only once it is imported, which is too late for its clients.
        if isinstance(collector, pytest.Module):
            # Each marked test will fail with the same error, where pytest can report it.
            with contextlib.suppress(OSError, ServerError):
                source = collector.path.read_bytes()
                if any(f"mark.{name}".encode() in source for name in _markers(collector.config)):
                    stack.enter_context(_recorder(collector.config).importing(collector.path))
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    is_marked = any(item.get_closest_marker(name) for name in _markers(item.config))
    if is_marked or ("WIREFOLD_URL" in os.environ and _recorder(item.config).outer):
        _begin(item, is_marked=is_marked)
    with _failing_on_a_miss(item):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    with _failing_on_a_miss(item):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    # A subtest or a unittest method fails without raising from its call.
    if run := item.stash.get(_RUN, None):
        run.has_passed &= report.passed
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(
    item: pytest.Item, nextitem: pytest.Item | None
) -> Generator[None, None, None]:
    with _failing_plainly(), contextlib.ExitStack() as afterwards:
        if nextitem is None:
            afterwards.callback(_stop, item.config)
        afterwards.callback(_end, item)
        with _failing_on_a_miss(item):
            return (yield)


def pytest_unconfigure(config: pytest.Config) -> None:
    with contextlib.suppress(ServerError):
        _stop(config)


def _markers(config: pytest.Config) -> list[str]:
    return ["wirefold", "vcr"] if config.getoption("wirefold_vcr") else ["wirefold"]


def _recorder(config: pytest.Config) -> Recorder:
    if _RECORDER not in config.stash:
        config.stash[_RECORDER] = Recorder(config)
    return config.stash[_RECORDER]


def _begin(item: pytest.Item, *, is_marked: bool) -> Run | None:
    with _failing_plainly():
        _end(item)
        undo = item.stash[_UNDO] = contextlib.ExitStack()
        running = _recorder(item.config).running(item, is_marked=is_marked)
        run = item.stash[_RUN] = undo.enter_context(running)
    return run


def _end(item: pytest.Item) -> None:
    item.stash[_RUN] = None
    if undo := item.stash.get(_UNDO, None):
        undo.close()


def _stop(config: pytest.Config) -> None:
    """Under xdist, a failed test is the only way for a worker to fail the run."""
    if recorder := config.stash.get(_RECORDER, None):
        del config.stash[_RECORDER]
        if logs := recorder.stop():
            raise ServerError("\n".join(["not everything was recorded", *logs]))


@contextlib.contextmanager
def _failing_on_a_miss(item: pytest.Item) -> Iterator[None]:
    """A miss fails the test even if its code caught the error, and replaces the SDK's traceback."""
    try:
        yield
    except (Exception, pytest.skip.Exception, pytest.fail.Exception):
        if run := item.stash.get(_RUN, None):
            run.has_passed = False
        _check(item)
        raise
    _check(item)


def _check(item: pytest.Item) -> None:
    run = item.stash.get(_RUN, None)
    if run is None or not run.is_marked:
        return
    with _failing_plainly():
        misses = run.server.listing(run.scope, "misses")[run.reported_misses :]
        run.reported_misses += len(misses)
        problems, run.refused[:] = list(dict.fromkeys([*misses, *run.refused])), []
        if misses:
            how = (
                "under wirefold record"
                if _recorder(item.config).outer
                else "with --wirefold-record"
            )
            problems.append(f"To record this test, run it {how}.")
        if problems:
            run.has_passed = False
            raise ServerError("\n".join(problems))


@contextlib.contextmanager
def _failing_plainly() -> Iterator[None]:
    try:
        yield
    except ServerError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
