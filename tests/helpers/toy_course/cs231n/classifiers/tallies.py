"""Given: nothing to write here."""

import numpy as np


def tally(labels, num_classes):
    """How often each class occurs in each row of `labels`."""
    return np.eye(num_classes)[labels].sum(axis=1)
