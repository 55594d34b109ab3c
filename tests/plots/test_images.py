import numpy as np
import pytest

from cs231n import plots
from cs231n.classifiers import Softmax
from cs231n.data_utils import load_images, load_splits
from cs231n.plots.images import normalize_templates


def test_template_keeps_pixel_order_and_drops_the_bias():
    W = np.zeros((13, 2))
    W[1 * 6 + 0 * 3 + 2, 1], W[-1] = 1, 99
    tiles = normalize_templates(W, (2, 2, 3))
    assert np.argwhere(tiles != 0.5).tolist() == [[1, 1, 0, 2]]


def test_confusion_puts_true_classes_in_rows():
    figure = plots.confusion(np.array([0, 0, 1]), np.array([1, 1, 1]), ["a", "b"])
    assert figure.axes[0].images[0].get_array().tolist() == [[0, 2], [0, 1]]


def test_perfect_model_has_no_worst_mistakes():
    assert "No mistakes" in repr(
        plots.worst_mistakes(np.ones((2, 8, 8)), np.arange(2), np.eye(2), "ab")
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("C, count, shape", [(2, 25, (4, 9, 3)), (41, 5, (6, 5))])
def test_figures_render_for_any_class_count_and_image_shape(tmp_path, C, count, shape):
    path = str(tmp_path / "custom.npz")
    labels = np.repeat([f"$a_very_long_name_^{c}$" for c in range(C)], count)
    np.savez(path, images=np.random.default_rng(0).random((len(labels), *shape)), labels=labels)
    images, data = load_images(path), load_splits(path)
    explorer = plots.explore_training(Softmax, data, 0.1, 0.01, num_iters=2)
    assert len(explorer.template_axes) == min(2, C // 2)
    mistakes = plots.worst_mistakes(
        images.test, images.y_test, np.eye(C)[0 * images.y_test], data.class_names
    )
    for figure in (plots.samples(images), plots.templates(explorer.snapshots[2], data), mistakes):
        assert figure.render_png().startswith(b"\x89PNG")
    assert ("40 of 41" in repr(plots.samples(images))) == (C == 41)


def test_only_images_with_a_zero_background_are_inverted():
    handwriting, y, scores = load_images("digits").test[:2], np.arange(2), 1 - np.eye(2)
    for images, cmap in ((handwriting, "gray_r"), (handwriting + 50, "gray")):
        assert plots.worst_mistakes(images, y, scores, "ab").axes[0].images[0].cmap.name == cmap
