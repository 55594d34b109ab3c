"""Array type aliases. In array shapes, N counts examples, D features and C classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.floating]
type Labels = NDArray[np.integer]
