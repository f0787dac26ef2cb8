"""Turning any value into one that JSON can hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def as_json(value: Any) -> Any:
    """A solver's answer as JSON can hold it. What it cannot becomes text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [as_json(each) for each in (sorted(value, key=str) if isinstance(value, set | frozenset) else value)]
    return value if value is None or type(value) in (bool, int, float, str) else str(value)
