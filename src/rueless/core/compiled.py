"""Compiling a function on its first call."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """Within it, ``np.random`` is numba's own generator, and leaves numpy's alone."""
    return _cached(function)


def compiled_sums(function: _Function) -> _Function:
    """Sums may be taken in any order, which lets them use vector instructions."""
    return _cached(function, fastmath={"reassoc", "contract"}, error_model="numpy")


def _cached(function: _Function, **options: Any) -> _Function:
    try:
        return cast(_Function, numba.njit(cache=True, nogil=True, **options)(function))
    except RuntimeError:
        # No folder can be written to, so each process compiles anew.
        return cast(_Function, numba.njit(nogil=True, **options)(function))
