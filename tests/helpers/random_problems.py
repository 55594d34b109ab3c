"""Small random classification problems for the tests of the classifiers."""

import numpy as np

from cs231n.classifiers.k_nearest_neighbor import KNearestNeighbor
from cs231n.classifiers.neural_net import initial_layers


def generate_knn_problem(seed):
    """Return X, y and the number of classes. X is float32 if `seed` is odd."""
    rng = np.random.default_rng(seed)
    N, D, C = rng.integers(45, 90), rng.integers(2, 9), rng.integers(2, 12)
    return rng.normal(size=(N, D)).astype(["f8", "f4"][seed % 2]), rng.integers(C, size=N), C


def generate_net_problem(seed):
    """Return layers, whose depth depends on `seed`, with X and y."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(3, 8, size=2 + seed % 4)
    layers = [(W, rng.normal(size=len(b))) for W, b in initial_layers(sizes, seed=seed)]
    return layers, rng.normal(size=(20, sizes[0])), np.arange(20) % sizes[-1]


def train_knn(X, y):
    model = KNearestNeighbor()
    model.train(X, y)
    return model


def train_linear(model, data, **options):
    """Train `model` on `data` with defaults that suit the digits, and return the history."""
    defaults = {"learning_rate": 1e-3, "reg": 0.1, "num_iters": 300, "seed": 0}
    return model.train(data.X_train, data.y_train, **defaults | options)
