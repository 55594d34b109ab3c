"""The official files of CIFAR-10 and MNIST."""

import pickle

import numpy as np
import pytest

from cs231n._support.errors import BadFileError
from cs231n.data_utils import load_CIFAR10, load_images
from tests.helpers.fake_data import (
    BATCH_LABELS,
    BATCH_ROWS,
    archive_cifar,
    write_cifar,
    write_mnist,
)


@pytest.fixture(autouse=True)
def use_empty_data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("CS231N_DATA", str(tmp_path))


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("layout", ["directory", "parent", "archive", "beside archive"])
def test_every_cifar_layout_loads(tmp_path, binary, layout):
    directory = write_cifar(tmp_path / "unpacked", binary)
    roots = {"directory": directory, "parent": directory.parent, "beside archive": tmp_path}
    X_train, y_train, X_test, y_test = load_CIFAR10(
        str(roots.get(layout, archive_cifar(directory, tmp_path)))
    )
    assert X_train.shape == (20, 32, 32, 3) and X_train.dtype == np.float32
    assert X_train[5, 2, 7].tolist() == BATCH_ROWS[1, 1, 2 * 32 + 7 :: 1024].tolist()
    assert X_test[3, 31, 0].tolist() == BATCH_ROWS[5, 3, 31 * 32 :: 1024].tolist()
    assert [*y_train, *y_test] == BATCH_LABELS.ravel().tolist()


@pytest.mark.parametrize("name", ["mnist", "fashion-mnist"])
def test_idx_files_load(tmp_path, name):
    write_mnist(tmp_path / name)
    assert load_images(name).train[2, 1, 3] == BATCH_ROWS[0, 2, 28 + 3]


@pytest.mark.parametrize("name", ["mnist", "fashion-mnist"])
def test_error_names_a_corrupt_idx_file(tmp_path, name):
    directory = write_mnist(tmp_path / name)
    path = directory / "t10k-images-idx3-ubyte.gz"
    for content in (
        path.read_bytes()[:-20],
        (directory / "t10k-labels-idx1-ubyte.gz").read_bytes(),
    ):
        path.write_bytes(content)
        with pytest.raises(BadFileError, match=path.name):
            load_images(name)


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("byte_count", [0, 100, 2 * 3073, None])
def test_error_names_a_truncated_or_missing_batch(tmp_path, binary, byte_count):
    (path,) = write_cifar(tmp_path, binary).glob("data_batch_3*")
    path.unlink() if byte_count is None else path.write_bytes(path.read_bytes()[:byte_count])
    with pytest.raises(BadFileError, match="data_batch_3"):
        load_CIFAR10(tmp_path)


def test_error_names_a_truncated_archive(tmp_path):
    path = archive_cifar(write_cifar(tmp_path / "unpacked", True), tmp_path)
    path.write_bytes(path.read_bytes()[:30_000])
    with pytest.raises(BadFileError, match=path.name):
        load_CIFAR10(tmp_path)


def test_pickle_cannot_run_code(tmp_path):
    class CreatesFileWhenUnpickled:
        def __reduce__(self):
            return open, (str(tmp_path / "created"), "w")

    (write_cifar(tmp_path, binary=False) / "data_batch_1").write_bytes(
        pickle.dumps(CreatesFileWhenUnpickled())
    )
    with pytest.raises(BadFileError, match="open, which is not allowed"):
        load_CIFAR10(tmp_path)
    assert not (tmp_path / "created").exists()
