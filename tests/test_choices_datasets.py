"""The data set that a notebook uses, and the initial hyperparameters for it."""

import numpy as np
import pytest

from cs231n._support.errors import MissingDataError
from cs231n.choices import choose_dataset, starting_point
from cs231n.classifiers import LinearSVM, Softmax
from cs231n.data_utils import load_splits
from tests.helpers.fake_data import (
    write_cifar,
    write_npz,
)


@pytest.fixture(autouse=True)
def use_empty_data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("CS231N_DATA", str(tmp_path))


def test_dataset_in_the_environment_variable_is_required(monkeypatch):
    monkeypatch.setenv("CS231N_DATASET", "cifar10")
    with pytest.raises(MissingDataError):
        choose_dataset()


def test_cifar10_is_preferred_when_it_is_on_disk(tmp_path, monkeypatch):
    monkeypatch.delenv("CS231N_DATASET", raising=False)
    assert choose_dataset() == "digits"
    write_cifar(tmp_path, binary=True)
    assert choose_dataset() == "cifar10"


@pytest.mark.parametrize("classifier", [LinearSVM, Softmax])
@pytest.mark.parametrize("scale", [1e-6, 1 / 16, 15, 4000])
def test_starting_point_converges_at_any_pixel_scale(tmp_path, digits, classifier, scale):
    pixels = digits.X_train[:, :-1].reshape(-1, 8, 8) + digits.mean_image
    data = load_splits(write_npz(tmp_path, pixels.round().clip(0) * scale, digits.y_train))
    model = classifier()
    model.train(data.X_train, data.y_train, *starting_point(data.X_dev), num_iters=300, seed=0)
    assert np.mean(model.predict(data.X_val) == data.y_val) > 0.9
