"""Solutions that are correct only for small labels, small counts or a constant learning rate."""

import pytest

from tests.helpers.checks import evaluate_source, replace_solutions

SET_ORDER_VOTE = "return [max(set(r), key=list(r).count) for r in labels]"
RATE_IN_VELOCITY = """
    self.velocity = self.beta * self.velocity - learning_rate * dw
    return w + self.velocity
"""
INCORRECT_SOLUTIONS = {
    "set order": ("vote", SET_ORDER_VOTE),
    "string order": (
        "vote",
        "return [max(sorted(r, key=str), key=r.count) for r in labels.tolist()]",
    ),
    "8-bit labels": ("vote", "return [np.bincount(r).argmax() for r in labels.astype(np.uint8)]"),
    "8-bit counts": (
        "vote",
        "return np.eye(num_classes, dtype=np.uint8)[labels].sum(1, dtype=np.uint8).argmax(1)",
    ),
    "at most ten classes": (
        "classify",
        "labels = y_train[nearest(distances_vectorized(X, X_train), k)]\n"
        "return (labels[..., None] == np.arange(10)).sum(1).argmax(1)",
    ),
    "set difference": (
        "split_fold",
        "held_out = np.array_split(range(num_rows), folds)[fold].tolist()\n"
        "return list(set(range(num_rows)) - set(held_out)), held_out",
    ),
    "8-bit colour indices": (
        "colour_histograms",
        """
        digits = np.minimum(images * levels, levels - 1).astype(np.uint8)
        indices = np.zeros(images.shape[:3], np.uint8)
        for channel in range(images.shape[3]):
            indices = indices * levels + digits[..., channel]
        weights = np.ones(indices.shape) / cell**2
        return cell_histograms(indices.astype(int), weights, cell, levels ** images.shape[3])
        """,
    ),
    "cached learning rate": (
        "rmsprop",
        """
        self.rate = getattr(self, "rate", learning_rate)
        self.square = self.beta * self.square + (1 - self.beta) * dw**2
        return w - self.rate * dw / (np.sqrt(self.square) + self.epsilon)
        """,
    ),
}


@pytest.mark.parametrize("variant", INCORRECT_SOLUTIONS)
def test_incorrect_solution_fails(runner, variant):
    name, body = INCORRECT_SOLUTIONS[variant]
    result = evaluate_source(runner, replace_solutions(**{name: body}), name)
    assert result.status == "failed" and 0.5 < result.credit < 1


@pytest.mark.parametrize(
    "name, body, expected",
    [("vote", SET_ORDER_VOTE, "a set is not sorted"), ("momentum", RATE_IN_VELOCITY, "convention")],
    ids=["vote", "momentum"],
)
def test_cause_is_diagnosed(runner, name, body, expected):
    (cause,) = evaluate_source(runner, replace_solutions(**{name: body}), name).causes
    assert expected in cause
