"""Plain data as bytes: a line of JSON, then the arrays' contents. Reading runs no code that the data names."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

_COLLECTIONS: dict[str, type] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}


class NotPlain(TypeError):
    """The value holds something that cannot be stored."""


def pack(value: Any, classes: Mapping[str, type] | None = None) -> bytes:
    """Objects of the given classes are stored as their attributes, and stay shared where they were."""
    names, chunks, size = {kind: name for name, kind in (classes or {}).items()}, [], 0
    met: dict[int, tuple[int, Any]] = {}

    def tree(value: Any) -> Any:
        nonlocal size
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind in _COLLECTIONS.values():
            return [kind.__name__, *map(tree, value)]
        if kind is dict:
            return ["dict", *(tree(each) for pair in value.items() for each in pair)]
        if kind is range:
            return ["range", value.start, value.stop, value.step]
        if kind is bytes:
            return ["bytes", value.hex()]
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            return tree(value.item())
        if id(value) in met:
            return ["again", met[id(value)][0]]
        if kind is np.ndarray and value.dtype.kind in "biuf":
            layout = "F" if np.isfortran(value) else "C"
            found = ["array", value.dtype.str, value.shape, layout, size]
            chunks.append(value.tobytes(layout))
            size += value.nbytes
        elif kind in names:
            found = ["object", names[kind], tree(tuple(value) if isinstance(value, tuple) else dict(vars(value)))]
        else:
            raise NotPlain(kind.__name__)
        met[id(value)] = len(met), value
        return found

    return b"".join([json.dumps(tree(value), separators=(",", ":")).encode(), b"\n", *chunks])


def unpack(data: bytes, classes: Mapping[str, type] | None = None) -> Any:
    end = data.index(b"\n")
    met: list[Any] = []

    def value(tree: Any) -> Any:
        if type(tree) is not list:
            return tree
        tag, *parts = tree
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](map(value, parts))
        if tag == "dict":
            flat = list(map(value, parts))
            return dict(zip(flat[::2], flat[1::2], strict=True))
        if tag == "again":
            return met[parts[0]]
        if tag in ("range", "bytes"):
            return range(*parts) if tag == "range" else bytes.fromhex(parts[0])
        if tag == "array":
            dtype, shape, layout, start = parts
            cells = np.frombuffer(data, dtype, np.prod(shape, dtype=int), end + 1 + start)
            met.append(cells.reshape(shape, order=layout).copy(layout))
        else:
            met.append(_instance((classes or {})[parts[0]], value(parts[1])))
        return met[-1]

    return value(json.loads(data[:end]))


def as_json(value: Any) -> Any:
    """A solver's answer as JSON can hold it. What it cannot becomes text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [as_json(each) for each in (sorted(value, key=str) if isinstance(value, set | frozenset) else value)]
    return value if value is None or type(value) in (bool, int, float, str) else str(value)


def _instance(kind: type, attributes: Any) -> Any:
    if issubclass(kind, tuple):
        return tuple.__new__(kind, attributes)
    made: Any = object.__new__(kind)
    vars(made).update(attributes)
    return made
