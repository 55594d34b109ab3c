"""Model files. Users have stored them, so a change of their keys needs a new format version."""

import numpy as np
import pytest

from cs231n._support.errors import CourseError
from cs231n.classifiers import LinearSVM, Softmax
from cs231n.classifiers.neural_net import NeuralNet
from tests.helpers.random_problems import generate_net_problem

W, b = np.arange(6.0).reshape(2, 3), np.arange(3.0)


@pytest.mark.parametrize(
    "model, expected",
    [
        (LinearSVM(W), {"kind": "LinearSVM", "W": W}),
        (Softmax(W), {"kind": "Softmax", "W": W}),
        (NeuralNet([(W, b)]), {"kind": "NeuralNet", "depth": 1, "W0": W, "b0": b}),
    ],
)
def test_models_are_saved_in_format_1(tmp_path, model, expected):
    model.save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as arrays:
        np.testing.assert_equal(dict(arrays), {"format": 1, **expected})


@pytest.mark.parametrize("model_class", [LinearSVM, Softmax])
def test_linear_model_round_trips(tmp_path, model_class):
    model_class(W).save(tmp_path / "model")
    np.testing.assert_array_equal(model_class.load(tmp_path / "model").W, W)


def test_neural_net_round_trips(tmp_path):
    layers, X, _ = generate_net_problem(3)
    NeuralNet(layers).save(tmp_path / "net")
    assert np.array_equal(NeuralNet.load(tmp_path / "net").scores(X), NeuralNet(layers).scores(X))


@pytest.mark.parametrize(
    "overrides, error_type, message",
    [
        ({"W": np.array([print], object)}, ValueError, "not written by save"),
        ({"format": 2}, CourseError, "Upgrade"),
        ({"kind": "LinearSVM"}, ValueError, r"LinearSVM\.load"),
    ],
    ids=["pickle", "newer format", "other class"],
)
def test_load_rejects_an_incompatible_file(tmp_path, overrides, error_type, message):
    np.savez(tmp_path / "model.npz", **{"format": 1, "kind": "Softmax", "W": W} | overrides)
    with pytest.raises(error_type, match=message):
        Softmax.load(tmp_path / "model.npz")


def test_neural_net_rejects_a_linear_model_file(tmp_path):
    Softmax(W).save(tmp_path / "model")
    with pytest.raises(ValueError, match="holds a Softmax"):
        NeuralNet.load(tmp_path / "model")


def test_load_rejects_a_truncated_file(tmp_path):
    path = tmp_path / "net"
    NeuralNet([(W, b)]).save(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match="damaged"):
        NeuralNet.load(path)
