import numpy as np
import pytest

from cs231n.classifiers import DivergenceError, LinearSVM, Softmax
from tests.helpers.random_problems import train_linear


@pytest.fixture(params=[LinearSVM, Softmax])
def model(request):
    return request.param()


def test_verbose_prints_the_loss_every_100_steps(model, digits, capsys):
    train_linear(model, digits, verbose=True)
    assert capsys.readouterr().out.count("loss") == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rate, reg", [(1e3, 1e3), (0.0201, 100), (1.0, 1.9), (1e200, 0.1)])
def test_divergence_raises_and_restores_the_weights(model, digits, rate, reg):
    with pytest.raises(DivergenceError, match="Divide learning_rate"):
        train_linear(model, digits, learning_rate=rate, reg=reg)
    assert model.W is None
    train_linear(model, digits)
    trained_W = model.W.copy()
    with pytest.raises(DivergenceError):
        train_linear(model, digits, learning_rate=rate, reg=reg)
    np.testing.assert_array_equal(model.W, trained_W)


@pytest.mark.parametrize("options", [{"batch_size": 1}, {"num_iters": 1}, {"learning_rate": 1e-12}])
def test_noisy_or_slow_training_does_not_raise(model, digits, options):
    assert np.isfinite(train_linear(model, digits, **options)).all()


@pytest.mark.parametrize(
    "options", [{"learning_rate": 0}, {"reg": np.nan}, {"num_iters": 1e3}, {"batch_size": 0}]
)
def test_error_names_the_invalid_hyperparameter(model, digits, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        train_linear(model, digits, **options)
