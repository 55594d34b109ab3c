"""The Gradescope autograder: its zip, its scripts, and the results that students see."""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from copy import deepcopy, replace
from pathlib import Path

import pytest

from cs231n._support.storage import write_files
from cs231n.instructor.autograder.records import Record, Score
from cs231n.instructor.autograder.tuning import TuningScorer
from cs231n.instructor.lms.gradescope import build_results
from tests.helpers.submissions import replace_in_submission

VERSIONS_SCRIPT = "import sys, numpy; print(sys.version_info[:2], numpy.__version__)"


def remove_hidden_tests(results):
    """Return the part of `results` that a student sees before the grades are published."""
    visible_tests = [test for test in results["tests"] if test["visibility"] == "visible"]
    return results | {"tests": visible_tests}


@pytest.fixture(scope="module")
def zip_path(run_toy_command, tmp_path_factory):
    path = tmp_path_factory.mktemp("gradescope") / "autograder.zip"
    assert run_toy_command("gradescope", path, "--dataset", "digits") == 0
    return path


@pytest.fixture(scope="module")
def autograder_root(zip_path, toy_submission):
    """Gradescope's /autograder, after a run on a submission that reads the reference solution."""
    if os.geteuid() != 0:
        pytest.skip("Gradescope runs its scripts as root")
    # The unprivileged user cannot enter pytest's temporary directories.
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        root.chmod(0o755)
        with zipfile.ZipFile(zip_path) as archive:
            archive.extractall(root / "source")
        read_solution = f"open({str(root / 'source/cs231n/classifiers/gaps.py')!r})"
        files = replace_in_submission(
            toy_submission, "voting.py", "return np.argmax", f"{read_solution}; return np.argmax"
        )
        files = replace_in_submission(
            files, "gaps.py", "import numpy", "import scipy.special, numpy"
        )
        write_files({name: text.encode() for name, text in files.items()}, root / "submission")
        environment = os.environ | {
            "AUTOGRADER": directory,
            "PYTHONPATH": "",
            # With this interpreter on the PATH, setup.sh does not download Python.
            "PATH": f"{os.defpath}:/usr/sbin:/sbin:{Path(sys.executable).resolve().parent}",
        }
        for script in ("setup.sh", "run_autograder"):
            subprocess.run(["bash", root / "source" / script], env=environment, check=True)
        yield root


@pytest.fixture
def results(autograder_root):
    return json.loads((autograder_root / "results" / "results.json").read_text())


@pytest.mark.install
class TestInstalledAutograder:
    def test_entry_script_is_executable(self, zip_path):
        with zipfile.ZipFile(zip_path) as archive:
            assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111

    def test_zip_has_only_the_lessons_of_its_course(self, zip_path):
        with zipfile.ZipFile(zip_path) as archive:
            paths = [Path(name) for name in archive.namelist() if name.endswith("/lesson.py")]
        assert {path.parent.name for path in paths} == {"neighbours", "outliers"}

    def test_python_and_numpy_versions_match_the_master(self, autograder_root):
        actual, expected = (
            subprocess.check_output([python, "-c", VERSIONS_SCRIPT])
            for python in (autograder_root / "venv/bin/python", sys.executable)
        )
        assert actual == expected

    def test_student_code_cannot_read_the_solutions(self, results):
        (failed,) = [test for test in results["tests"] if test["status"] == "failed"]
        assert failed["name"] == "predict" and "PermissionError" in failed["output"]

    def test_other_items_get_full_points(self, results):
        assert sum(test["score"] for test in results["tests"]) == 40

    def test_tuning_accuracy_is_hidden(self, results):
        assert "accuracy" in str(results) and "accuracy" not in str(remove_hidden_tests(results))


@pytest.mark.parametrize(
    ("is_recorded", "review_reason", "expected_text"),
    [
        (True, "", "received"),
        (True, "two versions", "two versions"),
        (False, "", "No hyperparameters"),
    ],
)
def test_visible_results_do_not_depend_on_the_tuning_accuracy(
    toy_registry, toy_config, is_recorded, review_reason, expected_text
):
    config = replace(toy_config, points={"votes": 4, "neighbours_tuning": 5})
    record = Record(
        scores={
            "votes": Score(0.5, "Half right."),
            "neighbours_tuning": Score(review_reason=review_reason),
        },
        hyperparameters={"neighbours": {"dataset": "digits", "k": 3}} if is_recorded else {},
    )

    def build_results_for_accuracy(accuracy):
        scorer, scored_record = TuningScorer(toy_registry, "neighbours", "digits"), deepcopy(record)
        scorer.threshold, scorer.accuracies = 0.9, {"3": accuracy}
        scorer.score_record(scored_record)
        return build_results(config, record, scored_record.scores)

    best, *others = map(build_results_for_accuracy, [0.95, 0.88, 0.1, None])
    assert all(remove_hidden_tests(other) == remove_hidden_tests(best) for other in others)
    assert [test["score"] for test in best["tests"]] == [2, 5 * is_recorded]
    assert [test["name"] for test in remove_hidden_tests(best)["tests"]] == ["votes"]
    assert expected_text in best["output"]
