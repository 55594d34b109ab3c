"""Only a loop that computes the result satisfies an exercise that requires a loop."""

import pytest

from cs231n.checks.scoring import ESSENTIAL_FAILURE_CREDIT
from tests.helpers.checks import evaluate_solution
from tests.helpers.source_snippets import LOSS_WRAPPER_BODY

ROW_LOSS = "data_loss(hinge_from_scores, W, X[[i]], y[[i]])"
MEAN_OF_ROWS = """
loss, dW = (np.mean(part, axis=0) for part in zip(*rows))
return loss + reg * np.vdot(W, W) / 2, dW + reg * W"""


@pytest.mark.parametrize(
    "loop",
    [
        "for _ in X: pass",
        "for i in range(len(X)):\n    unused = X[i] @ W",
        "for i in range(len(X)):\n    print(X[i])",
        "i = 0\nwhile i < len(X):\n    i += 1",
        "[None for _ in X]",
        "unused = [x for x in X]",
        "for _ in X:\n    loss, dW = data_loss(hinge_from_scores, W, X, y)",
    ],
)
def test_noop_loop_does_not_satisfy_a_naive_exercise(runner, loop):
    result = evaluate_solution(runner, "svm_loss_naive", loop + LOSS_WRAPPER_BODY.format("hinge"))
    assert result.credit == ESSENTIAL_FAILURE_CREDIT


@pytest.mark.parametrize(
    "loop",
    [
        f"rows = [{ROW_LOSS} for i in range(len(X))]",
        f"rows = list(map(lambda i: {ROW_LOSS}, range(len(X))))",
        f"rows = []\nfor i in range(len(X)):\n    rows.append({ROW_LOSS})",
        f"rows = []\n[rows.append({ROW_LOSS}) for i in range(len(X))]",
        f"rows, i = [], 0\nwhile i < len(X):\n    rows = rows + [{ROW_LOSS}]\n    i += 1",
        f"rows, i = [0] * len(X), 0\nfor _ in X:\n    rows[i] = {ROW_LOSS}\n    i += 1",
    ],
)
def test_loop_that_computes_the_result_passes(runner, loop):
    assert evaluate_solution(runner, "svm_loss_naive", loop + MEAN_OF_ROWS).status == "passed"
