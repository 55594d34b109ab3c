import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from cs231n._support.errors import CourseError
from cs231n.classifiers import LinearSVM, Softmax
from cs231n.data_utils import load_splits
from cs231n.optimum import solve


@pytest.mark.parametrize("reg", [1e-3, 0.1, 10, 1e4])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_objective_matches_scikit_learn(digits, reg, dtype):
    X, y = digits.X_train, digits.y_train
    reference = LogisticRegression(
        alpha=reg * len(X), fit_intercept=False, solver="newton-cg", tol=1e-9
    )
    minimum_loss = Softmax(reference.fit(X, y).coef_.T).loss(X, y, reg)[0]
    model = solve(Softmax, load_splits("digits", dtype=dtype), reg)
    assert model.loss(X, y, reg)[0] == pytest.approx(minimum_loss, abs=1e-4)


def test_components_give_a_pixel_classifier(digits):
    model = solve(Softmax, digits, 0.1, components=25)
    assert np.mean(model.predict(digits.X_test) == digits.y_test) > 0.94


def test_constructor_need_not_accept_weights(digits):
    class Scaled(Softmax):
        def __init__(self, factor=2):
            super().__init__()
            self.factor = factor

        def loss(self, X, y, reg):
            return super().loss(X, y, self.factor * reg)

    np.testing.assert_allclose(solve(Scaled, digits, 1).W, solve(Softmax, digits, 2).W, atol=1e-3)


def test_non_smooth_loss_is_rejected(digits):
    with pytest.raises(ValueError, match="not smooth"):
        solve(LinearSVM, digits, 0.1)


def test_incorrect_gradient_raises_a_convergence_error(digits):
    class NegatedGradient(Softmax):
        def loss(self, X, y, reg):
            loss, dW = super().loss(X, y, reg)
            return loss, -dW

    with pytest.raises(CourseError, match="did not converge"):
        solve(NegatedGradient, digits, 0.1)
