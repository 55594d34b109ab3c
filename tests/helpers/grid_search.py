"""Compare `sweep` with separate training runs, and record whether it trains in batches."""

import numpy as np

from cs231n import sweep as sweep_module
from cs231n.training.batched_training import train_batched


def compute_accuracy(model, X, y):
    return np.mean(model.predict(X) == y)


def record_subgrid_sizes(monkeypatch):
    """Return a list to which `sweep` appends the number of models in each batch that it trains."""
    sizes = []

    def record_and_train(classifier, initial_W, X, y, grid, *args, **options):
        sizes.append(len(grid))
        return train_batched(classifier, initial_W, X, y, grid, *args, **options)

    monkeypatch.setattr(sweep_module, "train_batched", record_and_train)
    monkeypatch.setattr(sweep_module, "MIN_MINIBATCH_ENTRIES", 0)  # use threads even on the digits
    return sizes


def assert_sweep_equals_separate_runs(classifier, data):
    search = sweep_module.sweep(classifier, data, [1e-3, 1e-2], [0, 0.3], 60, 20, seed=3)
    for point, (train_accuracy, val_accuracy) in search.results.items():
        model = classifier()
        model.train(data.X_train, data.y_train, *point, 60, 20, seed=3)
        assert train_accuracy == compute_accuracy(model, data.X_train, data.y_train)
        assert val_accuracy == compute_accuracy(model, data.X_val, data.y_val)
        if point == search.best_setting:
            np.testing.assert_allclose(search.best.W, model.W, atol=1e-12)
            assert vars(search.best).keys() == vars(model).keys()
