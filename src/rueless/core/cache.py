"""Keeping the results of slow work for a later process."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


class Cache:
    """Keeps nothing. A live run has one that keeps results in its file."""

    def get(self, name: str, work: Callable[[], Result]) -> Result:
        """The result that is kept under this name, or else that of the work, which must be plain data."""
        return work()


NO_CACHE = Cache()
