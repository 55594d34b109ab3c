import numpy as np
import pytest

from cs231n.classifiers import LinearSVM, Softmax
from cs231n.classifiers.linear_svm import svm_loss_naive, svm_loss_vectorized
from cs231n.classifiers.softmax import softmax_loss_naive, softmax_loss_vectorized

LOSS_FUNCTIONS = [svm_loss_naive, svm_loss_vectorized, softmax_loss_naive, softmax_loss_vectorized]


@pytest.fixture(params=[LinearSVM, Softmax])
def model(request):
    return request.param()


@pytest.fixture
def X_with_nan():
    X = np.ones((100, 4))
    X[77, 3] = np.nan
    return X


@pytest.mark.parametrize("loss", LOSS_FUNCTIONS)
@pytest.mark.parametrize(
    "overrides, message",
    [
        ({"X": np.ones((2, 4))}, r"W must be \(4, C\)"),
        ({"X": np.full((2, 3), np.nan)}, "X has NaN"),
        ({"W": np.full((3, 2), np.inf)}, "W has NaN or infinity"),
        ({"X": np.ones((0, 3))}, "empty"),
        ({"y": np.array([0, -1])}, "out of the range 0 to 1"),
        ({"y": np.array([0, 2])}, "out of the range 0 to 1"),
        ({"y": np.array([[0], [1]])}, "one label per row"),
        ({"y": np.array([0.0, 1.0])}, "integers"),
        ({"reg": -1}, "reg is -1"),
    ],
)
def test_loss_function_rejects_invalid_input(loss, overrides, message):
    valid_arguments = {"W": np.ones((3, 2)), "X": np.ones((2, 3)), "y": np.array([0, 1]), "reg": 0}
    with pytest.raises(ValueError, match=message):
        loss(**valid_arguments | overrides)


def test_predict_rejects_an_untrained_model(model):
    with pytest.raises(ValueError, match="Call train first"):
        model.predict(np.eye(4))


def test_train_rejects_nan_in_any_row(model, X_with_nan):
    with pytest.raises(ValueError, match="row 77"):
        model.train(X_with_nan, np.arange(100) % 2, num_iters=1, batch_size=1)


def test_predict_rejects_nan(model, X_with_nan):
    model.W = np.eye(4)
    with pytest.raises(ValueError, match="row 77"):
        model.predict(X_with_nan)


def test_predict_rejects_a_different_feature_count(model):
    model.W = np.eye(4)
    with pytest.raises(ValueError, match="bias column"):
        model.predict(np.eye(3))
