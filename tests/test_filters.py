import numpy as np
import pytest

from cs231n.data_utils import load_images
from cs231n.features import learn_filters


@pytest.mark.parametrize("seed", range(4))
def test_filters_recover_the_stripes_in_the_images(seed):
    rng = np.random.default_rng(seed)
    stripes = np.tile([0, 255], (8, 4))
    pixels = np.array([stripes, stripes.T] * 20) + rng.normal(size=(40, 8, 8))
    filters = learn_filters(pixels, 24, size=4).pictures.reshape(24, -1)
    for pattern in (stripes[:4, :4], stripes.T[:4, :4]):
        assert np.corrcoef(pattern.ravel(), filters)[0, 1:].max() > 0.99


def test_filters_of_tiny_images_are_not_constant():
    assert learn_filters(load_images("digits").train[:, 2:5, 2:5], 4).pictures.std() > 0.1


def test_patch_of_one_grey_pixel_is_rejected():
    with pytest.raises(ValueError, match="one grey pixel"):
        learn_filters(load_images("digits").train, 4, size=1)
