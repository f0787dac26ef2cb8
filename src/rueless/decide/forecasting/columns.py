"""The inputs of a regression, by name, so that a feature or a cycle may come and go."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats

Names = tuple[str, ...]


class Columns(NamedTuple):
    """The named inputs of a regression. ``values`` has one row for each name, and one column for each case."""

    names: Names
    values: Floats

    def lined_up(self, names: Names, absent: float) -> Floats:
        """The rows of these names, with ``absent`` throughout for a name that is not here."""
        if names == self.names:
            return self.values
        places = {name: place for place, name in enumerate(self.names)}
        padded = np.concatenate([self.values, np.full((1, self.values.shape[1]), absent, self.values.dtype)])
        return padded[[places.get(name, -1) for name in names]]

    def where(self, is_kept: Iterable[bool]) -> "Columns":
        rows = [row for row, keep in enumerate(is_kept) if keep]
        return Columns(tuple(self.names[row] for row in rows), self.values[rows])

    def holding(self, values: Floats) -> "Columns":
        return Columns(self.names, values)


def named(rows: Mapping[str, Floats]) -> Columns:
    return Columns(tuple(rows), np.array(list(rows.values())))


def numbered(stem: str, values: Floats) -> Columns:
    return Columns(_numbered_names(stem, len(values)), values)


@lru_cache(maxsize=256)
def _numbered_names(stem: str, count: int) -> Names:
    return tuple(f"{stem} {number}" for number in range(count))


def joined(parts: Sequence[Columns]) -> Columns:
    names = tuple([name for part in parts for name in part.names])
    return Columns(names, np.concatenate([part.values for part in parts]))


def united(known: Names, more: Iterable[str]) -> Names:
    return known if known == more else tuple(dict.fromkeys((*known, *more)))
