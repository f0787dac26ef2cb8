"""Sets that together hold every element."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.errors import InputError
from rueless.core.wording import listed, quoted
from rueless.decide.solving.oracle import Solution
from rueless.problems.problem import Problem, as_list, certified, checked_search, places_of, unit_free
from rueless.problems.search.covers import cover

# Entries passed over by one effort's steps, on a large instance.
_WORK = 30_000_000


class SetCover(Problem):
    """A cheap choice of sets that covers every element. The answer is the list of the sets.

    The ratio is the lesser of 1 + 1/2 + … + 1/k, for sets of at most k elements, and the most sets that hold
    one element. Each answer carries its own, from a Lagrangian bound.

    Args:
        sets: Each set's elements, by name or in a list; or a sparse matrix with a row an element and a column a set.
        elements: What must be covered; by default, whatever the sets hold.

    Example:
        >>> SetCover({"north": "ab", "south": "c", "both": "abc"}).solve([1, 1, 3]).answer
        ['north', 'south']
    """

    request_keys: ClassVar[dict[str, str]] = {"elements": "elements"}

    def __init__(self, sets: Any, *, elements: Iterable[object] | None = None, effort: int = 1, seed: int = 0) -> None:
        self._effort, self._seed = checked_search(effort, seed)
        self.is_named = isinstance(sets, Mapping)
        if hasattr(sets, "tocsr"):
            table = sparse.csr_array(sets.tocsr() != 0)
            wanted = list(range(table.shape[0]) if elements is None else elements)
        else:
            table, wanted = _membership(sets.values() if self.is_named else sets, elements)
        self._label(sets if self.is_named else range(table.shape[1]))
        if not 0 < len(wanted) == table.shape[0]:
            raise InputError("There must be an element to cover, and one name for each row of a matrix.")
        if (bare := np.flatnonzero(np.diff(table.indptr) == 0)).size:
            raise InputError(
                f"No set covers element {listed(wanted[row] for row in bare)}. Add it to a set, or leave it out."
            )
        self._table, self._elements, by_set = table, wanted, table.tocsc()
        self._by_set = by_set.indptr.astype(np.intp), by_set.indices.astype(np.intp)
        self._by_element = table.indptr.astype(np.intp), table.indices.astype(np.intp)
        harmonic = (1 / np.arange(1, np.diff(by_set.indptr).max() + 1)).sum()
        self.ratio = float(min(harmonic, np.diff(table.indptr).max()))
        # No set of an answer is spare, and an optimum needs no spare one.
        self.radius = math.sqrt(min(table.shape))
        if self.is_named:
            members = np.split(by_set.indices, by_set.indptr[1:-1])
            sets = {name: [wanted[row] for row in rows] for name, rows in zip(self._labels, members, strict=True)}
        self.arguments = {"sets": sets if self.is_named else table, "elements": wanted, "effort": effort, "seed": seed}

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> tuple[Problem, Ints]:
        items, rows = np.flatnonzero(is_open), np.arange(len(self._elements))
        if changes:
            rows = np.unique(places_of(as_list(changes["elements"]), self._elements, "element"))
        elements = [self._elements[row] for row in rows.tolist()]
        table = self._table[rows][:, items].tocsc()
        members = ([elements[row] for row in each.tolist()] for each in np.split(table.indices, table.indptr[1:-1]))
        sets = dict(zip(self._labels_at(items), members, strict=True))
        return SetCover(sets, elements=elements, effort=self._effort, seed=self._seed), items

    def _extended(self, items: Any) -> Problem:
        if not (isinstance(items, Mapping) and self.arguments and "sets" in self.arguments):
            raise InputError("Give each new set of a set cover with its elements, as in {'west': ['a', 'b']}.")
        return self._remade(sets={**self.arguments["sets"], **items})

    def answer_for(self, vector: Floats) -> list[Any]:
        chosen = self._chosen(vector)
        if (bare := np.flatnonzero(self._table @ chosen.astype(float) == 0)).size:
            raise InputError(f"It does not cover {listed(self._elements[row] for row in bare)}.")
        return self._labels_at(np.flatnonzero(chosen))

    def _solve(self, weights: Floats) -> Solution:
        weights, chosen = unit_free(weights), np.zeros(weights.size, dtype=np.intp)
        steps = self._effort * min(20 + weights.size // 3, 500, 10 + _WORK // (self._table.nnz + 20 * weights.size))
        bound = cover(self._by_set, self._by_element, weights, best=chosen, steps=steps, seed=self._seed)
        return self._selection(chosen > 0, certified(float(weights @ chosen), bound, self.ratio))


def _membership(sets: Any, elements: Iterable[object] | None) -> tuple[sparse.csr_array, list[object]]:
    try:
        if isinstance(sets, np.ndarray | str) or hasattr(sets, "columns"):
            raise TypeError("for a table of zeros and ones, pass scipy.sparse.csr_array(table)")
        # Sorted, since the order within a Python set differs between runs.
        held = [sorted(set(members), key=str) for members in sets]
        wanted = sorted({each for members in held for each in members} if elements is None else set(elements), key=str)
    except TypeError as error:
        raise InputError(f"Give each set as a collection of elements, not {quoted(sets)}: {error}.") from error
    rows = {element: row for row, element in enumerate(wanted)}
    pairs = [(rows[each], column) for column, members in enumerate(held) for each in members if each in rows]
    entries = tuple(np.array(pairs, dtype=np.intp).reshape(-1, 2).T)
    return sparse.csr_array((np.ones(len(pairs), dtype=bool), entries), shape=(len(wanted), len(held))), wanted
