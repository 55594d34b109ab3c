import numpy as np
import pytest
from scipy.special import softmax

from cs231n.classifiers import LinearSVM, Softmax
from tests.helpers.random_problems import train_linear


@pytest.fixture(params=[LinearSVM, Softmax])
def model(request):
    return request.param()


def test_training_reaches_high_accuracy_on_digits(model, digits):
    assert len(train_linear(model, digits)) == 300
    assert np.mean(model.predict(digits.X_test) == digits.y_test) > 0.9


def test_seed_determines_the_model(model, digits):
    same_seed_model, other_seed_model = type(model)(), type(model)()
    assert (
        train_linear(model, digits)
        == train_linear(same_seed_model, digits)
        != train_linear(other_seed_model, digits, seed=1)
    )
    np.testing.assert_array_equal(model.W, same_seed_model.W)


def test_training_preserves_float32(model, digits):
    model.train(digits.X_train.astype(np.float32), digits.y_train, np.float64(1e-3))
    assert model.W.dtype == np.float32


def test_probabilities_match_scipy(digits):
    model = Softmax()
    train_linear(model, digits)
    np.testing.assert_allclose(
        model.predict_proba(digits.X_val), softmax(digits.X_val @ model.W, 1)
    )
