"""Tiny data sets: in the official file formats, and as custom data."""

import gzip
import pickle
import struct
import tarfile

import numpy as np
from PIL import Image

from cs231n.data_utils import load_images
from cs231n.datasets.file_formats import CIFAR_BATCHES, IDX_FILES

BATCH_ROWS = np.random.default_rng(0).integers(256, size=(6, 4, 3072), dtype=np.uint8)
BATCH_LABELS = np.arange(24, dtype=np.uint8).reshape(6, 4) % 10

CUSTOM_LABELS = np.repeat(np.arange(3), [30, 20, 10])  # sorted by class, and imbalanced
RGB_IMAGES = np.random.default_rng(0).integers(0, 256, (60, 6, 8, 3), np.uint8)
RGB_IMAGES[:, 0, 0] = CUSTOM_LABELS[:, np.newaxis]  # the first pixel of an image is its label
GREY_IMAGES = RGB_IMAGES[..., 0]


def write_cifar(root, binary):
    directory = root / f"cifar-10-batches-{'bin' if binary else 'py'}"
    directory.mkdir(parents=True)
    for name, rows, labels in zip(CIFAR_BATCHES, BATCH_ROWS, BATCH_LABELS, strict=True):
        if binary:
            np.column_stack([labels, rows]).tofile(directory / f"{name}.bin")
        else:
            (directory / name).write_bytes(
                pickle.dumps({b"data": rows, b"labels": labels.tolist()}, 4)
            )
    return directory


def archive_cifar(batch_directory, output_directory):
    variant = "binary" if batch_directory.name.endswith("bin") else "python"
    path = output_directory / f"cifar-10-{variant}.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        archive.add(batch_directory, batch_directory.name)
    return path


def write_mnist(directory):
    directory.mkdir(parents=True)
    for name in IDX_FILES:
        if "images" in name:
            content = struct.pack(">4I", 2051, 4, 28, 28) + BATCH_ROWS[0, :, :784].tobytes()
        else:
            content = struct.pack(">2I", 2049, 4) + BATCH_LABELS[0].tobytes()
        (directory / f"{name}.gz").write_bytes(gzip.compress(content))
    return directory


def write_npz(directory, images=RGB_IMAGES, labels=CUSTOM_LABELS, **other_arrays):
    """Write the custom data set "My Pets.npz", and return its path as a string."""
    np.savez(directory / "My Pets.npz", images=images, labels=labels, **other_arrays)
    return str(directory / "My Pets.npz")


def write_image_directory(parent):
    """Write RGB_IMAGES as the custom data set pets/, with the classes "9", "10" and "cat"."""
    for index, (image, label) in enumerate(zip(RGB_IMAGES, CUSTOM_LABELS, strict=True)):
        path = parent / "pets" / ["9", "10", "cat"][label] / f"{index:02}.PNG"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    return parent / "pets"


def load_all_images(dataset):
    images = load_images(str(dataset))
    return np.concatenate([images.train, images.test])
