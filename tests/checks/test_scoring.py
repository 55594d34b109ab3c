"""An additional mistake never increases the credit, and each mistake is penalized once."""

import random
from itertools import combinations

import pytest

from cs231n.checks.feedback import (
    ESSENTIAL_STEP_MESSAGE,
    format_result,
)
from cs231n.checks.scoring import ESSENTIAL_FAILURE_CREDIT
from cs231n.instructor.authoring.mutations import apply_mistake
from tests.helpers.checks import (
    EXERCISES,
    IS_EXHAUSTIVE,
    PUBLIC_KEY,
    REFERENCE_SOURCE,
    evaluate_source,
    evaluate_without_dependencies,
    replace_in_module,
    replace_solutions,
)
from tests.helpers.correct_solutions import CORRECT_SOLUTIONS


def get_credit(runner, source, name="svm_loss_naive"):
    return evaluate_without_dependencies(runner, source, name).credit


@pytest.mark.parametrize("name", EXERCISES)
@pytest.mark.slow
def test_second_mistake_never_increases_the_credit(runner, name):
    edits = [mistake for mistake in EXERCISES[name].mistakes if mistake.edits]
    pairs = list(combinations(range(len(edits)), 2))
    single_results = {}
    for pair in pairs if IS_EXHAUSTIVE else random.Random(0).sample(pairs, min(6, len(pairs))):
        first, second = (apply_mistake(REFERENCE_SOURCE, PUBLIC_KEY[name], edits[n]) for n in pair)
        both = apply_mistake(first, PUBLIC_KEY[name], edits[pair[1]])
        if both in (first, second) or both != apply_mistake(
            second, PUBLIC_KEY[name], edits[pair[0]]
        ):
            continue  # The two mistakes edit the same text.
        for n, source in zip(pair, (first, second), strict=True):
            single_results[n] = single_results.get(n) or evaluate_without_dependencies(
                runner, source, name
            )
        result = evaluate_without_dependencies(runner, both, name)
        is_cancelled = any(
            single_results[n].steps.get(title) and finding is None and step.share
            for n in pair
            for step in PUBLIC_KEY[name].steps
            for title, finding in result.steps.items()
            if title == step.title
        )
        if not is_cancelled:  # Two mistakes that cancel each other give a correct result.
            assert result.credit <= min(single_results[n].credit for n in pair), [
                edits[n] for n in pair
            ]


@pytest.mark.parametrize(
    "name, body",
    [
        ("svm_loss_vectorized", "return svm_loss_naive(W, X, y, reg)"),
        ("softmax_loss_naive", "return softmax_loss_vectorized(W, X, y, reg)"),
        ("svm_loss_naive", "for _ in X: result = svm_loss_vectorized(W, X, y, reg)\nreturn result"),
        ("svm_loss_naive", CORRECT_SOLUTIONS["monolithic svm"][1]),
        (
            "train",
            "b = rng.choice(len(X), batch_size)\nhistory += self.loss(X[b], y[b], reg)[:1]",
        ),
        ("log_softmax", "from scipy.special import log_softmax as f\nreturn f(scores, 1)"),
        ("softmax", "import scipy.special\nreturn scipy.special.softmax(scores, -1)"),
    ],
)
def test_failed_essential_step_limits_the_credit_and_is_explained(runner, name, body):
    result = evaluate_source(runner, replace_solutions(**{name: body}), name)
    assert (
        0 < result.credit <= ESSENTIAL_FAILURE_CREDIT
        and ESSENTIAL_STEP_MESSAGE in format_result(result)
    )


def test_wrong_factor_in_loss_and_gradient_is_penalized_once(runner):
    both_wrong = replace_in_module(
        "objective", "0.5 * float(np.vdot(W, W)), W", "np.vdot(W, W), 2 * W"
    )
    gradient_wrong = replace_in_module("objective", "), W", "), 2 * W")
    no_penalty = replace_in_module("linear_svm", "reg * ", "0 * ")
    assert (
        get_credit(runner, both_wrong)
        == get_credit(runner, gradient_wrong)
        > get_credit(runner, no_penalty)
    )


@pytest.mark.parametrize("old, new", [("margins[rows, y] = 0", "pass"), (" + 1)", ")")])
def test_gradient_that_matches_a_wrong_loss_is_not_penalized(runner, old, new):
    assert get_credit(runner, replace_in_module("linear_svm", old, new), "hinge_from_scores") == 0.5


def test_constant_gradient_of_a_sum_earns_nothing(runner):
    source = replace_solutions(l2_penalty="return W.sum(), np.ones_like(W)")
    assert get_credit(runner, source, "l2_penalty") == 0
