"""The worker imports modules from source text, and isolates their errors."""

from dataclasses import replace

import pytest

from cs231n.checks.evaluation import evaluate_exercises
from cs231n.checks.feedback import format_result
from cs231n.checks.outcomes import SubmissionSource
from cs231n.checks.runner import Runner
from tests.helpers.checks import (
    PUBLIC_KEY,
    REFERENCE_SOURCE,
    evaluate_solution,
    evaluate_source,
    replace_solutions,
)
from tests.helpers.source_snippets import L2_PENALTY_BODY

HELPER_USES = [
    "from .guards import HALF; return HALF * np.vdot(W, W), W",
    "from . import guards; return guards.HALF * np.vdot(W, W), W",
    "from .extras import HALF; return HALF * np.vdot(W, W), W",
]


def test_top_level_syntax_error_affects_only_its_module(runner):
    runner.load_source(
        SubmissionSource(
            REFERENCE_SOURCE.modules | {"softmax": "x = 1\ny = = 2"}, REFERENCE_SOURCE.cells
        )
    )
    results = evaluate_exercises(list(PUBLIC_KEY), runner, PUBLIC_KEY)
    failed = {name for name, result in results.items() if result.status != "passed"}
    assert failed == {name for name, exercise in PUBLIC_KEY.items() if exercise.module == "softmax"}
    assert "softmax.py, line 2" in format_result(results["log_softmax"])


@pytest.mark.parametrize("body", HELPER_USES)
def test_missing_helper_is_a_load_error(runner, body):
    assert evaluate_solution(runner, "l2_penalty", body).load_error.is_load_error


@pytest.mark.parametrize("body", HELPER_USES)
def test_submitted_helper_is_imported(runner, body):
    source = replace_solutions(l2_penalty=body)
    source = replace(
        source, modules=source.modules | {"guards": "HALF = 0.5", "extras": "HALF = 0.5"}
    )
    assert evaluate_source(runner, source, "l2_penalty").status == "passed"


def test_removed_support_module_can_be_imported(runner):
    body = f"from .guards import require_finite\nrequire_finite('W', W)\n{L2_PENALTY_BODY}"
    assert evaluate_solution(runner, "l2_penalty", body).status == "passed"


def test_lines_of_support_code_are_not_counted():
    module = (
        "from cs231n.training.validation import validate_hyperparameters\n"
        "def run_validation():\n    validate_hyperparameters(reg=1.0)"
    )
    with Runner(SubmissionSource({"example": module}, {})) as runner:
        outcome = runner.run_case("example.py", "run_validation", {})
    assert (outcome.error, outcome.line_count) == (None, 1)
    assert outcome.called_functions == ("run_validation",)
