import pytest

from cs231n.checks.runner import Runner
from tests.helpers.checks import REFERENCE_SOURCE


@pytest.fixture(scope="package")
def runner():
    with Runner(REFERENCE_SOURCE) as runner:
        yield runner
