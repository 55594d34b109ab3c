from dataclasses import replace

import numpy as np
import pytest

from cs231n.classifiers import Softmax
from cs231n.data_utils import Images, load_images, load_splits
from cs231n.features import KINDS, Design, create_extractor, load_features
from cs231n.optimum import solve
from cs231n.sweep import sweep

SMALL_DESIGN = {"num_filters": 8}


@pytest.fixture(scope="module")
def digit_images():
    return load_images("digits")


def create_images(pixels):
    labels = np.arange(len(pixels)) % 2
    return Images("synthetic", ["a", "b"], pixels[:-4], labels[:-4], pixels[-4:], labels[-4:], 4, 4)


@pytest.mark.parametrize("seed", range(4))
def test_hog_is_invariant_to_brightness_contrast_and_inversion(seed):
    rng = np.random.default_rng(seed)
    pixels = rng.integers(100, size=(3, 12, 16, 3)).astype(np.uint8)
    extract_hog = create_extractor("hog", pixels, Design(num_bins=8))
    for changed in (pixels + 50, 2 * pixels, 255 - pixels):
        assert np.allclose(extract_hog(changed), extract_hog(pixels), atol=2e-3)


@pytest.mark.parametrize(
    "shape", [(8, 8), (28, 28), (9, 20, 3), (70, 61, 3), (2, 5), (1, 2, 3), (3, 2, 3)]
)
@pytest.mark.parametrize("scale", [np.uint8(1), -0.01])
def test_features_are_standardized_for_any_image_shape_and_scale(shape, scale):
    pixels = scale * np.random.default_rng(0).integers(256, size=(24, *shape), dtype=np.uint8)
    data = load_features(create_images(pixels), "+".join(KINDS), **SMALL_DESIGN)
    X = data.X_train[:, :-1]
    assert X.dtype == np.float32 and np.isfinite(data.X_test).all() and data.image_shape == shape
    assert np.allclose(X.mean(axis=0), 0, atol=1e-3) and np.all(data.X_val[:, -1] == 1)
    assert np.allclose(X.std(axis=0), X.any(axis=0), atol=1e-3)


def test_blank_images_give_zeros():
    data = load_features(
        create_images(np.zeros((12, 8, 8), np.uint8)), "+".join(KINDS), **SMALL_DESIGN
    )
    assert not data.X_test[:, :-1].any()


def test_validation_and_test_images_do_not_affect_other_features(digit_images):
    train, test = digit_images.train.copy(), digit_images.test.copy()
    train[101:], test[1:] = 255, 255
    first, second = (
        load_features(images, "+".join(KINDS), num_train=100, **SMALL_DESIGN)
        for images in (digit_images, replace(digit_images, train=train, test=test))
    )
    assert np.array_equal(first.X_train, second.X_train)
    assert np.allclose(first.X_val[0], second.X_val[0], atol=1e-4)
    assert np.allclose(first.X_test[0], second.X_test[0], atol=1e-4)


def test_splits_match_load_splits():
    options = {"num_train": 90, "num_val": 20, "num_test": 7, "num_dev": 5, "dtype": np.float64}
    features, plain = load_features("digits", "pixels", **options), load_splits("digits", **options)
    std = plain.X_train.std(axis=0)
    for split in ("train", "val", "test", "dev"):
        X, expected = getattr(features, f"X_{split}"), getattr(plain, f"X_{split}")
        assert X.dtype == np.float64
        assert np.allclose(X * std, expected * (std > 0), atol=1e-4)
        assert np.array_equal(getattr(features, f"y_{split}"), getattr(plain, f"y_{split}"))


@pytest.mark.parametrize("kind", ["hog+colour", "patches"])
def test_sweep_and_solve_work_on_features(digit_images, kind):
    data = load_features(digit_images, kind, num_filters=24)
    for model in (solve(Softmax, data, 0.01), sweep(Softmax, data, [0.1], [0.01], 200).best):
        assert np.mean(model.predict(data.X_test) == data.y_test) > 0.94


@pytest.mark.parametrize(
    "kind, options, message",
    [
        ("color", {}, "colour"),
        ("hog", {"num_bins": 0}, "num_bins"),
        ("patches", {"stride": 1.5}, "stride"),
        ("hog", {"num_test": 301}, "300 images"),
        ("hog", {"dtype": int}, "float32"),
    ],
)
def test_error_explains_an_invalid_option(digit_images, kind, options, message):
    with pytest.raises(ValueError, match=message):
        load_features(digit_images, kind, **options)


@pytest.mark.parametrize("mirror", [False, True])
def test_features_are_flip_invariant_only_with_mirror(mirror):
    images = load_images("digits")
    datasets = (images, replace(images, test=images.test[:, :, ::-1]))
    plain, flipped = (
        load_features(data, "hog+patches", mirror=mirror, num_filters=8) for data in datasets
    )
    assert np.allclose(plain.X_test, flipped.X_test, atol=1e-3) == mirror
