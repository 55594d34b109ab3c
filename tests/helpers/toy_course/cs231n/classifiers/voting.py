"""A method that calls another, which calls a function in another module."""

import numpy as np

from .distances import squared_distances
from .tallies import tally


class Voter:
    def __init__(self, points, labels):
        self.points, self.labels = points, labels

    def votes(self, X, k):
        """How many of the k nearest points of each row are in each class, as (N, C)."""
        ### BEGIN SOLUTION
        nearest = np.argsort(squared_distances(X, self.points), axis=1)[:, :k]
        return tally(self.labels[nearest], self.labels.max() + 1)
        ### END SOLUTION

    def predict(self, X, k):
        """The class (N,) with the most votes."""
        ### BEGIN SOLUTION
        return np.argmax(self.votes(X, k), axis=1)
        ### END SOLUTION
