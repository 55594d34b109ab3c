import numpy as np
import pytest

from cs231n.data_utils import load_CIFAR10, load_splits
from tests.helpers.fake_data import (
    write_cifar,
)


@pytest.fixture(autouse=True)
def use_empty_data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("CS231N_DATA", str(tmp_path))


def test_splits_are_centred_on_training_data_only(tmp_path):
    write_cifar(tmp_path, binary=True)
    data = load_splits("cifar10", num_val=5, num_test=3, num_dev=4, dtype=np.float64)
    X, y, X_test, _ = load_CIFAR10(tmp_path, np.float64)
    for split, images in [(data.X_train, X[:15]), (data.X_val, X[15:]), (data.X_test, X_test[:3])]:
        centred = (images - X[:15].mean(axis=0)).reshape(len(images), -1)
        np.testing.assert_allclose(split, np.column_stack([centred, np.ones(len(images))]))
    assert data.y_val.tolist() == y[15:].tolist()
    assert all((data.X_train == row).all(axis=1).any() for row in data.X_dev)
    assert data.image_shape == (32, 32, 3)


def test_splits_larger_than_the_dataset_are_rejected(tmp_path):
    write_cifar(tmp_path, binary=True)
    with pytest.raises(ValueError, match=r"num_val is 1000.*20 images"):
        load_splits("cifar10")


def test_digit_splits_do_not_overlap(digits):
    rows = np.vstack([digits.X_train, digits.X_val, digits.X_test])
    assert len(np.unique(rows, axis=0)) == len(rows) == 1797


@pytest.mark.parametrize("dtype", [np.uint8, int, bool])
def test_non_float_dtype_is_rejected(dtype):
    with pytest.raises(ValueError, match="float32"):
        load_splits("digits", dtype=dtype)
