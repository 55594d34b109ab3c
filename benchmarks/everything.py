"""Every feature, through each interface, on inputs that no code was tuned for."""

import tempfile
from copy import replace
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np

from cs231n import plots
from cs231n.classifiers import KNearestNeighbor, LinearSVM, Softmax, linear_svm, softmax
from cs231n.classifiers.neural_net import NeuralNet, initial_layers
from cs231n.data_utils import Splits, load_CIFAR10, load_images, load_splits
from cs231n.datasets.catalog import DATASETS, find_dataset
from cs231n.features import KINDS, load_features
from cs231n.gradient_check import eval_numerical_gradient, grad_check_sparse
from cs231n.net_data import compress
from cs231n.optimum import solve
from cs231n.sweep import cross_validate, sweep
from tests.helpers.handouts import solve_handout

from .knn import K_VALUES
from .measure import REGISTRY, measure_command, measure_seconds, print_timing
from .training import load_cifar10


def _load_datasets() -> dict[str, tuple[Splits, float, float]]:
    """Each with a learning rate and a reg that suit it."""
    data, rng = load_cifar10(), np.random.default_rng(0)
    fine_labels = {f"y_{p}": getattr(data, f"y_{p}") for p in ("train", "val", "dev")}
    fine_labels = {name: 10 * y + rng.integers(10, size=len(y)) for name, y in fine_labels.items()}
    datasets = {
        "digits": (load_splits("digits"), 1e-3, 0.1),
        "CIFAR-10": (data, 1e-7, 3e4),
        "CIFAR-10, float64": (load_splits("cifar10", dtype=np.float64), 1e-7, 3e4),
        "100 classes": (replace(data, **fine_labels), 1e-8, 3e4),
    }
    if find_dataset("fashion-mnist"):
        data = load_splits("fashion-mnist")
        datasets["Fashion-MNIST"] = data, 1e-6, 100
        tiled = replace(
            data, X_train=np.tile(data.X_train, (10, 1)), y_train=np.tile(data.y_train, 10)
        )
        datasets["Fashion-MNIST x10"] = tiled, 1e-6, 100
    return datasets


def benchmark_functions() -> None:
    for name in filter(lambda name: name == "digits" or find_dataset(name), DATASETS):
        print_timing(f"load_splits({name!r})", measure_seconds(partial(load_splits, name)))
    print_timing("load_CIFAR10", measure_seconds(load_CIFAR10))
    datasets = _load_datasets()
    for name, (data, rate, reg) in datasets.items():
        X, y, model = data.X_dev, data.y_dev, LinearSVM()
        jobs = {"train": partial(model.train, data.X_train, data.y_train, rate, reg, 1500)}
        jobs["predict, training set"] = partial(model.predict, data.X_train)
        jobs["solve, 200 components"] = partial(solve, Softmax, data, reg / 10, 200)
        for size in (1, 8):
            regs = reg * np.linspace(1, 2, size)
            jobs[f"sweep of {size}"] = partial(sweep, Softmax, data, [rate], regs)
        for title, job in jobs.items():
            print_timing(f"{name}: {title}", measure_seconds(job, 1, warm_up=False))
        for module, loss in ((linear_svm, "svm_loss"), (softmax, "softmax_loss")):
            for kind in ("naive", "vectorized"):
                job = partial(getattr(module, f"{loss}_{kind}"), model.W, X, y, reg)
                print_timing(f"{name}: {loss}_{kind}, 500 rows", measure_seconds(job))

        def compute_loss(W: np.ndarray) -> float:
            return linear_svm.svm_loss_vectorized(W, X, y, reg)[0]  # noqa: B023

        job = partial(
            grad_check_sparse, compute_loss, model.W, model.loss(X, y, reg)[1], verbose=False
        )
        print_timing(f"{name}: grad_check_sparse", measure_seconds(job))
        if name == "digits":
            print_timing(
                f"{name}: eval_numerical_gradient",
                measure_seconds(partial(eval_numerical_gradient, compute_loss, model.W)),
            )
    data = load_cifar10()
    for batch in (1, 2000):
        job = partial(LinearSVM().train, data.X_train, data.y_train, 1e-9, 3e4, 1500, batch)
        print_timing(f"CIFAR-10: train, batches of {batch}", measure_seconds(job, 1, warm_up=False))
        job = partial(sweep, LinearSVM, data, [1e-9], np.linspace(1e4, 5e4, 8), 1500, batch)
        print_timing(
            f"CIFAR-10: sweep of 8, batches of {batch}", measure_seconds(job, 1, warm_up=False)
        )
    for name, options in (("digits", {}), ("CIFAR-10", {"components": 256}), ("CIFAR-10", {})):
        data, rate, reg = datasets[name]
        job = partial(sweep, LinearSVM, data, [rate], reg * np.linspace(1, 2, 400), **options)
        print_timing(
            f"{name}: sweep of 400 {options or ''}", measure_seconds(job, 1, warm_up=False)
        )


def benchmark_other_data() -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        cifar, custom_path = load_images("cifar10"), str(Path(temporary_directory, "wide.npz"))
        wide_images = cifar.train[:5000].repeat(2, axis=1).repeat(3, axis=2)  # 64 by 96
        np.savez(custom_path, images=wide_images, labels=cifar.y_train[:5000] % 7)
        sources = [("own data", custom_path, None)]
        if find_dataset("fashion-mnist"):
            sources += [(f"Fashion-MNIST, {n:,}", "fashion-mnist", n) for n in (5000, 50_000)]
        for title, name, size in sources:
            options = {"num_train": size, "num_val": 500, "num_test": 500}
            data = load_splits(name, **options)
            compressed, knn = compress(data), KNearestNeighbor()
            net = NeuralNet(
                initial_layers([compressed.X_train.shape[1], 512, len(data.class_names)])
            )
            knn.train(data.X_train, data.y_train)
            jobs = {kind: partial(load_features, name, kind, **options) for kind in KINDS[1:]} | {
                "predict 500": partial(knn.predict, data.X_val, 10),
                "cross_validate": partial(cross_validate, data.X_train, data.y_train, K_VALUES),
                "compress": partial(compress, data),
                "net, 1,500 steps": partial(
                    net.train, compressed.X_train, compressed.y_train, num_iters=1500
                ),
            }
            for job_name, job in jobs.items():
                print_timing(f"{title}: {job_name}", measure_seconds(job, 1, warm_up=False))


def benchmark_plots() -> None:
    data, images = load_cifar10(), load_images("cifar10")
    search = sweep(Softmax, data, [1e-7, 3e-7, 1e-6], np.geomspace(1e3, 1e5, 8), 100, components=64)
    probs, y = search.best.predict_proba(data.X_val), data.y_val
    jobs = {
        "samples": lambda: plots.samples(images),
        "templates": lambda: plots.templates(search.best.W, data),
        "confusion": lambda: plots.confusion(y, probs.argmax(1), data.class_names),
        "worst_mistakes": lambda: plots.worst_mistakes(
            images.train[49_000:], y, probs, data.class_names
        ),
        "curves": lambda: plots.curves("step", {"loss": {"a": probs[:, 0]}}, log=True),
        "search_results": lambda: plots.search_results(search),
        "confidence": lambda: plots.confidence(probs, y),
        "spectrum": lambda: plots.spectrum(1 / np.arange(1.0, 257)),
        "two_losses": lambda: plots.two_losses(*probs.T[:3]),
    }
    for name, job in jobs.items():
        print_timing(f"plots.{name}, to PNG", measure_seconds(lambda job=job: job().render_png()))
    plane, training_explorer = (
        plots.explore_plane(),
        plots.explore_training(LinearSVM, data, 1e-7, 5e4),
    )
    for label, button in plane.buttons.items():
        print_timing(f"explore_plane: {label}", measure_seconds(button.click))
    steps = cycle(training_explorer.step_slider.options)
    print_timing(
        "explore_training: slider",
        measure_seconds(lambda: setattr(training_explorer.step_slider, "value", next(steps))),
    )


def benchmark_commands() -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        handout = Path(temporary_directory, "handout")
        for attempt in ("first", "again"):
            print_timing(
                f"cs231n release, {attempt}",
                measure_command("-m", "cs231n", "release", f"{handout}-{attempt}")[0],
            )
        (config := Path(temporary_directory, "all.toml")).write_text(
            f"notebooks = {list(REGISTRY.lessons)}"
        )
        measure_command("-m", "cs231n", "release", handout, "--config", config)
        solve_handout(REGISTRY, handout)
        for arguments in (
            "--help",
            "hint train",
            "check svm_loss_vectorized",
            "check train_step",
            "check distances_vectorized",
            "check cell_histograms",
            "check net_loss",
            "check",
            "submit",
        ):
            runs = [
                measure_command("-m", "cs231n", *arguments.split(), cwd=handout)[0]
                for _ in range(4)
            ]
            print_timing(f"cs231n {arguments}", float(np.median(runs[1:])))
    for module in ("classifiers", "checks", "sweep", "plots"):
        print_timing(
            f"import cs231n.{module}",
            min(measure_command("-c", f"import cs231n.{module}")[0] for _ in range(3)),
        )


def benchmark_notebooks() -> None:
    script = (
        "import sys, cs231n.instructor.run_notebooks as r; r.execute_notebook(r.Path(sys.argv[1]))"
    )
    for name in REGISTRY.lessons:
        for dataset in ["digits"] if name == "mnist_digits" else ["digits", "cifar10"]:
            elapsed, peak_memory = measure_command(
                "-c", script, REGISTRY.get_notebook_path(name), env={"CS231N_DATASET": dataset}
            )
            print_timing(f"{name}.ipynb on {dataset}", elapsed, f"peak {peak_memory:.2f} GB")
