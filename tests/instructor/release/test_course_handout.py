"""Releasing the real course."""

import pytest

from cs231n.cli import main
from tests.helpers.handouts import SOLUTION_PATTERN, get_check_statuses, read_all_text, run_cs231n


def test_handout_contains_no_solution(registry, released_handout):
    sources = [path.read_text("utf-8") for path in registry.classifier_paths.values()]
    sources += [cell.source for cells in registry.notebook_cells.values() for cell in cells]
    solutions = [region for source in sources for region in SOLUTION_PATTERN.findall(source)]
    solutions += [question.model_answer for question in registry.questions.values()]
    lines = {line.strip() for solution in solutions for line in solution.splitlines()}
    distinctive_lines = {line for line in lines if len(line) > 24 and not line.startswith("for ")}
    text = read_all_text(released_handout)
    assert len(distinctive_lines) > 60
    assert [line for line in distinctive_lines if line in text] == []
    assert "SOLUTION" not in text and '"output_type":' not in text
    assert not (released_handout / "cs231n" / "instructor").exists()


@pytest.mark.parametrize("subdirectory", [".", "notebooks"])
def test_blank_handout_scores_zero_with_the_master_installed(
    registry, assignment_config, blank_handout, subdirectory
):
    statuses = get_check_statuses(blank_handout / subdirectory, PYTHONPATH=str(registry.root))
    exercises = registry.list_assigned_exercises(assignment_config)
    assert statuses == dict.fromkeys(exercises, "not_started")


def test_check_exits_with_1_in_a_blank_handout(blank_handout):
    assert run_cs231n("check", cwd=blank_handout).returncode == 1


@pytest.mark.slow
def test_all_lessons_release_without_warnings(registry, tmp_path, capsys, monkeypatch):
    # Tuning goals take a grid search for each lesson, and have tests of their own.
    monkeypatch.setattr("cs231n.instructor.release.builder.compute_tuning_goals", lambda *_: {})
    config_path = tmp_path / "assignment.toml"
    config_path.write_text(f'dataset = "digits"\nnotebooks = {list(registry.lessons)}\n')
    assert main(["release", str(tmp_path / "handout"), "--config", str(config_path)]) == 0
    stdout, stderr = capsys.readouterr()
    assert stdout.endswith("The master passes every exercise, and the handout passes none.\n")
    assert stderr == ""
    assert len(list(tmp_path.glob("handout/notebooks/*.ipynb"))) == len(registry.lessons)
