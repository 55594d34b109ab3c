"""Features of CIFAR-10, and the softmax classifier on them."""

import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from cs231n._support.parallel import CPU_COUNT
from cs231n.classifiers import Softmax
from cs231n.data_utils import Splits, load_images
from cs231n.features import load_features

from .measure import compare_timings, measure_command, print_timing

PATCHES_SCRIPT = """
from pathlib import Path
from benchmarks.features import compute_softmax_accuracy, load_features
data = load_features("cifar10", "patches", num_test=10_000, **{design})
Path({result!r}).write_text(f"{{compute_softmax_accuracy(data, {reg}):.3f}}")
"""


def train_softmax(data: Splits, reg: float = 0.001) -> Softmax:
    """Train with the notebook's learning rate schedule."""
    model = Softmax()
    for seed, rate in enumerate([0.1, 0.03, 0.01, 0.003]):
        model.train(data.X_train, data.y_train, rate, reg=reg, num_iters=1500, seed=seed)
    return model


def compute_softmax_accuracy(data: Splits, reg: float = 0.001) -> float:
    return float(np.mean(train_softmax(data, reg).predict(data.X_test) == data.y_test))


def _compute_scikit_hog(pixels: Any) -> Any:
    from skimage.color import rgb2gray
    from skimage.feature import hog

    return np.array([hog(grey, 9, (8, 8), (1, 1)) for grey in rgb2gray(pixels)])


def benchmark_hog() -> None:
    images = load_images("cifar10")
    blocks = np.array_split(np.concatenate([images.train, images.test]), 60)

    def compute_hog() -> Splits:
        return load_features(images, "hog", num_test=10_000)

    with ProcessPoolExecutor(CPU_COUNT) as pool:  # scikit-image mostly holds the GIL
        jobs = {
            "HOG of 60,000 images": compute_hog,
            "scikit-image, a process for each core": lambda: list(
                pool.map(_compute_scikit_hog, blocks)
            ),
        }
        compare_timings(jobs, rounds=3)
    print(f"  Softmax on it: test accuracy {compute_softmax_accuracy(compute_hog()):.3f}")


def _benchmark_patch_design(title: str, reg: float, **design: int) -> None:
    with TemporaryDirectory() as directory:
        result = Path(directory, "accuracy")
        code = PATCHES_SCRIPT.format(design=design, reg=reg, result=os.fspath(result))
        elapsed, peak_memory = measure_command("-c", code, cwd=Path(__file__).parent.parent)
        print_timing(
            title, elapsed, f"peak {peak_memory:.2f} GB, test accuracy {result.read_text()}"
        )


def benchmark_patches() -> None:
    _benchmark_patch_design("patch features and softmax, as in the notebook", reg=0.001)


def benchmark_large_patches() -> None:
    _benchmark_patch_design(
        "the same with 1,200 filters, mirrored", reg=0.01, num_filters=1200, mirror=True
    )
