"""Nearest neighbours, against scikit-learn."""

import tracemalloc
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import euclidean_distances
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer

from cs231n.classifiers import KNearestNeighbor
from cs231n.data_utils import load_images
from cs231n.datasets.catalog import find_dataset
from cs231n.sweep import cross_validate

from .measure import compare_timings, measure_seconds, print_timing

K_VALUES, FOLDS, ROWS = [1, 3, 5, 8, 10, 12, 15, 20, 50, 100], 5, 5000


def benchmark_knn() -> None:
    for name in filter(find_dataset, ["cifar10", "fashion-mnist"]):
        images = load_images(name)
        X, X_test = _flatten_images(images.train[: 10 * ROWS]), _flatten_images(images.test[:1000])
        y = images.y_train[: 10 * ROWS]

        print(f"{name}: {FOLDS} folds, {len(K_VALUES)} values of k, {ROWS:,} images")
        jobs = {
            "cross_validate": _run_cross_validate,
            "scikit-learn, GridSearchCV on precomputed distances": _run_precomputed_search,
            "scikit-learn, one neighbour graph for each fold": _run_graph_search,
        }
        compare_timings(
            {title: partial(job, X[:ROWS], y[:ROWS]) for title, job in jobs.items()}, rounds=3
        )
        difference = np.abs(
            _run_cross_validate(X[:ROWS], y[:ROWS]) - _run_graph_search(X[:ROWS], y[:ROWS])
        ).max()
        print(f"  largest gap between the accuracies of a fold: {difference:.4f}")

        print(f"{name}: {len(X):,} images")
        tracemalloc.start()
        elapsed = measure_seconds(partial(_run_cross_validate, X, y), repeats=1, warm_up=False)
        peak_memory = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print_timing("cross_validate", elapsed, f"{peak_memory / 1e9:.2f} GB besides the data")
        model, peer_model = KNearestNeighbor(), KNeighborsClassifier(10).fit(X, y)
        model.train(X, y)
        predictions = {
            "predict 1,000": partial(model.predict, X_test, 10),
            "scikit-learn": partial(peer_model.predict, X_test),
        }
        compare_timings(predictions, rounds=1)


def _flatten_images(images: Any) -> Any:
    return images.reshape(len(images), -1).astype(np.float32)


def _run_cross_validate(X: Any, y: Any) -> Any:
    return np.array(list(cross_validate(X, y, K_VALUES, FOLDS).values()))


def _run_precomputed_search(X: Any, y: Any) -> Any:
    model = KNeighborsClassifier(metric="precomputed")
    search = GridSearchCV(model, {"n_neighbors": K_VALUES}, cv=KFold(FOLDS), refit=False)
    return search.fit(euclidean_distances(X, squared=True), y)


def _run_graph_search(X: Any, y: Any) -> Any:
    """The cached graph of scikit-learn's own example, but held in memory, which is quicker."""
    accuracies = []
    distances = euclidean_distances(X, squared=True)
    for train_rows, validation_rows in KFold(FOLDS).split(X):
        train_distances = distances[np.ix_(train_rows, train_rows)]
        finder = KNeighborsTransformer(n_neighbors=max(K_VALUES), metric="precomputed").fit(
            train_distances
        )
        graph = finder.transform(distances[np.ix_(validation_rows, train_rows)])
        model = KNeighborsClassifier(metric="precomputed").fit(train_distances, y[train_rows])
        accuracies.append(
            [model.set_params(n_neighbors=k).score(graph, y[validation_rows]) for k in K_VALUES]
        )
    return np.transpose(accuracies)
