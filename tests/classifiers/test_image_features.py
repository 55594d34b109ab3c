import numpy as np
import pytest
from scipy import ndimage, signal

from cs231n.classifiers import image_features


@pytest.fixture(params=range(4))
def rng(request):
    return np.random.default_rng(request.param)


def iterate_cells(shape, cell):
    """Yield the index of each cell, and the slices that select its pixels."""
    for n, i, j in np.ndindex(shape[0], shape[1] // cell, shape[2] // cell):
        yield (n, i, j), np.s_[n, i * cell : (i + 1) * cell, j * cell : (j + 1) * cell]


def test_interior_gradients_equal_twice_numpy_gradient(rng):
    images = rng.random(rng.integers(3, 8, 3))
    dx, dy = image_features.image_gradients(images)
    assert np.allclose(dx[:, :, 1:-1], 2 * np.gradient(images, axis=2)[:, :, 1:-1])
    assert np.allclose(dy[:, 1:-1], 2 * np.gradient(images, axis=1)[:, 1:-1])
    assert not dx[:, :, [0, -1]].any() and not dy[:, [0, -1]].any()


def test_orientation_histograms_match_numpy(rng):
    cell, num_bins = rng.integers(2, 5), rng.integers(1, 10)
    dx, dy = rng.normal(size=(2, 2, 2 * cell, 3 * cell))
    result = image_features.cell_histograms(
        *image_features.orientation_bins(dx, dy, num_bins), cell, num_bins
    )
    for index, pixel_slices in iterate_cells(dx.shape, cell):
        gradients = (dx + 1j * dy)[pixel_slices]
        angles = np.angle(gradients, deg=True) % 180
        expected, _ = np.histogram(angles, num_bins, (0, 180), weights=abs(gradients))
        assert np.allclose(result[index], expected)


def test_angle_just_below_zero_is_in_the_last_bin():
    bins, _ = image_features.orientation_bins(
        np.float32([1, -1, -1]), np.float32([-1e-20, 0, -0.0]), 9
    )
    assert bins.tolist() == [8, 0, 0]


def test_colour_histograms_match_numpy(rng):
    channels, levels = rng.integers(1, 4), rng.integers(1, 5)
    images = rng.uniform(-0.2, 1.2, (2, 6, 3, channels)).clip(0, 1)
    result = image_features.colour_histograms(images, 3, levels)
    for index, pixel_slices in iterate_cells(images.shape, 3):
        counts, _ = np.histogramdd(images[pixel_slices].reshape(9, -1), levels, [(0, 1)] * channels)
        assert np.allclose(result[index], counts.ravel() / 9)


def test_filter_responses_match_scipy_correlation(rng):
    size, stride, channels = rng.integers(1, 4, 3)
    image, kernel = rng.normal(size=(7, 9, channels)), rng.normal(size=(size, size, channels))
    patches = image_features.extract_patches(image[np.newaxis], size, stride)
    result = image_features.filter_responses(
        patches.reshape(-1, kernel.size), kernel.reshape(-1, 1), 0.3
    )
    expected = signal.correlate(image, kernel, "valid")[::stride, ::stride, 0]
    assert np.allclose(result.reshape(patches.shape[1:3]), np.maximum(expected - 0.3, 0))


def test_average_pool_matches_scipy_uniform_filter(rng):
    maps = rng.normal(size=(2, 6, 9, 4))
    expected = ndimage.uniform_filter(maps, (1, 3, 3, 1))[:, 1::3, 1::3]
    assert np.allclose(image_features.average_pool(maps, 3), expected)
