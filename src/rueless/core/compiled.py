"""Compiling a function on its first call. numba is loaded only then, since that takes a second."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property, partial
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

_Function = TypeVar("_Function", bound=Callable[..., Any])

_SUMS = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
_calls_to_interpret = ContextVar("calls to interpret", default=0)


def compiled(function: _Function) -> _Function:
    """Compile a function on its first call. Within it, ``np.random`` is numba's generator, and leaves numpy's alone."""
    return cast(_Function, _LazilyCompiled(function, {}))


def compiled_sums(function: _Function) -> _Function:
    """As `compiled`, but sums may be taken in any order, which lets them use vector instructions."""
    return cast(_Function, _LazilyCompiled(function, _SUMS))


def compiled_unless(is_slight: Callable[..., bool], *, is_strict: bool = False) -> Callable[[_Function], _Function]:
    """As `compiled_sums`, but within `short_lived`, small calls run as plain Python, which saves loading numba.

    ``is_slight`` takes the function's own arguments, and says whether a call is that small. With ``is_strict``, sums
    keep their order, so that both forms round alike.
    """
    options = {"error_model": "numpy"} if is_strict else _SUMS
    return cast(Any, partial(_LazilyCompiled, options=options, is_slight=is_slight))  # type: ignore[no-any-return]


@contextmanager
def short_lived() -> Iterator[None]:
    """In a process that ends soon, run the first small calls of `compiled_unless` in Python. Rounding may differ."""
    token = _calls_to_interpret.set(100)
    try:
        yield
    finally:
        _calls_to_interpret.reset(token)


class _LazilyCompiled:
    def __init__(self, function: Any, options: dict[str, Any], is_slight: Callable[..., bool] | None = None) -> None:
        self._function, self._options, self._is_slight = function, options, is_slight

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        may_interpret = "numba" not in sys.modules and _calls_to_interpret.get()
        if may_interpret and self._is_slight and self._is_slight(*arguments, **keywords):
            _calls_to_interpret.set(_calls_to_interpret.get() - 1)
            with np.errstate(all="ignore"):
                return self.interpreted(*arguments, **keywords)
        return self.compiled(*arguments, **keywords)

    @cached_property
    def interpreted(self) -> Any:
        return self._calling("interpreted")

    @cached_property
    def compiled(self) -> Any:
        import numba

        from rueless.core.compiled_cache import ForgivingCache

        dispatcher = numba.njit(nogil=True, **self._options)(function := self._calling("compiled"))
        # This is all that cache=True does. It fails if no folder can be written to; then each process compiles anew.
        with suppress(RuntimeError):
            dispatcher._cache = ForgivingCache(function)  # noqa: SLF001 (numba offers no other way)
        return dispatcher

    def _calling(self, form: str) -> Any:
        """A copy of the function, in which the lazy functions that it calls have this form too."""
        function, names = self._function, dict(self._function.__globals__)
        for name in function.__code__.co_names:
            if isinstance(names.get(name), _LazilyCompiled):
                names[name] = getattr(names[name], form)
        return FunctionType(function.__code__, names, function.__name__, function.__defaults__)
