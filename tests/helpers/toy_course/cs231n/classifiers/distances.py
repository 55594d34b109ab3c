"""Two lessons share this module."""

import numpy as np


def squared_distances(A, B):
    """From each row of A (N, D) to each row of B (M, D), as (N, M)."""
    ### BEGIN SOLUTION
    lengths = np.sum(A**2, axis=1)[:, np.newaxis] + np.sum(B**2, axis=1)
    return lengths - 2 * A @ B.T
    ### END SOLUTION


def nearest_gap(A, B):
    """The squared distance (N,) from each row of A to the nearest row of B."""
    ### BEGIN SOLUTION
    return squared_distances(A, B).min(axis=1)
    ### END SOLUTION
