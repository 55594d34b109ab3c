"""Statuses, remarks and deprecations of a check result."""

import pytest

from cs231n.checks.feedback import format_progress_table, format_result
from tests.helpers.checks import (
    EXERCISES,
    REFERENCE_SOURCE,
    STUB,
    evaluate_solution,
    evaluate_source,
    evaluate_without_dependencies,
    replace_solutions,
)
from tests.helpers.correct_solutions import CORRECT_SOLUTIONS
from tests.helpers.source_snippets import L2_PENALTY_BODY


@pytest.mark.parametrize(
    "name, expected_status", [("data_loss", "not_started"), ("softmax_loss_vectorized", "blocked")]
)
def test_stub_is_not_started_and_blocks_its_callers(runner, name, expected_status):
    assert (
        evaluate_source(runner, replace_solutions(data_loss=STUB), name).status == expected_status
    )


@pytest.mark.parametrize("name", EXERCISES)
def test_result_of_the_wrong_type_scores_zero_without_review(runner, name):
    result = evaluate_solution(runner, name, "return 'text'")
    assert (result.credit, result.validator_errors) == (0, {})


def test_global_random_generator_passes_with_a_remark(runner):
    source = replace_solutions(train=CORRECT_SOLUTIONS["global random"][1])
    result = evaluate_without_dependencies(runner, source, "train")
    assert result.credit == 1 and "`seed` is ignored" in format_result(result)


def test_reference_solution_has_no_remark(runner):
    assert "Note" not in format_result(
        evaluate_without_dependencies(runner, REFERENCE_SOURCE, "train")
    )


@pytest.mark.parametrize("stacklevel", [1, 2])
def test_deprecation_is_reported_at_the_student_line(runner, stacklevel):
    library = f"import warnings\ndef old(): warnings.warn('Use new.', FutureWarning, {stacklevel})"
    body = f"library = {{}}; exec({library!r}, library)\nlibrary['old']()\n{L2_PENALTY_BODY}"
    result = evaluate_solution(runner, "l2_penalty", body)
    (deprecation,) = result.deprecations
    assert result.status == "passed" and deprecation.location.endswith("library['old']()")
    for text in (format_result(result), format_progress_table([result])):
        assert deprecation.location in text and "Use new." in text
