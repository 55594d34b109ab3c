"""Loading, training, searching and solving on CIFAR-10, beside the peers."""

from functools import cache
from typing import Any

import numpy as np

from cs231n._support.paths import get_data_directory
from cs231n.classifiers import LinearSVM, Softmax
from cs231n.components import principal_components
from cs231n.data_utils import Splits, load_splits
from cs231n.optimum import solve
from cs231n.sweep import sweep
from cs231n.training.batched_training import compute_accuracies, train_batched
from cs231n.training.weights import initialize_weights

from . import peers
from .measure import compare_timings, measure_command, measure_seconds, print_timing

REGS = np.arange(10, 50) * 1e3


@cache
def load_cifar10() -> Splits:
    return load_splits("cifar10", num_test=10_000)


def _cast_arrays(dtype: Any = np.float32) -> list[Any]:
    data = load_cifar10()
    X, X_val = (X.astype(dtype, copy=False) for X in (data.X_train, data.X_val))
    return [X, data.y_train, X_val, data.y_val]


def _compute_accuracy(model: Any, split: str) -> float:
    X, y = (getattr(load_cifar10(), f"{name}_{split}") for name in "Xy")
    return float(np.mean(model.predict(X) == y))


def benchmark_loading() -> None:
    jobs = {"load_splits": lambda: load_splits("cifar10")}
    if (pickles := get_data_directory() / "cifar-10-batches-py").exists():
        compare_timings(jobs | {"the usual recipe": lambda: peers.load_with_numpy(pickles)})
    else:
        print(f"  The usual recipe needs {pickles}, from cifar-10-python.tar.gz.")
    elapsed, peak_memory = measure_command(
        "-c", "from cs231n.data_utils import *; load_splits('cifar10')"
    )
    print_timing("load_splits in a new process", elapsed, f"peak {peak_memory:.2f} GB")


def benchmark_training() -> None:
    data, float64_arrays = load_cifar10(), _cast_arrays(np.float64)
    torch, jax = (
        peers.create_torch_trainer(*_cast_arrays()),
        peers.create_jax_trainer(*_cast_arrays()),
    )

    def train_and_score() -> tuple[float, float]:
        model = LinearSVM()
        model.train(data.X_train, data.y_train, 1e-7, 5e4, 1500, seed=0)
        return _compute_accuracy(model, "train"), _compute_accuracy(model, "val")

    jobs = {
        "train, and both accuracies": train_and_score,
        "the usual recipe": lambda: peers.train_numpy_svm(*float64_arrays, 5e4),
        "PyTorch": lambda: torch(5e4),
        "JAX, compiled": lambda: jax(5e4),
    }
    compare_timings(jobs, rounds=7)
    print("  training accuracy of each:", *(f"{job()[0]:.3f}" for job in jobs.values()))


def benchmark_search() -> None:
    data, jax = load_cifar10(), peers.create_jax_trainer(*_cast_arrays())
    jobs = {
        "sweep": lambda: sweep(LinearSVM, data, [1e-7], REGS),
        "sweep, 256 components": lambda: sweep(LinearSVM, data, [1e-7], REGS, components=256),
        "JAX vmap, compiled": lambda: jax(REGS),
    }
    exact, reduced, vmapped = compare_timings(jobs, rounds=3).values()
    print(f"  the reduced search is {vmapped / reduced:.1f}x JAX")
    float64_arrays = _cast_arrays(np.float64)
    numpy_time = measure_seconds(
        lambda: [peers.train_numpy_svm(*float64_arrays, reg) for reg in REGS], 1, warm_up=False
    )
    print_timing("the usual recipe", numpy_time, f"{numpy_time / exact:.2f}x ours")

    square = data.X_train[:3000, :3000].copy()
    rate = 2 * 3000**3 / measure_seconds(lambda: square @ square, repeats=7)
    limit = 2 * 3073 * 400 * (2 * 200 * 1500 + 50_000) / rate
    print_timing(
        f"its products alone, at {rate / 1e9:.0f} GFLOP/s", limit, f"{limit / exact:.0%} reached"
    )

    # A search keeps only its best model, so the 40 are trained again for their test accuracies.
    start = initialize_weights((3073, 10), np.float32, 0)
    schedule: Any = {"grid": [(1e-7, reg) for reg in REGS], "num_iters": 1500, "seed": 0}
    basis = principal_components(data.X_train, 256).basis
    full_weights: Any = train_batched(LinearSVM, start, data.X_train, data.y_train, **schedule)
    reduced_weights = train_batched(
        LinearSVM, basis.T @ start, data.X_train @ basis, data.y_train, **schedule
    )
    means = [
        np.mean(compute_accuracies(LinearSVM, W, data.X_test, data.y_test))
        for W in (full_weights, [basis @ V for V in reduced_weights])
    ]
    print("  mean test accuracy: exact {:.4f}, reduced {:.4f}".format(*means))


def benchmark_reduced_solver() -> None:
    data = load_cifar10()
    jobs = {"solve, 200 components": lambda: solve(Softmax, data, 100, 200)}
    for count in (128, 160):
        name = f"scikit-learn PCA({count}) + LogisticRegression"
        jobs[name] = lambda n=count: peers.fit_sklearn_pipeline(data.X_train, data.y_train, n)
    compare_timings(jobs, rounds=3)
    print(
        "  test accuracy of each:",
        *(f"{_compute_accuracy(job(), 'test'):.4f}" for job in jobs.values()),
    )
    models = {reg: solve(Softmax, data, reg, 400) for reg in (30, 100, 300, 1000)}
    best = max(models, key=lambda reg: _compute_accuracy(models[reg], "val"))
    print(
        f"  400 components: validation selects reg={best}, "
        f"test {_compute_accuracy(models[best], 'test'):.4f}"
    )


def benchmark_full_solver() -> None:
    from sklearn.linear_model import LogisticRegression

    data, reg, results = load_cifar10(), 100, {}
    oracle = LogisticRegression(alpha=reg * 49_000, fit_intercept=False, max_iter=2000, tol=1e-3)
    jobs = {
        "solve, all pixels": lambda: solve(Softmax, data, reg),
        "scikit-learn": lambda: Softmax(oracle.fit(data.X_train, data.y_train).coef_.T),
    }
    for name, job in jobs.items():
        elapsed = measure_seconds(lambda: results.update(model=job()), 1, warm_up=False)  # noqa: B023
        print_timing(
            name,
            elapsed,
            f"objective {results['model'].loss(data.X_train, data.y_train, reg)[0]:.6f}",
        )
