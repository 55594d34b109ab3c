"""Students' modules from the released commits cc58ed7 (format 1) and 1c2e40e (format 2)."""

import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import PurePosixPath

import pytest

from cs231n.checks.evaluation import evaluate_exercises
from cs231n.checks.runner import Runner
from cs231n.instructor.authoring.assignment_file import load_assignment_config
from cs231n.instructor.release.builder import release_handout
from cs231n.training.released_names import get_released_names, remove_released_copies
from tests.helpers.checks import PUBLIC_KEY, REFERENCE_SOURCE
from tests.helpers.handouts import get_check_statuses, replace_in_file, run_cs231n
from tests.helpers.released_files import extract_released_files

CORRECT_SUBMISSIONS = {1: "doejane_31_500_submission.zip", 2: "ada_31_500_submission.zip"}
SUPPORT_FILES = {"arrays.py", "guards.py", "monitor.py", "weights.py", "shortlist.py"}
TRAINING_SCRIPT = """
import numpy as np
from cs231n.classifiers import DivergenceError, KNearestNeighbor, Softmax
from cs231n.classifiers.neural_net import NeuralNet, initial_layers

X, y = np.eye(4), np.arange(4)
knn, softmax, net = KNearestNeighbor(), Softmax(), NeuralNet(initial_layers([4, 8, 4]))
knn.train(X, y)
softmax.train(X, y, 1.0, seed=0)
net.train(X, y, 0.1)
for model in (softmax, net):
    model.save("model.npz")
    print(type(model).load("model.npz").predict(X))
print(knn.predict(X))
try:
    softmax.train(X, y, 1e3, 1e3)
except DivergenceError:
    print("diverged")
"""


@pytest.fixture(scope="module")
def released_directories(tmp_path_factory):
    return {
        version: extract_released_files(version, tmp_path_factory.mktemp("released"))
        for version in CORRECT_SUBMISSIONS
    }


@pytest.fixture(scope="module")
def released_modules(released_directories):
    """For each format version, the files of classifiers/ in a solved handout, by file name."""
    return {
        version: read_classifier_files(directory / "handout.zip")
        | read_classifier_files(directory / "in" / CORRECT_SUBMISSIONS[version])
        for version, directory in released_directories.items()
    }


@pytest.fixture(scope="module")
def current_handout_zip(registry, released_directories, tmp_path_factory):
    """A current release of all six lessons, which the format 2 handout also has."""
    config = load_assignment_config(registry, released_directories[2] / "assignment.toml")
    directory = tmp_path_factory.mktemp("current") / "handout"
    return release_handout(registry, directory, config, "digits", goals={})


def read_classifier_files(zip_path):
    with zipfile.ZipFile(zip_path) as archive:
        paths = [PurePosixPath(name) for name in archive.namelist()]
        return {
            path.name: archive.read(str(path))
            for path in paths
            if path.parent.name == "classifiers" and path.stem != "__init__"
        }


def assert_models_train(directory):
    result = subprocess.run(
        [sys.executable, "-c", TRAINING_SCRIPT],
        cwd=directory,
        capture_output=True,
        text=True,
    )
    assert result.stdout == "[0 1 2 3]\n" * 3 + "diverged\n", result.stderr


@pytest.mark.parametrize("version", CORRECT_SUBMISSIONS)
@pytest.mark.parametrize("excluded_files", [set(), SUPPORT_FILES], ids=["copies", "no copies"])
def test_released_solutions_pass_in_the_worker(released_modules, version, excluded_files):
    modules = {
        name.removesuffix(".py"): content.decode()
        for name, content in released_modules[version].items()
        if name not in excluded_files
    }
    names = [name for name, check in PUBLIC_KEY.items() if check.module in modules]
    with Runner(replace(REFERENCE_SOURCE, modules=REFERENCE_SOURCE.modules | modules)) as runner:
        results = evaluate_exercises(names, runner, PUBLIC_KEY)
    assert {result.status for result in results.values()} == {"passed"}


@pytest.mark.parametrize("version", CORRECT_SUBMISSIONS)
@pytest.mark.parametrize("excluded_files", [set(), SUPPORT_FILES], ids=["copies", "no copies"])
def test_released_solutions_train_with_the_current_package(
    master_copy, released_modules, version, excluded_files
):
    for name in released_modules[version].keys() - excluded_files:
        (master_copy / "cs231n/classifiers" / name).write_bytes(released_modules[version][name])
    assert_models_train(master_copy)


@pytest.mark.parametrize("version", CORRECT_SUBMISSIONS)
@pytest.mark.parametrize("line_ending", [b"\n", b"\r\n"])
def test_unedited_copies_are_removed(released_modules, version, line_ending):
    files = {
        name: text.replace(b"\n", line_ending) for name, text in released_modules[version].items()
    }
    assert remove_released_copies(files).keys() == files.keys() - SUPPORT_FILES


def test_all_copies_are_kept_if_one_is_edited(released_modules):
    files = released_modules[2] | {"guards.py": released_modules[2]["guards.py"] + b"HALF = 0.5\n"}
    assert remove_released_copies(files) == files


def test_a_module_that_was_never_released_has_no_released_names():
    assert get_released_names("tools") == set()


@pytest.mark.slow
@pytest.mark.parametrize("version", CORRECT_SUBMISSIONS)
def test_loose_released_module_is_graded(registry, released_modules, run_grade, tmp_path, version):
    file_name = "linear_classifier.py"
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / f"ada_31_500_{file_name}").write_bytes(released_modules[version][file_name])
    (row,) = run_grade(tmp_path / "in", tmp_path / "graded", "--dataset", "digits").values()
    for name, exercise in registry.exercises.items():
        if f"{exercise.module}.py" == file_name:
            assert float(row[name]) == exercise.points


@pytest.mark.slow
@pytest.mark.parametrize(
    "edits",
    [
        {},
        {
            "linear_svm.py": ("import checked", "import checked  # My comment."),
            "linear_classifier.py": ("import monitored, watch", "import watch, monitored"),
            "k_nearest_neighbor.py": ("import one_core", "import one_core  # My comment."),
            "neural_net.py": ("import read_model, write_model", "import write_model, read_model"),
        },
        {"linear_classifier.py": ("watch(history, verbose)", "watch(history, verbose=verbose)")},
        {"monitor.py": ("every 100 steps", "every hundred steps")},
    ],
    ids=["no conflict", "old imports kept", "old call kept", "old support module kept"],
)
def test_solved_handout_passes_after_update(
    released_directories, current_handout_zip, tmp_path, edits
):
    directory, handout = released_directories[2], tmp_path / "handout"
    with zipfile.ZipFile(directory / "handout.zip") as archive:
        archive.extractall(tmp_path)
    with zipfile.ZipFile(directory / "in" / CORRECT_SUBMISSIONS[2]) as archive:
        archive.extractall(handout, [name for name in archive.namelist() if "/" in name])
    for file_name, (old, new) in edits.items():
        replace_in_file(handout / "cs231n/classifiers" / file_name, old, new)

    result = run_cs231n("update", current_handout_zip, cwd=handout)

    assert result.returncode == 0, result.stderr
    for file_name, (_, new) in edits.items():
        assert new in (handout / "cs231n/classifiers" / file_name).read_text("utf-8")
    assert set(get_check_statuses(handout).values()) == {"passed"}
    assert_models_train(handout)
