"""Packed data sets. Users have stored them, so a change of their keys needs a new format."""

import io

import numpy as np

from cs231n.datasets.custom_data import CustomDataset, pack_dataset, read_custom_dataset

IMAGES, LABELS = np.arange(24, dtype=np.uint8).reshape(6, 2, 2), np.arange(6) % 2
DATASET = CustomDataset(IMAGES, LABELS, ["cat", "dog"], 2)
DATASET_ARRAYS = {
    "cs231n_format": 1,
    "images": IMAGES,
    "labels": LABELS,
    "class_names": ["cat", "dog"],
    "num_held_out": 2,
}


def test_datasets_are_packed_in_format_1():
    with np.load(io.BytesIO(pack_dataset(DATASET))) as arrays:
        np.testing.assert_equal(dict(arrays), DATASET_ARRAYS)


def test_format_1_dataset_is_read(tmp_path):
    np.savez(tmp_path / "pets.npz", **DATASET_ARRAYS)
    np.testing.assert_equal(read_custom_dataset(tmp_path / "pets.npz"), DATASET)
