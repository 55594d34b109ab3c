"""The master notebooks have current outputs, call every check, and have no answers when blank."""

import json
import re
import subprocess
import sys

import nbformat
import pytest

from cs231n._support.paths import NOTEBOOKS_DIRECTORY
from cs231n.instructor.release.manifest import compute_template_line_hashes
from cs231n.instructor.release.solution_stripping import strip_notebook
from cs231n.instructor.run_notebooks import extract_headlines
from cs231n.notebook.parsing import extract_answers, read_cells
from tests.helpers.handouts import replace_in_file

LESSON_NAMES = sorted(path.stem for path in NOTEBOOKS_DIRECTORY.glob("*.ipynb"))


@pytest.fixture(scope="module")
def template_line_hashes(registry):
    return set(compute_template_line_hashes(registry, LESSON_NAMES))


@pytest.mark.parametrize("lesson_name", LESSON_NAMES)
def test_stored_outputs_come_from_a_complete_run_on_the_digits(registry, lesson_name):
    notebook = nbformat.read(registry.get_notebook_path(lesson_name), 4)
    # nbval silently skips the comparison for a cell with no execution count.
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    accuracies = re.findall(r"accuracy on digits: ([\d.]+)", extract_headlines(notebook))
    assert all(float(accuracy) >= 0.95 for accuracy in accuracies)
    assert "widget-view" not in json.dumps(notebook)


def test_each_exercise_has_a_cell_that_checks_it(registry):
    for name in registry.exercises:
        cells = registry.notebook_cells[registry.items[name].lesson]
        assert any(f'check("{name}")' in cell.source for cell in cells)


@pytest.mark.parametrize("lesson_name", LESSON_NAMES)
def test_a_blank_notebook_contains_no_answers(registry, template_line_hashes, lesson_name):
    cells = read_cells(strip_notebook(registry, lesson_name), lesson_name)
    assert not any(extract_answers(cells, template_line_hashes).values())


@pytest.mark.slow
def test_nbval_detects_an_incorrect_gradient(master_copy):
    path = master_copy / "cs231n/classifiers/linear_svm.py"
    replace_in_file(path, "dW[:, c] += x", "dW[:, c] += 2 * x")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "--maxfail=2"]
    result = subprocess.run([*command, "notebooks/svm.ipynb"], cwd=master_copy, capture_output=True)
    assert result.returncode == 1
    assert b"data gradient" in result.stdout and b"Cell outputs differ" in result.stdout
