"""The benchmarked jobs in other libraries, each in that library's usual style."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

STEPS, BATCH, RATE = 1500, 200, 1e-7


def load_with_numpy(directory: Path) -> list[Any]:
    """Unpickle, convert to float64, split, flatten, centre, and append the ones."""
    images = []
    for name in [f"data_batch_{n}" for n in range(1, 6)] + ["test_batch"]:
        batch = pickle.loads((directory / name).read_bytes(), encoding="latin1")
        images.append(batch["data"].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1).astype(float))
    train = np.concatenate(images[:5])
    dev = train[np.random.default_rng(0).choice(49_000, 500)]
    splits = [
        X.reshape(len(X), -1) for X in (train[:49_000], train[49_000:], images[5][:1000], dev)
    ]
    mean = splits[0].mean(axis=0)
    for X in splits:
        X -= mean
    return [np.hstack([X, np.ones((len(X), 1))]) for X in splits]


def train_numpy_svm(X: Any, y: Any, X_val: Any, y_val: Any, reg: float) -> tuple[float, float]:
    """The usual recipe: plain NumPy in the dtype of X, and then both accuracies."""
    rng, rows = np.random.default_rng(0), np.arange(BATCH)
    W = 0.001 * rng.standard_normal((X.shape[1], 10))
    history = []
    for _ in range(STEPS):
        batch = rng.choice(len(X), BATCH)
        X_batch, y_batch = X[batch], y[batch]
        scores = X_batch.dot(W)
        margins = np.maximum(0, scores - scores[rows, y_batch][:, None] + 1)
        margins[rows, y_batch] = 0
        history.append(margins.sum() / BATCH + 0.5 * reg * np.sum(W * W))
        dscores = (margins > 0).astype(float)
        dscores[rows, y_batch] = -dscores.sum(axis=1)
        W -= RATE * (X_batch.T.dot(dscores) / BATCH + reg * W)
    return np.mean(X.dot(W).argmax(1) == y), np.mean(X_val.dot(W).argmax(1) == y_val)


def create_torch_trainer(*arrays: Any) -> Callable[[float], list[float]]:
    import torch

    X, y, X_val, y_val = map(torch.from_numpy, arrays)

    def train_model(reg: float) -> list[float]:
        model = torch.nn.Linear(X.shape[1], 10, bias=False)
        torch.nn.init.normal_(model.weight, std=0.001)
        optimizer = torch.optim.SGD(model.parameters(), RATE, weight_decay=reg)
        for batch in torch.randint(len(X), (STEPS, BATCH)):
            optimizer.zero_grad()
            scores = model(X.index_select(0, batch))
            (10 * torch.nn.functional.multi_margin_loss(scores, y[batch])).backward()
            optimizer.step()
        with torch.no_grad():
            return [
                (model(A).argmax(1) == b).float().mean().item() for A, b in ((X, y), (X_val, y_val))
            ]

    return train_model


def create_jax_trainer(*arrays: Any) -> Callable[[Any], Any]:
    """Takes one reg, or an array of them for `vmap` over shared batches. Compiled on first use."""
    import jax
    import jax.numpy as jnp

    data = [jnp.asarray(array) for array in arrays]

    def compute_objective(W: Any, X: Any, y: Any, reg: Any) -> Any:
        scores, is_true = X @ W, jax.nn.one_hot(y, 10)
        margins = jax.nn.relu(scores - (scores * is_true).sum(1, keepdims=True) + 1)
        return (margins * (1 - is_true)).sum() / BATCH + 0.5 * reg * jnp.sum(W**2)

    def train_model(reg: Any, X: Any, y: Any, X_val: Any, y_val: Any) -> Any:
        def take_step(W: Any, batch: Any) -> Any:
            return W - RATE * jax.grad(compute_objective)(W, X[batch], y[batch], reg), None

        start = 0.001 * jax.random.normal(jax.random.key(0), (X.shape[1], 10))
        batches = jax.random.randint(jax.random.key(1), (STEPS, BATCH), 0, len(X))
        W, _ = jax.lax.scan(take_step, start, batches)
        return [jnp.mean((A @ W).argmax(1) == b) for A, b in ((X, y), (X_val, y_val))]

    train_one, train_many = (
        jax.jit(train_model),
        jax.jit(jax.vmap(train_model, (0, None, None, None, None))),
    )
    return lambda reg: jax.block_until_ready(
        (train_many if np.ndim(reg) else train_one)(reg, *data)
    )


def fit_sklearn_pipeline(X: Any, y: Any, components: int) -> Any:
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    pca = PCA(components, whiten=True, svd_solver="randomized", iterated_power=1, random_state=0)
    return make_pipeline(pca, LogisticRegression(alpha=100, tol=1e-3)).fit(X, y)
