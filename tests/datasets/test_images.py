"""Conversion of image arrays and image files in a custom data set."""

from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image

from cs231n._support.errors import BadFileError
from cs231n.data_utils import load_images
from cs231n.datasets.catalog import list_dataset_files
from tests.helpers.fake_data import (
    GREY_IMAGES,
    RGB_IMAGES,
    load_all_images,
    write_image_directory,
    write_npz,
)

OPAQUE_ALPHA = np.full((60, 6, 8, 1), 255, np.uint8)


@pytest.fixture
def image_directory(tmp_path):
    return write_image_directory(tmp_path)


@pytest.mark.parametrize(
    "images, expected",
    [
        (RGB_IMAGES.transpose(0, 3, 1, 2), RGB_IMAGES),
        (np.concatenate([RGB_IMAGES, OPAQUE_ALPHA], axis=-1), RGB_IMAGES),
        (np.stack([0 * GREY_IMAGES, GREY_IMAGES], axis=-1), 255 - GREY_IMAGES),
        (GREY_IMAGES[:, np.newaxis], GREY_IMAGES),
        (np.stack([GREY_IMAGES] * 3, axis=-1), GREY_IMAGES),
        (RGB_IMAGES.astype(np.int64), RGB_IMAGES),
        (RGB_IMAGES.astype(np.uint16) * 257, RGB_IMAGES),
        (RGB_IMAGES / 127.5 - 1, RGB_IMAGES),
        (GREY_IMAGES > 99, (GREY_IMAGES > 99).astype(np.uint8)),
    ],
)
def test_any_layout_gives_the_same_pixels(tmp_path, images, expected):
    np.testing.assert_allclose(
        load_all_images(write_npz(tmp_path, images)),
        load_all_images(write_npz(tmp_path, expected)),
        atol=1e-4,
    )


def test_large_images_are_scaled_down(tmp_path):
    large = np.kron(GREY_IMAGES[:, :4, :4], np.ones((32, 32), np.uint8))
    small = load_all_images(write_npz(tmp_path, large))
    assert small.shape == (60, 64, 64)
    np.testing.assert_array_equal(
        small[:, ::16, ::16], load_all_images(write_npz(tmp_path, GREY_IMAGES[:, :4, :4]))
    )


def test_directory_equals_its_npz_and_other_files_are_ignored(image_directory, tmp_path):
    for name in (".DS_Store", "cat/._1.png", "cat/Thumbs.db", "notes.txt", "__MACOSX/1.png"):
        (image_directory / name).parent.mkdir(exist_ok=True)
        (image_directory / name).write_text("not an image")
    assert load_images(str(image_directory)).class_names == ["9", "10", "cat"]
    assert len(list_dataset_files(str(image_directory))) == 60
    np.testing.assert_array_equal(
        load_all_images(image_directory), load_all_images(write_npz(tmp_path))
    )


def test_orientation_size_alpha_and_bit_depth_are_normalized(image_directory):
    upright = RGB_IMAGES[0, ::-1]
    exif = Image.Exif()
    exif[0x0112] = 6  # Orientation: rotate 90° clockwise for display
    Image.fromarray(np.rot90(upright)).save(image_directory / "cat/rotated.png", exif=exif)
    Image.new("L", (900, 1200), 40).save(image_directory / "cat/large.jpg")
    Image.new("RGBA", (3, 3)).save(image_directory / "cat/transparent.png")
    Image.fromarray(np.full((6, 8), 257 * 90, np.uint16)).save(image_directory / "cat/16_bit.png")
    images = load_all_images(image_directory)
    assert images.shape == (64, 6, 8, 3)
    for expected in (upright, 40, 255, 90):
        assert (images == expected).all(axis=(1, 2, 3)).sum() == 1


def test_error_names_an_unreadable_image(image_directory):
    (image_directory / "cat/truncated.jpg").write_bytes(b"\xff\xd8\xff")
    with pytest.raises(BadFileError, match=r"cat/truncated\.jpg"):
        load_images(str(image_directory))


@pytest.mark.parametrize(
    "relative_path, message", [("9", "no subdirectories"), ("..", "'pets' has no images")]
)
def test_error_explains_the_expected_directory_layout(image_directory, relative_path, message):
    with pytest.raises(BadFileError, match=message):
        load_images(str(image_directory / relative_path))


@pytest.mark.filterwarnings("error")
def test_oversized_png_is_rejected_before_decoding(image_directory):
    Image.new("1", (12000, 12000)).save(path := image_directory / "cat/huge.png")
    path.write_bytes(path.read_bytes()[:100])  # decoding it would fail with another message
    with pytest.raises(BadFileError, match=r"cat/huge.png.*12000x12000.*50,000,000.*save it again"):
        load_images(str(image_directory))


def test_pixel_limit_does_not_apply_to_jpeg(image_directory, monkeypatch):
    monkeypatch.setattr("cs231n.datasets.images.MAX_DECODED_PIXELS", 10_000)
    Image.new("L", (400, 400), 40).save(image_directory / "cat/large.jpg")
    assert len(load_all_images(image_directory)) == 61


def test_memory_error_names_the_source_and_the_remedy(image_directory, monkeypatch):
    monkeypatch.setattr(Image, "alpha_composite", Mock(side_effect=MemoryError))
    with pytest.raises(BadFileError, match=r"pets.*not enough memory.*smaller images"):
        load_images(str(image_directory))
