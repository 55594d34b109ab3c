import pytest

from tests.helpers.lms_export import Exporter


@pytest.fixture(scope="module")  # Hypothesis does not support function-scoped fixtures.
def exporter(tmp_path_factory):
    return Exporter(tmp_path_factory.mktemp("export"))
