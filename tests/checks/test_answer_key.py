"""The answer keys accept correct solutions, and diagnose every known mistake."""

import pytest

from cs231n.checks.feedback import format_result
from cs231n.instructor.authoring.answer_keys import generate_answer_key
from cs231n.instructor.authoring.mutations import apply_mistake
from tests.helpers.checks import (
    EXERCISES,
    IS_EXHAUSTIVE,
    PUBLIC_KEY,
    REFERENCE_SOURCE,
    REGISTRY,
    evaluate_source,
    evaluate_without_dependencies,
    generate_private_key,
    replace_in_module,
    replace_solutions,
)
from tests.helpers.correct_solutions import CORRECT_SOLUTIONS


@pytest.fixture(scope="module", params=["public", pytest.param("private", marks=pytest.mark.slow)])
def answer_key(request):
    return PUBLIC_KEY if request.param == "public" else generate_private_key()


@pytest.mark.parametrize("name", EXERCISES)
def test_reference_solution_passes(runner, answer_key, name):
    assert evaluate_source(runner, REFERENCE_SOURCE, name, answer_key).status == "passed"


@pytest.mark.parametrize("style", CORRECT_SOLUTIONS)
def test_correct_solution_passes(runner, answer_key, style):
    name, body = CORRECT_SOLUTIONS[style]
    result = evaluate_source(runner, replace_solutions(**{name: body}), name, answer_key)
    assert (result.status, result.credit) == ("passed", 1), format_result(result)


def test_every_exercise_has_hints_and_known_mistakes():
    assert [name for name, e in EXERCISES.items() if not (e.hints and e.mistakes)] == []


@pytest.mark.parametrize("name", EXERCISES)
def test_every_known_mistake_fails_with_its_cause(runner, answer_key, name):
    for mistake in EXERCISES[name].mistakes:
        mutant = apply_mistake(REFERENCE_SOURCE, answer_key[name], mistake)
        assert mutant != REFERENCE_SOURCE, f"the solution does not contain the text of {mistake}"
        result = evaluate_source(runner, mutant, name, answer_key)
        assert (result.status, result.causes) == ("failed", {mistake.cause}), mistake
        assert result.credit < 1 and mistake.cause[:20] in format_result(result)


@pytest.mark.parametrize("seed", range(2, 12 if IS_EXHAUSTIVE else 4))
def test_private_key_rejects_what_the_public_key_rejects(runner, seed):
    source = replace_in_module("linear_svm", "loss / len(X)", "loss / max(X.shape)")
    answer_key = generate_answer_key(REGISTRY, ["svm_loss_naive"], seed)
    assert evaluate_without_dependencies(runner, source, "svm_loss_naive").status == "failed"
    assert evaluate_without_dependencies(runner, source, "svm_loss_naive", answer_key).credit < 1
