"""LightGBM's boosted trees.

Importing its Python package takes over a second, since that loads scikit-learn and pandas. So the package is imported
only to fit trees, and they predict through the C interface of the same library.
"""

import ctypes
import runpy
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.errors import RuelessError

# As in LightGBM's c_api.h.
_FLOAT64, _ROW_MAJOR, _NORMAL_PREDICTION, _ALL_TREES = 1, 1, 0, -1


def load_lightgbm() -> ModuleType:
    with _explained():
        import lightgbm
    return lightgbm


def predict_with_trees(model: str, cases: Any) -> Floats:
    """``model`` is the text of trees that were fitted for regression, and ``cases`` has a row for each case."""
    return _loaded(model).predict(np.ascontiguousarray(cases, dtype=np.float64))


class _Booster:
    def __init__(self, model: str) -> None:
        library, self._handle = load_library(), ctypes.c_void_p()
        trees = ctypes.byref(ctypes.c_int())
        _check(library.LGBM_BoosterLoadModelFromString(model.encode(), trees, ctypes.byref(self._handle)))
        weakref.finalize(self, library.LGBM_BoosterFree, self._handle)

    def predict(self, cases: Floats) -> Floats:
        found = np.empty(len(cases))
        matrix = ctypes.c_void_p(cases.ctypes.data), _FLOAT64, *cases.shape, _ROW_MAJOR
        how = _NORMAL_PREDICTION, 0, _ALL_TREES, b"num_threads=1"
        results = ctypes.byref(ctypes.c_int64()), ctypes.c_void_p(found.ctypes.data)
        _check(load_library().LGBM_BoosterPredictForMat(self._handle, *matrix, *how, *results))
        return found


_loaded = lru_cache(maxsize=16)(_Booster)


@cache
def load_library() -> Any:
    """Found and loaded by the package's own module for that, which imports nothing else of it."""
    spec = find_spec("lightgbm")
    assert spec is not None
    with _explained():
        library = runpy.run_path(str(Path(str(spec.origin)).with_name("libpath.py")))["_LIB"]
    library.LGBM_GetLastError.restype = ctypes.c_char_p
    return library


def _check(status: int) -> None:
    if status:
        raise RuelessError(f"LightGBM failed: {load_library().LGBM_GetLastError().decode()}")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RuelessError(
            "LightGBM could not load its OpenMP library. Install that with 'brew install libomp' on macOS or "
            f"'apt install libgomp1' on Debian. The forecaster 'quick' and the model 'linear' need none. {error}"
        ) from error
