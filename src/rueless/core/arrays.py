"""Array types."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]
# Of dtype TEXT, which numpy's type stubs lose through most operations.
Texts = NDArray[Any]

TEXT = np.dtypes.StringDType()

_Array = TypeVar("_Array", bound=np.ndarray[Any, Any])


def evenly_spaced(size: int, most: int) -> Ints:
    """At most so many positions, from the first to the last."""
    return np.linspace(0, size - 1, min(size, most)).round().astype(np.intp)


def read_only(array: _Array) -> _Array:
    """Lock an array that both a learner and its caller hold."""
    array.flags.writeable = False
    return array
