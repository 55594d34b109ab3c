import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der

from cs231n.classifiers.linear_svm import svm_loss_vectorized
from cs231n.gradient_check import (
    eval_numerical_gradient,
    eval_numerical_gradient_array,
    grad_check_sparse,
)

POINT = np.array([0.3, -1.2, 2.0, 0.7])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_numerical_gradient_matches_scipy(dtype):
    x = POINT.astype(dtype)
    np.testing.assert_allclose(eval_numerical_gradient(rosen, x), rosen_der(x), rtol=1e-5)
    assert grad_check_sparse(rosen, x, rosen_der(x)).passed
    assert not grad_check_sparse(rosen, x, 1.001 * rosen_der(x)).passed


def test_array_valued_function_may_return_its_argument():
    df = np.array([1.0, 2, 3, 4])
    np.testing.assert_allclose(eval_numerical_gradient_array(lambda x: x, POINT, df), df)


@pytest.mark.parametrize("x, derivative", [(2e-6, 1), (0, 0), (0, 1)])
def test_kink_is_distinguished_from_an_incorrect_gradient(x, derivative):
    def check_derivative(derivative):
        return grad_check_sparse(
            lambda x: max(0, x[0]), np.array([x], float), np.array([derivative])
        )

    assert [entry.status for entry in check_derivative(derivative).entries] == ["kink"]
    assert "FAILED" in repr(check_derivative(2.0))


def test_zero_over_zero_passes_and_nan_fails():
    assert grad_check_sparse(lambda x: 1.0, POINT, np.zeros(4)).passed
    assert not grad_check_sparse(rosen, POINT, np.full(4, np.nan)).passed
    assert not grad_check_sparse(rosen, POINT, np.full(4, np.inf)).passed


@pytest.mark.parametrize("seed", range(5))
def test_bias_row_is_always_checked(seed):
    W = np.ones((3073, 10))
    gradient = np.vstack([2 * W[:-1], np.zeros(10)])
    assert not grad_check_sparse(lambda W: np.sum(W**2), W, gradient, 1, seed=seed).passed


def test_x_is_restored_when_f_raises():
    x = POINT.copy()

    def f(x):
        if not np.array_equal(x, POINT):
            raise KeyError
        return 0.0

    with pytest.raises(KeyError):
        grad_check_sparse(f, x, x)
    np.testing.assert_array_equal(x, POINT)


@pytest.mark.cifar10
def test_no_false_positive_or_negative_in_200_checks_on_cifar10(cifar10):
    X32, y = cifar10.X_dev, cifar10.y_dev
    X, kink_count = X32.astype(np.float64), 0
    for seed in range(200):
        rng = np.random.default_rng(seed)
        reg, scale = rng.choice([0, 5e4]), rng.choice([1e-4, 1e-3])
        W = (scale * rng.standard_normal((3073, 10))).astype([np.float32, np.float64][seed % 2])
        dW = svm_loss_vectorized(W, X32, y, reg)[1]

        def f(W, reg=reg):
            return svm_loss_vectorized(W, X, y, reg)[0]

        check = grad_check_sparse(f, W, dW, seed=seed)
        assert check.passed, check
        assert not grad_check_sparse(f, W, 2 * dW, num_checks=2, seed=seed).passed
        kink_count += any(entry.status == "kink" for entry in check.entries)
    assert kink_count > 20  # otherwise this test would not exercise kink detection


@pytest.mark.parametrize("verbose", [True, False])
def test_table_goes_to_stderr_outside_a_notebook_and_a_failure_is_always_printed(capsys, verbose):
    for factor in (1, 2):
        grad_check_sparse(rosen, POINT, factor * rosen_der(POINT), verbose=verbose)
    output = capsys.readouterr()
    assert output.out == "" and "FAILED" in output.err and ("Passed" in output.err) == verbose


def test_each_cell_shows_the_table_once(tmp_path):
    call = "grad_check_sparse(sum, [1.0], [2.0])"
    script = f"""
from IPython import InteractiveShell
from cs231n.gradient_check import grad_check_sparse
shell = InteractiveShell.instance(user_ns=globals(), ipython_dir={str(tmp_path)!r})
for cell in ["x = {call}", "x", "{call}", "{call};", "y = {call}\\ny"]:
    shell.run_cell(cell, store_history=True)
    print("END")
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert [cell.count("FAILED") for cell in output.split("END")[:-1]] == [1] * 5
