"""`cs231n.jupyter` and `cs231n.checks` import each other, and either can be imported first."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("module_name", ["cs231n.checks", "cs231n.jupyter.kernel"])
def test_the_module_can_be_imported_first(module_name):
    subprocess.run([sys.executable, "-c", f"import {module_name}"], check=True)
