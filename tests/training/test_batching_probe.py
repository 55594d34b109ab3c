"""`sweep` trains in batches only if that gives the result of the classifier's own methods."""

import inspect
import textwrap

import numpy as np
import pytest

from cs231n.classifiers import LinearSVM, Softmax, linear_classifier, linear_svm
from cs231n.classifiers.linear_classifier import LinearClassifier
from cs231n.sweep import sweep
from tests.helpers.grid_search import (
    assert_sweep_equals_separate_runs,
    record_subgrid_sizes,
)

pytestmark = pytest.mark.filterwarnings("ignore:The best")


@pytest.fixture
def subgrid_sizes(monkeypatch):
    return record_subgrid_sizes(monkeypatch)


class Lasso(LinearSVM):
    def loss(self, X, y, reg):
        loss, dW = super().loss(X, y, 0)
        return loss + reg * np.abs(self.W).sum(), dW + reg * np.sign(self.W)


class TwoPhases(LinearSVM):
    def train(self, X, y, learning_rate, reg, num_iters, batch_size, seed):
        super().train(X, y, learning_rate, reg, num_iters, batch_size, seed=seed)
        self.history = super().train(X, y, learning_rate / 10, reg, 9, batch_size, seed=seed)


class NeverZero(Softmax):
    def predict(self, X):
        return np.maximum(super().predict(X), 1)


class WarmStart(Softmax):
    def __init__(self, scale=0.01):
        super().__init__(scale * np.eye(65, 10))


class UnusedScoreLoss(Softmax):
    score_loss = staticmethod(LinearSVM.score_loss)


class LeastSquares(LinearClassifier):
    def loss(self, X, y, reg):
        errors = X @ self.W - np.eye(10)[y]
        return np.mean(errors**2), 2 * X.T @ errors / errors.size


@pytest.mark.parametrize(
    "classifier", [Lasso, TwoPhases, NeverZero, WarmStart, UnusedScoreLoss, LeastSquares]
)
def test_subclass_is_trained_by_its_own_methods(classifier, digits, subgrid_sizes):
    assert_sweep_equals_separate_runs(classifier, digits)
    assert not subgrid_sizes


def edit_function(function, old, new):
    """Return a copy of `function` with the source text `old` replaced by `new`."""
    source, scope = textwrap.dedent(inspect.getsource(function)), {}
    assert old in source
    indent = next(line for line in source.splitlines() if old in line).partition(old)[0]
    source = source.replace(old, new.replace("\n", f"\n{indent}"))
    exec(source, vars(inspect.getmodule(function)), scope)
    return scope[function.__name__]


SAMPLING, UPDATE = "rng.integers(len(X), size=batch_size)", "self.W -= learning_rate * dW"


UPDATES = {  # {id: (source code, whether it supports batching)}
    "reference": (UPDATE, True),
    "momentum": ("v = dW + (0.9 * v if history else 0)\nself.W = self.W - learning_rate * v", True),
    "decay": ("self.W -= learning_rate * 0.99 ** len(history) * dW", True),
    "float loss": (f"loss = float(loss)\n{UPDATE}", True),
    "decay in place": ("rate = learning_rate\nrate *= 0.9\nself.W -= rate * dW", False),
    "by column": ("for c in range(10): self.W[:, c] -= learning_rate * dW[:, c]", False),
    "prints the rate": (f"print(f'{{learning_rate:.1e}}')\n{UPDATE}", False),
    "prints the loss": (f"print(loss)\n{UPDATE}", False),
    "clips": ("self.W -= learning_rate * dW / max(1, np.linalg.norm(dW))", False),
    "clips late": (f"if len(history) > 50: dW /= 1 + abs(dW).max()\n{UPDATE}", False),
    "stops early": (f"if loss < 0.5: break\n{UPDATE}", False),
    "halves the step": (f"if history and loss > history[-1]: dW /= 2\n{UPDATE}", False),
}


@pytest.mark.parametrize("update, is_batched", UPDATES.values(), ids=UPDATES)
def test_edited_train_gives_its_own_result(update, is_batched, digits, subgrid_sizes, monkeypatch):
    monkeypatch.setattr(
        LinearClassifier, "train", edit_function(LinearClassifier.train, UPDATE, update)
    )
    assert_sweep_equals_separate_runs(LinearSVM, digits)
    assert bool(subgrid_sizes) == is_batched


def test_train_that_uses_the_global_generator_is_batched(digits, subgrid_sizes, monkeypatch):
    train = edit_function(
        LinearClassifier.train, SAMPLING, "np.random.choice(X.shape[0], batch_size)"
    )
    monkeypatch.setattr(LinearClassifier, "train", train)
    assert sweep(Softmax, digits, [1e-2], [0, 0.1], 200).results[1e-2, 0][1] > 0.9
    assert subgrid_sizes == [2]


GRADIENT = "dW + reg * dpenalty"


GRADIENTS = {  # {id: (source code, whether it supports batching)}
    "L1": ("dW + reg * np.sign(W)", True),
    "unregularized bias": ("dW + reg * np.vstack([W[:-1], 0 * W[-1]])", True),
    "group penalty": ("dW + reg * W / (1 + np.linalg.norm(W, axis=1, keepdims=True))", False),
    "clipped": ("dW / max(1, np.linalg.norm(dW)) + reg * W", False),
    "through another loss": ("svm_loss_naive(W, X, y, reg)[1]", False),
}


@pytest.mark.parametrize("gradient, is_batched", GRADIENTS.values(), ids=GRADIENTS)
def test_edited_loss_gives_its_own_result(gradient, is_batched, digits, subgrid_sizes, monkeypatch):
    loss = edit_function(linear_svm.svm_loss_vectorized, GRADIENT, gradient)
    monkeypatch.setattr(linear_classifier, "svm_loss_vectorized", loss)
    assert_sweep_equals_separate_runs(LinearSVM, digits)
    assert bool(subgrid_sizes) == is_batched


def test_edited_predict_gives_its_own_result(digits, monkeypatch):
    predict = edit_function(LinearClassifier.predict, "X @ self.W", "X[:, 30:] @ self.W[30:]")
    monkeypatch.setattr(LinearClassifier, "predict", predict)
    assert_sweep_equals_separate_runs(Softmax, digits)


def test_exception_in_train_propagates(digits, monkeypatch):
    monkeypatch.setattr(
        LinearClassifier, "train", edit_function(LinearClassifier.train, UPDATE, "typo")
    )
    with pytest.raises(NameError, match="typo"):
        sweep(Softmax, digits, [1e-2], [0, 1])
