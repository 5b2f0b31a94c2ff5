import pytest

from support import serving


@pytest.fixture
def provider():
    with serving() as running:
        yield running
