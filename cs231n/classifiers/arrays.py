"""Type aliases for arrays. Shapes use N examples, D features, C classes."""

from collections.abc import Callable

from cs231n._support.arrays import Floats, Labels

__all__ = ["Floats", "Labels", "ScoreLoss"]

# A score loss maps scores (N, C) and labels (N,) to losses (N,) and their gradients (N, C).
type ScoreLoss = Callable[[Floats, Labels], tuple[Floats, Floats]]
