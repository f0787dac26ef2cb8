"""Storing plain data as bytes: a line of JSON, then the arrays' contents. A journal's entry is also compressed.

Reading makes only records of the classes in `RECORDS` and, for a snapshot, objects of one package of our own.
"""

import json
import math
import zlib
from dataclasses import fields, is_dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np

from rueless.core.arrays import TEXT
from rueless.core.errors import InputError
from rueless.runs.store.entries import RECORDS
from rueless.runs.store.phrases import PHRASES

_COLLECTIONS: dict[str, type] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
# What zlib writes begins with this byte, and no JSON does. A large entry would hold up every opening of the run.
_ZLIB, _MOST_COMPRESSED = b"x", 2**22


class NotPlain(TypeError):
    """The value holds something that cannot be stored."""


def pack(value: Any, package: str | None = None) -> bytes:
    """Objects of the ``package``'s own classes are stored as their attributes, and stay shared where they were."""
    chunks, size = [], 0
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
        if kind is np.ndarray and value.dtype == TEXT:
            found = ["texts", value.tolist()]
        elif kind is np.ndarray and value.dtype.kind in "biufS":
            layout = "F" if np.isfortran(value) else "C"
            found = ["array", value.dtype.str, value.shape, layout, size]
            chunks.append(value.tobytes(layout))
            size += value.nbytes
        elif package and kind.__module__.startswith(f"{package}."):
            found = ["object", f"{kind.__module__}:{kind.__name__}", tree(_attributes(value))]
        elif _record_class(kind.__name__) is kind:
            found = ["record", kind.__name__, tree(_attributes(value))]
        else:
            raise NotPlain(kind.__name__)
        met[id(value)] = len(met), value
        return found

    return b"".join([json.dumps(tree(value), separators=(",", ":")).encode(), b"\n", *chunks])


def pack_entry(record: Any) -> bytes:
    packed = pack(record)
    if not holds_record(packed) or len(packed) > _MOST_COMPRESSED:
        return packed
    compressor = zlib.compressobj(zdict=PHRASES)
    return compressor.compress(packed) + compressor.flush()


def unpack(data: bytes, package: str | None = None) -> Any:
    data = zlib.decompressobj(zdict=PHRASES).decompress(data) if data.startswith(_ZLIB) else data
    end = data.index(b"\n")
    met: list[Any] = []

    def value(tree: Any) -> Any:
        if type(tree) is not list:
            return tree
        tag, *parts = tree
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](map(value, parts) if list in map(type, parts) else parts)
        if tag == "dict":
            flat = list(map(value, parts))
            return dict(zip(flat[::2], flat[1::2], strict=True))
        if tag == "again":
            return met[parts[0]]
        if tag in ("range", "bytes"):
            return range(*parts) if tag == "range" else bytes.fromhex(parts[0])
        if tag == "array":
            dtype, shape, layout, start = parts
            cells = np.frombuffer(data, dtype, math.prod(shape), end + 1 + start)
            met.append(cells.reshape(shape, order=layout).copy(layout))
        elif tag == "texts":
            met.append(np.array(parts[0], TEXT))
        elif tag == "record":
            met.append(_record(parts[0], value(parts[1])))
        else:
            met.append(_instance(parts[0], package, value(parts[1])))
        return met[-1]

    return value(json.loads(data[:end]))


def holds_record(data: bytes) -> bool:
    return data.startswith((b'["record",', _ZLIB))


@cache
def _record_class(name: str) -> Any:
    return RECORDS.get(name)


def _record(name: str, attributes: dict[str, Any]) -> Any:
    try:
        return _record_class(name)(**attributes)
    except TypeError:
        raise InputError(
            "This run holds what only a newer rueless can read. Upgrade rueless. The file is untouched."
        ) from None


def _attributes(record: Any) -> Any:
    """Of a dataclass only the fields, so that what it has cached is left out."""
    if is_dataclass(record):
        return {each.name: getattr(record, each.name) for each in fields(record)}
    return record._asdict() if hasattr(record, "_asdict") else dict(vars(record))


def _instance(name: str, package: str | None, attributes: Any) -> Any:
    kind = resolve_name(name) if package and name.startswith(f"{package}.") else None
    if not isinstance(kind, type) or f"{kind.__module__}:{kind.__name__}" != name:
        raise NotPlain(name)
    if issubclass(kind, tuple):
        return kind(**attributes)
    made: Any = object.__new__(kind)
    vars(made).update(attributes)
    return made
