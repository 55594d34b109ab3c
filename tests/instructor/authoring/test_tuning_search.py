"""The goal and the threshold of a tuning task come from a search of its grid."""

import subprocess
import sys
from copy import replace

import pytest

from cs231n._support.errors import CourseError
from cs231n.choices import report_goal
from cs231n.instructor.authoring.tuning_search import find_tuning_goal
from tests.helpers.fake_tuning import create_fake_scorer


def test_goal_and_threshold_are_one_and_two_standard_errors_below_the_best(toy_registry):
    scorer = create_fake_scorer(toy_registry)
    assert scorer.search_grid() == 0.79  # the best accuracy, minus a standard error of 0.4 / 40
    assert scorer.threshold == 0.78


def test_grid_that_always_diverges_is_reported(toy_registry):
    with pytest.raises(CourseError, match=r"neighbours.* diverges at every point of the grid"):
        create_fake_scorer(toy_registry, {}).search_grid()


@pytest.mark.parametrize(
    "fields, expected",
    [
        ({"evaluate": lambda *_: 0.5}, "must return a list"),
        ({"evaluate": lambda *_: [50]}, "0 to 1"),
        ({"grid": lambda _: {"k": [1, 301]}}, "each k in the grid must be"),
    ],
)
def test_invalid_task_is_reported_with_its_lesson_file(toy_registry, fields, expected):
    scorer = create_fake_scorer(toy_registry)
    scorer.task = replace(scorer.task, **fields)
    with pytest.raises(CourseError, match=rf"lessons/neighbours/lesson\.py, .*{expected}"):
        scorer.search_grid()


def test_report_goal_in_the_master_uses_the_computed_goal(toy_registry, capsys, monkeypatch):
    monkeypatch.setattr("cs231n.choices.COURSE_ROOT", toy_registry.root)
    goal = find_tuning_goal(toy_registry, "neighbours", "digits")
    for accuracy, expected in [
        (goal, "as practice"),
        (goal - 0.001, "Not reached"),
        (None, "diverged"),
    ]:
        report_goal("neighbours", "digits", accuracy)
        assert expected in capsys.readouterr().out


def test_release_without_the_dataset_reports_the_missing_goal(
    run_toy_command, tmp_path, capsys, monkeypatch
):
    monkeypatch.setenv("CS231N_DATA", str(tmp_path / "empty"))
    assert run_toy_command("release", str(tmp_path / "out"), "--dataset", "mnist") == 0
    assert "`cs231n fetch mnist`, and release again" in capsys.readouterr().out
    script = "from cs231n.choices import report_goal; report_goal('neighbours', 'mnist', 1)"
    output = subprocess.check_output([sys.executable, "-E", "-c", script], cwd=tmp_path / "out")
    assert b"no goal for mnist" in output
