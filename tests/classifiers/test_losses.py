import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import log_softmax, logsumexp
from sklearn.metrics import hinge_loss, log_loss

from cs231n.classifiers import softmax
from cs231n.classifiers.linear_svm import hinge_from_scores, svm_loss_naive, svm_loss_vectorized
from cs231n.classifiers.objective import data_loss, l2_penalty
from cs231n.classifiers.softmax import softmax_loss_naive, softmax_loss_vectorized

SVM_LOSSES = [svm_loss_naive, svm_loss_vectorized]
SOFTMAX_LOSSES = [softmax_loss_naive, softmax_loss_vectorized]


@st.composite
def generate_problem(draw):
    N, D, C = draw(st.integers(1, 12)), draw(st.integers(1, 6)), draw(st.integers(2, 6))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    W, X = rng.normal(size=(D, C)), rng.normal(size=(N, D))
    return W, X, rng.integers(C, size=N), draw(st.floats(0, 10))


@pytest.mark.parametrize("naive, vectorized", [SVM_LOSSES, SOFTMAX_LOSSES])
@given(generate_problem())
def test_naive_and_vectorized_agree(naive, vectorized, problem):
    for naive_result, vectorized_result in zip(naive(*problem), vectorized(*problem), strict=True):
        np.testing.assert_allclose(naive_result, vectorized_result, atol=1e-12)


@pytest.mark.parametrize("loss", SVM_LOSSES)
@given(generate_problem())
def test_svm_loss_matches_the_sum_of_scikit_learn_binary_hinges(loss, problem):
    W, X, y, reg = problem
    scores = X @ W
    score_differences = [
        s[label] - s[j]
        for s, label in zip(scores, y, strict=True)
        for j in range(len(s))
        if j != label
    ]
    # scikit-learn needs both signs, so each difference is also passed negated.
    mean_pair_loss = hinge_loss(
        np.repeat([1, -1], len(score_differences)),
        np.r_[score_differences, np.negative(score_differences)],
    )
    penalty = 0.5 * reg * np.linalg.norm(W) ** 2
    assert loss(*problem)[0] == pytest.approx(mean_pair_loss * (W.shape[1] - 1) + penalty)


@pytest.mark.parametrize("loss", SOFTMAX_LOSSES)
@given(generate_problem())
def test_softmax_loss_matches_scikit_learn(loss, problem):
    W, X, y, _ = problem
    probs = np.exp(log_softmax(X @ W, axis=1))
    assert loss(W, X, y, 0)[0] == pytest.approx(log_loss(y, probs, labels=range(W.shape[1])))


@pytest.mark.parametrize("loss", SVM_LOSSES + SOFTMAX_LOSSES)
@given(generate_problem())
def test_gradient_matches_finite_differences(loss, problem):
    W, *other_arguments = problem
    numerical_gradient = approx_fprime(
        W.ravel(), lambda w: loss(w.reshape(W.shape), *other_arguments)[0]
    )
    np.testing.assert_allclose(loss(*problem)[1].ravel(), numerical_gradient, atol=1e-4)


@pytest.mark.parametrize("loss", SOFTMAX_LOSSES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.filterwarnings("error")
def test_softmax_loss_is_stable_for_large_scores(loss, dtype):
    scores = np.array([[800, 0], [-5000, -5800]], dtype)
    value, dW = loss(scores, np.eye(2, dtype=dtype), np.array([1, 1]), 0)
    assert value == np.mean(logsumexp(scores, axis=1) - scores[:, 1]) == 800
    assert dW.tolist() == [[0.5, -0.5], [0.5, -0.5]]


@pytest.mark.parametrize("loss", SVM_LOSSES + SOFTMAX_LOSSES)
def test_read_only_float32_inputs_give_a_float32_gradient(loss):
    W, X, y = np.ones((3, 2), np.float32), np.ones((4, 3), np.float32), np.array([0, 1, 1, 1])
    for array in (W, X, y):
        array.flags.writeable = False
    assert loss(W, X, y, np.float64(0.1))[1].dtype == np.float32


@given(generate_problem())
def test_no_result_shares_memory_with_an_input(problem):
    W, X, y, _ = problem
    scores = X @ W
    results = [
        *l2_penalty(W),
        *data_loss(hinge_from_scores, W, X, y),
        *hinge_from_scores(scores, y),
        *softmax.cross_entropy_from_scores(scores, y),
        softmax.log_softmax(scores),
        *(loss(*problem)[1] for loss in SVM_LOSSES + SOFTMAX_LOSSES),
    ]
    assert not any(
        np.shares_memory(result, argument) for result in results for argument in (W, X, y, scores)
    )


def test_classifiers_import_only_numpy():
    code = "import sys, cs231n.classifiers; print(*sys.modules)"
    module_names = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "sklearn", "matplotlib", "IPython", "tqdm"} & set(module_names)
