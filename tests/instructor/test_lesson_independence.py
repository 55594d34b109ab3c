"""The engine works on any lesson, and depends on none."""

import ast
import re

import pytest

from cs231n._support.paths import PACKAGE_DIRECTORY
from cs231n.instructor.reports.publish import publish_reports
from tests.helpers.handouts import (
    get_check_statuses,
    replace_in_file,
    run_course_subprocess,
    run_cs231n,
)
from tests.helpers.submissions import read_grades, replace_in_submission, write_submissions
from tests.helpers.toy_submissions import build_toy_tuning_file

# Names from the real course and from the toy course that have no other meaning.
LESSON_NAME_PATTERN = re.compile(
    r"svm|softmax|mnist_digits|hinge|l2_penalty|data_loss|cross_entropy|one_hot|train_step"
    r"|linear_?classifier|learning_rate|num_iters|\breg\b|\bdW\b|neighbours|voter"
    r"|batch_size(?!=1,)",  # `batch_size=1` is an argument of joblib.Parallel.
    re.IGNORECASE,
)
# These are also common words, so they are only forbidden as whole string literals.
LESSON_STRING_LITERALS = {"train", "predict", "forward", "objective", "W", "X", "y", "B", "k"}


def test_toy_course_is_released_checked_submitted_and_graded(
    toy_registry, toy_solved_handout, run_toy_grade, tmp_path
):
    handout, output_directory = toy_solved_handout, tmp_path / "out"
    all_passed = dict.fromkeys(toy_registry.exercises, "passed")
    assert get_check_statuses(handout) == all_passed
    replace_in_file(handout / "cs231n/classifiers/distances.py", "- 2 *", "+ 2 *")
    assert get_check_statuses(handout) == all_passed | {
        "squared_distances": "failed",
        **dict.fromkeys(["votes", "predict", "nearest_gap"], "blocked"),
    }
    assert "cross term is added" in run_cs231n("check", "predict", cwd=handout).stdout
    assert "Expand the square" in run_cs231n("hint", "squared_distances", cwd=handout).stdout

    (handout / "tuning.json").write_text(build_toy_tuning_file(k=1)["tuning.json"])
    assert "squared_distances: failed" in run_cs231n("submit", cwd=handout).stdout
    source = write_submissions(tmp_path / "in", {"ada": (handout / "submission.zip").read_bytes()})
    row = run_toy_grade(source, output_directory)["ada"]
    assert (row["total"], row["squared_distances"], row["leaky_ReLU"]) == ("37", "0", "2")

    with (output_directory / "marks.csv").open("a") as file:
        file.writelines(f"ada,{item},1,\n" for item in [*toy_registry.questions, "LEAKY_relu"])
    publish_reports(toy_registry, output_directory)
    row = read_grades(output_directory)["ada"]
    assert (row["status"], row["total"], row["leaky_ReLU"]) == ("graded", "40", "1")


@pytest.mark.parametrize("is_assigned", [False, True])
@pytest.mark.slow
def test_editing_one_lesson_regrades_no_other(toy_copy, toy_submission, is_assigned):
    log_path, files = toy_copy / "calls.txt", toy_submission
    for module, function in [("affine.py", "affine_forward"), ("gaps.py", "gap_by_loop")]:
        log_call = f"print({function!r}, file=open({str(log_path)!r}, 'a'), flush=True)"
        files = replace_in_submission(files, module, "    return", f"    {log_call}; return")
    write_submissions(toy_copy / "in", {"ada": files})
    if not is_assigned:
        replace_in_file(toy_copy / "assignment.toml", ', "outliers"', "")

    def grade_and_log_calls():
        log_path.write_text("")
        result = run_course_subprocess(toy_copy, "grade", "in", "--out", "out", "--unconfined")
        assert result.returncode == 0, result.stderr
        return set(log_path.read_text().split()), result.stdout, read_grades(toy_copy / "out")

    called_functions, _, grades_before = grade_and_log_calls()
    assert "affine_forward" in called_functions
    replace_in_file(toy_copy / "cs231n/lessons/outliers/lesson.py", "size=(4, 2)", "size=(5, 2)")
    replace_in_file(toy_copy / "cs231n/classifiers/gaps.py", "B - row", "row - B")
    replace_in_file(toy_copy / "notebooks/outliers.ipynb", "Some pictures", "A few pictures")
    called_functions, stdout, grades_after = grade_and_log_calls()
    assert called_functions == ({"gap_by_loop"} if is_assigned else set())
    assert f"({is_assigned:d} new or changed)" in stdout and grades_after == grades_before


def test_no_engine_file_names_a_lesson_exercise_argument_or_hyperparameter():
    paths = [
        path
        for pattern in ("cli.py", "checks/**/*.*", "instructor/**/*.*")
        for path in PACKAGE_DIRECTORY.glob(pattern)
        if "__pycache__" not in path.parts
    ]
    matches = {}
    for path in paths:
        text = path.read_text("utf-8")
        nodes = ast.walk(ast.parse(text)) if path.suffix == ".py" else []
        literals = {node.value for node in nodes if isinstance(node, ast.Constant)}
        if names := {*LESSON_NAME_PATTERN.findall(text), *(literals & LESSON_STRING_LITERALS)}:
            matches[path] = names
    assert len(paths) > 50 and matches == {}
