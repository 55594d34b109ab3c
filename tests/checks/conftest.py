import pytest

from cs231n.checks.runner import Runner
from tests.helpers.checks import REFERENCE_SOURCE


@pytest.fixture(scope="module")
def runner():
    """One worker for each module, because some tests modify NumPy inside it."""
    with Runner(REFERENCE_SOURCE) as runner:
        yield runner
