"""Compiling a function on its first call."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """Within it, ``np.random`` is numba's own generator, and leaves numpy's alone."""
    try:
        return cast(_Function, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:
        # No folder can be written to, so each process compiles anew.
        return cast(_Function, numba.njit(nogil=True)(function))
