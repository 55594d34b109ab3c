"""An unsupported Python gets a message that names the required version."""

import subprocess
import sys

import pytest

from cs231n._support.paths import ROOT_DIRECTORY


def run_as_version(version, arguments, working_directory, site_directory):
    (site_directory / "sitecustomize.py").write_text(f"import sys; sys.version_info = {version}")
    options = {"cwd": working_directory, "env": {"PYTHONPATH": str(site_directory)}}
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


@pytest.mark.parametrize("arguments", [["-m", "cs231n", "check"], ["cs231n/__init__.py"]])
def test_master_requires_the_declared_version(arguments, tmp_path):
    required_version = (ROOT_DIRECTORY / ".python-version").read_text().strip()
    result = run_as_version((3, 14, 0), arguments, ROOT_DIRECTORY, tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith(f"cs231n needs Python {required_version}")


def test_handout_rejects_python_3_12(blank_handout, tmp_path):
    result = run_as_version((3, 12, 0), ["-c", "import cs231n"], blank_handout, tmp_path)
    assert "ImportError: cs231n needs Python 3.13" in result.stderr


def test_handout_accepts_python_3_13(blank_handout, tmp_path):
    assert (
        run_as_version((3, 13, 0), ["-c", "import cs231n"], blank_handout, tmp_path).returncode == 0
    )
