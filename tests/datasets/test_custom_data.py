"""Validation, label encoding and splitting of a custom data set."""

import numpy as np
import pytest

from cs231n._support.errors import BadFileError
from cs231n.data_utils import load_images, load_splits
from cs231n.datasets.catalog import pack_bundled_files
from tests.helpers.fake_data import (
    CUSTOM_LABELS,
    RGB_IMAGES,
    write_npz,
)


def test_splits_are_stratified_and_shuffled(tmp_path):
    data = load_splits(write_npz(tmp_path), dtype=np.float64)
    splits = [(data.X_train, data.y_train), (data.X_val, data.y_val), (data.X_test, data.y_test)]
    assert [np.bincount(y).tolist() for _, y in splits] == [[18, 12, 6], [6, 4, 2], [6, 4, 2]]
    assert len(np.unique(np.vstack([X for X, _ in splits]), axis=0)) == 60
    for X, y in splits:
        np.testing.assert_allclose(X[:, 0] + data.mean_image[0, 0, 0], y, atol=1e-9)
        assert y.tolist() != sorted(y)


@pytest.mark.parametrize(
    "labels, class_names, expected_names, first_class_name",
    [
        (np.array([10, -1, 7])[CUSTOM_LABELS], None, ["-1", "7", "10"], "10"),
        (np.array([b"dog", b"ant", b"cat"])[CUSTOM_LABELS], None, ["ant", "cat", "dog"], "dog"),
        (np.array(["b", "c", "a"])[CUSTOM_LABELS], ["c", "b", "a"], ["c", "b", "a"], "b"),
        (2 * CUSTOM_LABELS, list("abcde"), ["a", "c", "e"], "a"),
        (CUSTOM_LABELS[:, np.newaxis] + 1.0, list("abc"), ["a", "b", "c"], "a"),
    ],
)
def test_labels_keep_their_names(tmp_path, labels, class_names, expected_names, first_class_name):
    images = load_images(
        write_npz(tmp_path, labels=labels, **({"class_names": class_names} if class_names else {}))
    )
    assert images.class_names == expected_names
    assert {expected_names[y] for y in images.y_train[images.train[:, 0, 0, 0] == 0]} == {
        first_class_name
    }


@pytest.mark.parametrize(
    "arrays, message",
    [
        ({"images": RGB_IMAGES.reshape(60, -1)}, "Reshape"),
        ({"images": RGB_IMAGES[:0], "labels": CUSTOM_LABELS[:0]}, "shape"),
        ({"images": RGB_IMAGES * np.nan}, "finite"),
        ({"images": RGB_IMAGES * 0}, "identical"),
        ({"images": RGB_IMAGES.astype(object)}, "could run code"),
        ({"images": RGB_IMAGES[::2], "labels": CUSTOM_LABELS[::2]}, "at least 50"),
        ({"images": RGB_IMAGES[:54], "labels": CUSTOM_LABELS[:54]}, "'2' has 4"),
        ({"labels": CUSTOM_LABELS * 0}, "only class"),
        ({"labels": CUSTOM_LABELS / 2}, "Use integers"),
        ({"labels": np.eye(3)[CUSTOM_LABELS]}, "one-hot"),
        ({"class_names": ["a", "b"]}, "do not match"),
        ({"cs231n_format": 1}, "changed"),
        ({"cs231n_format": 2}, "Upgrade"),
    ],
)
def test_error_explains_invalid_arrays(tmp_path, arrays, message):
    with pytest.raises(BadFileError, match=f"My Pets.npz.*{message}"):
        pack_bundled_files(write_npz(tmp_path, **arrays))


def test_error_lists_unexpected_array_names(tmp_path):
    np.savez(path := tmp_path / "pets.npz", X=RGB_IMAGES, y=CUSTOM_LABELS)
    with pytest.raises(BadFileError, match="'X', 'y'"):
        load_images(str(path))


def test_truncated_npz_is_rejected(tmp_path):
    np.savez(path := tmp_path / "pets.npz", images=RGB_IMAGES, labels=CUSTOM_LABELS)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(BadFileError, match="damaged"):
        load_images(str(path))
