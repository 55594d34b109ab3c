"""`grade --execute` runs each notebook from top to bottom."""

import pytest

from tests.helpers.submissions import replace_in_submission, write_submissions


@pytest.mark.slow
def test_execute_reports_the_first_cell_that_fails(toy_submission, run_toy_grade, tmp_path):
    files = replace_in_submission(
        toy_submission, "neighbours.ipynb", "dataset = choose_dataset()", "1 / 0"
    )
    commands = r"!cd .. && python -m cs231n submit\nsaid = !ls\nimport sys"
    files = replace_in_submission(files, "outliers.ipynb", "import sys", commands)
    notes = run_toy_grade(
        write_submissions(tmp_path / "in", {"a": files}), tmp_path / "out", "--execute"
    )["a"]["notes"]
    assert "outliers.ipynb runs to the end" in notes
    assert "neighbours.ipynb, cell 10 fails with ZeroDivisionError" in notes
