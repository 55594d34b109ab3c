"""The master changes after its release, while the submissions stay the same."""

import json

import nbformat
import pytest

from tests.helpers.handouts import replace_in_file, run_course_subprocess
from tests.helpers.submissions import read_grades, replace_in_submission, write_submissions


@pytest.fixture
def run_regrade(toy_copy, toy_submission, sandbox_error):
    """Grade and mark a class. Return a function that regrades it, and returns (grades, stdout)."""
    unanswered = replace_in_submission(
        toy_submission, "neighbours.ipynb", "My answer-q1c is $x^2$.", ""
    )
    no_manifest = {path: text for path, text in unanswered.items() if path != "handout.json"}
    write_submissions(toy_copy / "in", {"ada": toy_submission, "bo": unanswered, "cy": no_manifest})

    def run_regrade():
        options = ["--unconfined"] * bool(sandbox_error)
        result = run_course_subprocess(toy_copy, "grade", "in", "--out", "out", *options)
        assert result.returncode == 0, result.stderr
        return read_grades(toy_copy / "out"), result.stdout

    grades, _ = run_regrade()
    with (toy_copy / "out" / "marks.csv").open("a") as file:
        for student, row in grades.items():
            unmarked = [item for item in row if item.startswith("q") and not row[item]]
            file.writelines(f"{student},{item},1,\n" for item in unmarked)
    return run_regrade


@pytest.mark.slow
def test_rewording_and_refactoring_change_no_grade(toy_copy, run_regrade):
    expected, _ = run_regrade()
    assert [row["total"] for row in expected.values()] == ["46", "45", "45"]
    notebook_path = toy_copy / "notebooks/neighbours.ipynb"
    replace_in_file(notebook_path, "### Watch it vote", "### Watch it choose")
    replace_in_file(notebook_path, "Which part makes up", "Which part is")
    refactoring = "np.argmax(self.votes(X, k), axis=1)", "self.votes(X, k).argmax(axis=1)"
    replace_in_file(toy_copy / "cs231n/classifiers/voting.py", *refactoring)
    output = run_course_subprocess(toy_copy, "release", "again").stdout
    assert "no longer applies to predict: 'the loser is chosen.'" in output
    assert run_regrade()[0] == expected


@pytest.mark.slow
def test_the_instructor_decides_how_a_new_question_is_scored(toy_copy, run_regrade):
    notebook_path, config_path = (
        toy_copy / "notebooks/neighbours.ipynb",
        toy_copy / "assignment.toml",
    )
    notebook = nbformat.read(notebook_path, 4)
    question_cells = json.dumps([cell for cell in notebook.cells if cell.id.endswith("-q1b")])
    notebook.cells += map(nbformat.from_dict, json.loads(question_cells.replace("1b", "1d")))
    nbformat.write(notebook, notebook_path)
    config_path.write_text(config_path.read_text() + "q1d = 10\n")
    grades, output = run_regrade()
    assert output.count("q1d was not in the handout") == 1 and "Needs attention" not in output
    assert {row["status"] for row in grades.values()} == {"awaiting marks"}
    assert "are missing" not in (toy_copy / "out/feedback/ada.html").read_text("utf-8")

    config_path.write_text(config_path.read_text() + '[not_asked]\nq1d = "excuse"\n')
    assert [row["total"] for row in run_regrade()[0].values()] == ["55.2", "54", "54"]
    replace_in_file(config_path, '"excuse"', '"full"')
    assert [row["total"] for row in run_regrade()[0].values()] == ["56", "55", "55"]


def test_an_edited_manifest_does_not_select_the_dataset(
    toy_submission, run_toy_grade, tmp_path, capsys
):
    edited = replace_in_submission(toy_submission, "handout.json", '"digits"', '"mnist"')
    run_toy_grade(write_submissions(tmp_path / "in", {"a": edited, "b": edited}), tmp_path / "out")
    assert "on digits" in capsys.readouterr().out


def test_a_manifest_of_an_unknown_release_requires_the_dataset_option(
    toy_submission, run_toy_command, tmp_path, capsys
):
    submission = toy_submission | {"handout.json": '{"format": 1, "dataset": "digits"}'}
    source = write_submissions(tmp_path / "in", {"a": submission})
    assert run_toy_command("grade", source, "--out", tmp_path / "out", "--unconfined") == 2
    assert "--dataset" in capsys.readouterr().err
