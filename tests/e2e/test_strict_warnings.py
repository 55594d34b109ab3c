"""A warning that the project's code triggers fails the tests."""

import subprocess
import sys
import warnings

import nbformat.v4 as v4
import pytest
from nbclient import execute
from nbclient.exceptions import CellExecutionError

WARN = "import warnings; warnings.warn('deprecated call', FutureWarning)"


def test_warning_raises_in_the_test_process():
    with pytest.raises(DeprecationWarning):
        warnings.warn("deprecated call", DeprecationWarning, stacklevel=1)


@pytest.mark.parametrize("package, exit_code", [("cs231n", 1), ("third_party", 0)])
def test_only_project_warnings_fail_a_subprocess(package, exit_code, tmp_path):
    (tmp_path / package).mkdir()
    (tmp_path / package / "__init__.py").touch()
    (tmp_path / package / "module.py").write_text(WARN)
    command = [sys.executable, "-c", f"import {package}.module"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == exit_code
    assert "FutureWarning: deprecated call" in result.stderr


def test_warning_raises_in_a_notebook_cell():
    with pytest.raises(CellExecutionError, match="FutureWarning"):
        execute(v4.new_notebook(cells=[v4.new_code_cell(WARN)]))
