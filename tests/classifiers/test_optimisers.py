import numpy as np
import pytest
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer, SGDOptimizer

from cs231n.classifiers.optimisers import SGD, Adam, Momentum, RMSProp


@pytest.mark.parametrize("seed", range(5))
def test_sgd_momentum_and_adam_match_scikit_learn(seed):
    initial_w, *gradients = np.random.default_rng(seed).normal(size=(20, 3, 2))
    # scikit-learn adds epsilon before the bias correction, so epsilon is 0 on both sides.
    for optimiser, oracle in [
        (SGD(initial_w), SGDOptimizer([initial_w], 0.1, momentum=0)),
        (Momentum(initial_w), SGDOptimizer([initial_w], 0.1, nesterov=False)),
        (Adam(initial_w, epsilon=0), AdamOptimizer([initial_w], 0.1, epsilon=0)),
    ]:
        w, expected = initial_w, initial_w.copy()
        for dw in gradients:
            w = optimiser.step(w, dw, 0.1)
            oracle.update_params([expected], [dw])
        assert np.allclose(w, expected)


@pytest.mark.parametrize("seed", range(5))
def test_rmsprop_matches_adam_without_momentum_or_bias_correction(seed):
    w, *gradients = np.random.default_rng(seed).normal(size=(20, 3, 2))
    rmsprop, oracle = RMSProp(w, epsilon=0), AdamOptimizer([w], 0.1, 0, 0.99, 0)
    for t, dw in enumerate(gradients, 1):
        adam_update = np.zeros_like(w)
        oracle.update_params([adam_update], [dw])
        assert np.allclose(rmsprop.step(0 * w, dw, 0.1), adam_update / np.sqrt(1 - 0.99**t))
