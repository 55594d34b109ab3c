"""The tiled search, through its two callers: `KNearestNeighbor` and `cross_validate`."""

import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from cs231n.classifiers import k_nearest_neighbor as knn
from cs231n.sweep import cross_validate
from cs231n.training import top_k
from tests.helpers.random_problems import generate_knn_problem, train_knn


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(top_k, "TILE_SIZE", 13)
    monkeypatch.setattr(top_k, "STRIP_SIZE", 5)


@pytest.mark.parametrize("seed", range(6))
def test_neighbours_and_predictions_match_scikit_learn(small_tiles, seed):
    X, y, _ = generate_knn_problem(seed)
    X_test, X, y = X[:20], X[20:], y[20:]
    model = train_knn(X, y)
    for k in (1, 2, 15, len(X)):
        oracle = KNeighborsClassifier(k).fit(X, y)
        assert np.array_equal(model.neighbours(X_test, k), oracle.kneighbors(X_test)[1])
        assert np.array_equal(model.predict(X_test, k), oracle.predict(X_test))


@pytest.mark.parametrize("folds", [2, 3, 5, 7])
def test_fold_accuracies_match_scikit_learn(small_tiles, folds):
    X, y, _ = generate_knn_problem(folds)
    accuracies_by_k = cross_validate(X, y, [4, 1, 20], folds)
    assert list(accuracies_by_k) == [4, 1, 20]
    for k, accuracies in accuracies_by_k.items():
        expected = cross_val_score(KNeighborsClassifier(k), X, y, cv=KFold(folds))
        assert np.array_equal(accuracies, expected)


def test_lower_row_index_wins_a_tie_in_uint8_data(small_tiles):
    X = 255 * np.random.default_rng(0).integers(2, size=(60, 3), dtype=np.uint8)
    expected = np.argsort(cdist(X, X), kind="stable")[:, :20]
    assert np.array_equal(train_knn(X, np.zeros(60, int)).neighbours(X, 20), expected)


def test_peak_memory_is_below_the_full_distance_matrix(monkeypatch):
    monkeypatch.setattr(top_k, "TILE_SIZE", 200)
    monkeypatch.setattr("cs231n._support.parallel.CPU_COUNT", 2)
    X, y = np.random.default_rng(0).random((2000, 2), np.float32), np.arange(2000) % 3
    tracemalloc.start()
    train_knn(X, y).predict(X, 3)
    cross_validate(X, y, [3])
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < len(X) ** 2 * X.itemsize / 4


def test_float32_data_far_from_the_origin_matches_scikit_learn():
    rng = np.random.default_rng(0)
    X, y = (rng.normal(size=(300, 7)) + 3000).astype(np.float32), rng.integers(3, size=300)
    oracle, model = KNeighborsClassifier(1, algorithm="kd_tree"), knn.KNearestNeighbor()
    model.train(X[:200], y[:200])
    assert np.array_equal(model.predict(X[200:]), oracle.fit(X[:200], y[:200]).predict(X[200:]))
    assert np.allclose(cross_validate(X, y, 1)[1], cross_val_score(oracle, X, y, cv=KFold(5)))


@pytest.mark.parametrize("seed", range(12))
def test_float64_near_ties_are_ranked_exactly(small_tiles, seed):
    # Squared distances are integers near 2**40: exact in float64, and mostly equal in float32.
    rng = np.random.default_rng(seed)
    X_train, X = rng.integers(-4, 5, (60, 3)), rng.integers(-4, 5, (20, 3))
    X_train[:, 0] = 2**20 * rng.choice([-1, 1] if seed % 2 else [1], len(X_train))
    X[:, 0] = 0
    y, k = rng.integers(10, size=len(X_train)), int(rng.integers(1, 30))
    expected = np.square(X[:, None] - X_train).sum(axis=2).argsort(kind="stable")[:, :k]
    X, X_train = X.astype(float), X_train.astype(float)
    model = train_knn(X_train, y)
    assert np.array_equal(model.neighbours(X, k), expected)
    assert np.array_equal(model.predict(X, k), knn.classify(X, X_train, y, k, 10))


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_cross_validation_ranks_distances_outside_the_float32_range(small_tiles, scale):
    X, y, _ = generate_knn_problem(0)
    assert np.array_equal(cross_validate(X * scale, y, [3])[3], cross_validate(X, y, [3])[3])
