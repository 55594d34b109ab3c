import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

from cs231n.classifiers import DivergenceError
from cs231n.classifiers.backprop import net_forward, net_loss
from cs231n.classifiers.linear_svm import hinge_from_scores
from cs231n.classifiers.neural_net import NeuralNet, initial_layers
from cs231n.classifiers.optimisers import SGD, Adam, Momentum, RMSProp
from cs231n.classifiers.softmax import cross_entropy_from_scores
from cs231n.data_utils import load_splits
from cs231n.gradient_check import grad_check_sparse
from cs231n.net_data import compress
from tests.helpers.random_problems import generate_net_problem

SEEDS = range(5)


@pytest.fixture(scope="module")
def digits():
    return compress(load_splits("digits"))


@pytest.mark.parametrize("seed", SEEDS)
def test_loss_and_gradients_match_scikit_learn(seed):
    (layers, X, y), reg = generate_net_problem(seed), 0.3
    widths = [len(b) for _, b in layers[:-1]]
    solver_options = {"solver": "sgd", "momentum": 0, "learning_rate_init": 1}
    oracle = MLPClassifier(widths, alpha=reg * len(X), **solver_options).partial_fit(
        X, y, classes=np.unique(y)
    )
    oracle.coefs_, oracle.intercepts_ = ([pair[n].copy() for pair in layers] for n in (0, 1))
    assert np.array_equal(NeuralNet(layers).predict(X), oracle.predict(X))
    oracle.partial_fit(X, y)
    loss, grads = net_loss(cross_entropy_from_scores, layers, X, y, reg)
    assert loss == pytest.approx(oracle.loss_)
    for i, ((W, b), (dW, db)) in enumerate(zip(layers, grads, strict=True)):
        assert np.allclose(W - dW, oracle.coefs_[i]) and np.allclose(b - db, oracle.intercepts_[i])


@pytest.mark.parametrize("seed", SEEDS)
def test_hinge_gradient_of_the_first_layer_matches_finite_differences(seed):
    ((W, b), *later_layers), X, y = generate_net_problem(seed)

    def compute_loss(W):
        return net_loss(hinge_from_scores, [(W, b), *later_layers], X, y, 0.1)

    assert grad_check_sparse(
        lambda W: compute_loss(W)[0], W, compute_loss(W)[1][0][0], verbose=False
    )


def test_initial_scale_preserves_the_mean_square_through_ten_layers():
    X = np.random.default_rng(0).normal(size=(50, 300))
    assert 0.3 < np.mean(net_forward(initial_layers([300] * 11), X)[1][-1] ** 2) < 3


@pytest.mark.parametrize("optimiser, rate", [(Momentum, 0.1), (RMSProp, 0.01), (Adam, 0.02)])
def test_float32_training_reaches_high_accuracy_on_digits(digits, optimiser, rate):
    net = NeuralNet(initial_layers([digits.X_train.shape[1], 32, 10]))
    history = net.train(digits.X_train, digits.y_train, np.float64(rate), optimiser=optimiser)
    assert len(history) == 100 and net.scores(digits.X_val).dtype == np.float32
    assert np.mean(net.predict(digits.X_val) == digits.y_val) > 0.94


def test_divergence_raises_and_restores_the_layers():
    layers, X, y = generate_net_problem(1)
    net = NeuralNet(layers)
    initial_scores = net.scores(X)
    with pytest.raises(DivergenceError):
        net.train(X, y, 1e4, reg=1, optimiser=SGD)
    assert np.array_equal(net.scores(X), initial_scores)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda net, X, y: net.train(X, y + 9), "out of the range"),
        (lambda net, X, y: net.train(X, y, num_iters=0), "num_iters is 0"),
        (lambda net, X, y: net.predict(X * np.nan), "NaN"),
        (lambda net, X, y: net.predict(X[:, 1:]), "same way"),
        (lambda net, X, y: NeuralNet(initial_layers([2, 3]) * 2), "next layer's D"),
        (lambda net, X, y: initial_layers([3]), "two or more"),
    ],
)
def test_invalid_input_is_rejected(call, message):
    layers, X, y = generate_net_problem(1)
    with pytest.raises(ValueError, match=message):
        call(NeuralNet(layers), X, y)
