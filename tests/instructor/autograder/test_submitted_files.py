"""Helper modules and answer documents, from `submit` to the graded record."""

import json
import shutil
import zipfile

import pytest

from cs231n._support.storage import write_files
from cs231n.handout.results_file import get_versions
from tests.helpers.grading import grade_submission
from tests.helpers.handouts import replace_in_file, run_cs231n, solve_handout

LEAKY_RELU = "return np.where(z > 0, z, z / 10)"
HELPER = b"import numpy as np\ndef leak(z):\n    return np.where(z > 0, z, z / 10)\n"


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def read_directory(directory):
    paths = filter(lambda path: path.is_file(), directory.rglob("*"))
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture(scope="module")
def submit_result(toy_registry, toy_released_handout, tmp_path_factory):
    """A solved handout with helpers and documents, its zip's files, and the output of `submit`."""
    directory = shutil.copytree(
        toy_released_handout, tmp_path_factory.mktemp("submitted") / "handout"
    )
    solve_handout(toy_registry, directory)
    notebook = directory / "notebooks/neighbours.ipynb"
    replace_in_file(notebook, LEAKY_RELU, "from tallies import leak; return leak(z)")
    extra_files = {
        "notebooks/tallies.py": b"from activations import leak",  # classifiers has a tallies.py too
        "activations.py": HELPER,
        "notebooks/tools/unused.py": b"",
        "notebooks/My Answers.md": b"1a. Because.",
        "passport.pdf": b"private",
        "venv/pyvenv.cfg": b"",
        "venv/share/jupyter/notes.txt": b"",
    }
    write_files(extra_files, directory)
    output = run_cs231n("submit", cwd=directory).stdout
    return directory, read_zip(directory / "submission.zip"), output


def test_submit_records_versions_and_results(toy_registry, toy_config, submit_result):
    record = json.loads(submit_result[1]["check_results.json"])
    expected = {
        name: {"status": "passed", "credit": 1}
        for name in toy_registry.list_assigned_exercises(toy_config)
    }
    assert record == {"format": 1, "versions": get_versions(), "exercises": expected}


def test_submit_names_exactly_the_extra_files(submit_result):
    _, files, output = submit_result
    omitted = [line.partition(" is left")[0] for line in output.split("\n") if "left out" in line]
    assert omitted == ["notebooks/tools/unused.py", "passport.pdf"]
    assert "notebooks/My Answers.md" in files and "passport.pdf" not in files


@pytest.mark.parametrize("layout", ["submit", "whole directory", "flat"])
def test_a_helper_beside_the_notebooks_is_graded(
    toy_registry, toy_config, submit_result, tmp_path, layout
):
    directory, files, _ = submit_result
    if layout == "whole directory":
        files = {f"hw/{name}": text for name, text in read_directory(directory).items()}
        del files["hw/submission.zip"]
    elif layout == "flat":
        files = {name.rpartition("/")[2]: files[name] for name in files if "tallies" not in name}
        notebook = files["neighbours.ipynb"].replace(b"from tallies", b"from activations")
        files["neighbours.ipynb"] = notebook
    scores = grade_submission(toy_registry, files, tmp_path).scores
    assert {
        (scores[n].credit, scores[n].review_reason)
        for n in toy_registry.list_assigned_exercises(toy_config)
    } == {(1, "")}


@pytest.mark.slow
def test_an_executed_notebook_imports_its_helper(
    toy_registry, submit_result, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "assignment.toml").write_text('notebooks = ["neighbours"]\ndataset = "digits"')
    files = dict(submit_result[1])
    notebook = json.loads(files["notebooks/neighbours.ipynb"])
    notebook["cells"].append({"cell_type": "code", "source": "from tallies import leak"})
    files["notebooks/neighbours.ipynb"] = json.dumps(notebook)
    executions = grade_submission(toy_registry, files, tmp_path, execute=True).executions
    assert executions == [(True, "neighbours.ipynb runs to the end")]


@pytest.mark.parametrize(
    ("name", "content", "is_reviewed"),
    [
        *((name, "Because.", True) for name in ("answers.md", "a/Q1.TXT", "hw.tex", "hw.pdf")),
        ("README.md", "## 1a\nBecause.", True),
        *((name, "1a", False) for name in ("LICENSE.txt", "constraints.txt", "html/svm.html")),
        ("datasets/cifar-10-batches-bin/batches.meta.txt", "cat", False),
    ],
)
def test_a_blank_answer_is_reviewed_only_beside_a_document(
    toy_registry, toy_released_handout, tmp_path, name, content, is_reviewed
):
    score = grade_submission(
        toy_registry, read_directory(toy_released_handout) | {name: content}, tmp_path
    ).scores["q1a"]
    assert (bool(score.review_reason), score.credit) == (is_reviewed, None if is_reviewed else 0)
