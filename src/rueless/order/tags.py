"""Labels that are sets of classes. A model sees each set as one whole number, from which its classes can be read."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sized
from functools import lru_cache
from math import comb
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.cells import Verbatim
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.order.labels import MAX_CLASSES, ClassNames

# With more, the numbers of the sets would not fit a float.
MOST_TAGS = 8
SEPARATOR = ";"
_BINOMIALS = [[comb(top, size) for top in range(MAX_CLASSES + MOST_TAGS)] for size in range(1, MOST_TAGS + 1)]
# The parts of a list as Python, numpy or JSON write it.
_LISTED = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,'"][^,]*)""")


def set_number(tags: Iterable[int]) -> float:
    """The set's place in the combinatorial number system, once the least blanks have filled it to `MOST_TAGS`."""
    members = sorted(tag + MOST_TAGS for tag in tags)
    filled = [*range(MOST_TAGS - len(members)), *members]
    return float(sum(row[member] for row, member in zip(_BINOMIALS, filled, strict=True)))


@lru_cache(4_096)
def tags_in(number: float) -> tuple[int, ...]:
    rest, members = int(number), []
    for row in reversed(_BINOMIALS):
        members.append(member := bisect_right(row, rest) - 1)
        rest -= row[member]
    return tuple(member - MOST_TAGS for member in reversed(members) if member >= MOST_TAGS)


class TagSets(ClassNames):
    """A label is a list of classes, or text with semicolons between them. An empty list, or ``";"``, is no class."""

    def cells(self, labels: Any, rows: int, name: str) -> list[Any]:
        """numpy would take lists of one length for a matrix."""
        if np.ndim(labels if hasattr(labels, "shape") else 0) > 1:
            raise InputError(f"{name} must hold a list of classes for each row, not a matrix.")
        given = labels.to_pylist() if hasattr(labels, "to_pylist") else labels
        is_column = isinstance(given, Iterable) and isinstance(given, Sized) and not isinstance(given, str)
        return super().cells(np.fromiter(given, object) if is_column else given, rows, name)

    def label(self, number: float) -> Any:
        if np.isnan(number):
            return np.nan
        return sorted((ClassNames.label(self, tag) for tag in tags_in(number)), key=str)

    def stored(self, label: Any) -> Any:
        return SEPARATOR.join(sorted(map(str, (self._parts(label) or {}).values()))) or SEPARATOR

    def renumbered(self, numbers: Floats, names: list[Any]) -> Floats:
        now = super().renumbered(np.arange(len(names), dtype=float), names).astype(np.intp)
        sets, places = np.unique(numbers, return_inverse=True)
        found = [each if np.isnan(each) else set_number(now[list(tags_in(each))]) for each in sets.tolist()]
        return np.array(found)[places]

    def _parts(self, label: object) -> dict[str, object] | None:
        if isinstance(label, str) and self._key(label) is not None:
            text = label.strip()
            is_listed = text.startswith("[") and text.endswith("]")
            names: list[Any] = list(map("".join, _LISTED.findall(text[1:-1]))) if is_listed else text.split(SEPARATOR)
            names = [name.strip() for name in names if name.strip()]
        elif isinstance(label, Iterable) and not isinstance(label, str | bytes | dict):
            names = [name.item() if isinstance(name, np.generic) else name for name in label]
        else:
            return super()._parts(label)
        parts: dict[str, object] = {}
        for name in names:
            key = self._key(Verbatim(name) if isinstance(name, str) else name)
            if key is None or SEPARATOR in key:
                raise InputError(f"{quoted(name)} cannot be a tag. A tag needs a name without a semicolon.")
            parts.setdefault(key, name)
        if len(parts) > MOST_TAGS:
            raise InputError(f"This label has {len(parts)} tags, and the limit is {MOST_TAGS} a row.")
        return parts

    def _numbered(self, parts: dict[str, object]) -> float:
        # Sorted, so that the order in which they were typed numbers nothing.
        return set_number([int(self._entered(key, parts[key])) for key in sorted(parts)])
