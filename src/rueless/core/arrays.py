"""Array types, checks of arrays that users give, and ways to go through a large array in parts."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rueless.core.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]
# Of dtype TEXT, which numpy's type stubs lose through most operations.
Texts = NDArray[Any]

TEXT = np.dtypes.StringDType()
_CACHE_CELLS = 65_536

_Array = TypeVar("_Array", bound=np.ndarray[Any, Any])


def evenly_spaced(size: int, most: int) -> Ints:
    """At most so many positions, from the first to the last."""
    return np.linspace(0, size - 1, min(size, most)).round().astype(np.intp)


def in_cache(size: int, cells_each: int = 1) -> list[slice]:
    """Stretches of ``range(size)`` whose temporary arrays stay in the processor's cache."""
    step = max(_CACHE_CELLS // cells_each, 1)
    return [slice(start, start + step) for start in range(0, size, step)]


def row_blocks(matrix: Floats) -> list[slice]:
    """Blocks of rows to share among threads, of about a million cells. All but the last have a multiple of 128 rows."""
    height = 128 * max(8_192 // matrix.shape[1], 1)
    return [slice(start, start + height) for start in range(0, len(matrix), height)]


def read_only(array: _Array) -> _Array:
    """Lock an array against writing, so that it can be handed out without a copy."""
    array.flags.writeable = False
    return array


def real_array(name: str, value: ArrayLike) -> Floats:
    try:
        return np.array(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}.") from error


def invertible_matrix(name: str, value: ArrayLike) -> Floats:
    matrix = real_array(name, value)
    is_square = matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1] > 0
    if not (is_square and np.isfinite(matrix).all() and np.linalg.matrix_rank(matrix) == len(matrix)):
        raise InputError(f"{name} must be square, finite and invertible.")
    return matrix


def with_room(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """The array, with zeros below if it has fewer rows. It gets some to spare, so that it is seldom copied."""
    if rows <= len(array):
        return array
    larger = np.zeros((rows + rows // 16, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
