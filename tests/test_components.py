import numpy as np
from sklearn.decomposition import PCA

from cs231n.components import principal_components


def test_components_match_scikit_learn(digits):
    components, reference = (
        principal_components(digits.X_train, 10),
        PCA(10).fit(digits.X_train[:, :-1]),
    )
    np.testing.assert_allclose(components.variances[:-1], reference.explained_variance_, rtol=0.01)
    assert np.abs(np.diag(reference.components_ @ components.basis[:-1, :-1])).min() > 0.98
    np.testing.assert_allclose(components.basis.T @ components.basis, np.eye(11), atol=1e-9)


def test_whitened_components_have_unit_variance(digits):
    basis = principal_components(digits.X_train, 10).whitened_basis
    np.testing.assert_allclose(np.mean((digits.X_train @ basis) ** 2, axis=0), 1)


def test_randomized_pca_finds_the_leading_components_of_wide_data():
    rng = np.random.default_rng(0)
    pixels = rng.standard_normal((600, 1200)) / np.arange(1, 1201)
    components = principal_components(np.column_stack([pixels, np.ones(600)]), 20)
    expected = np.linalg.svd(pixels, compute_uv=False)[:20] ** 2 / 600
    np.testing.assert_allclose(components.variances[:-1], expected, rtol=0.03)
