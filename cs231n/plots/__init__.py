"""The figures of the notebooks: one function for each figure, and one style for all."""

from .curves import confidence, curves, search_map, search_results, spectrum, two_losses
from .explorers import explore_plane, explore_training
from .images import confusion, samples, templates, worst_mistakes

__all__ = [
    "confidence",
    "confusion",
    "curves",
    "explore_plane",
    "explore_training",
    "samples",
    "search_map",
    "search_results",
    "spectrum",
    "templates",
    "two_losses",
    "worst_mistakes",
]
