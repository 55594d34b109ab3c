"""Only the second lesson has this module."""

import numpy as np


def gap_by_loop(A, B):
    """As nearest_gap, one row at a time."""
    ### BEGIN SOLUTION
    return np.array([np.square(B - row).sum(axis=1).min() for row in A])
    ### END SOLUTION
