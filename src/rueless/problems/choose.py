"""Choose k of the items."""

import math
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.checks import one_of, whole_number
from rueless.core.errors import InputError
from rueless.core.wording import counted
from rueless.decide.solving.oracle import Solution
from rueless.problems.problem import Problem


class Choose(Problem):
    """The ``k`` cheapest items or, with ``sense="max"``, the best paying. Exact, for weights of any sign.

    The answer is the list of the chosen items. Of equal items, the first is taken. Some published
    policies need ``domain="nonnegative"``.

    Example:
        >>> Choose(["bus", "train", "bike"], k=2).solve([40, 25, 30]).answer
        ['train', 'bike']
    """

    ratio = 1.0
    request_keys: ClassVar[dict[str, str]] = {"k": "k"}

    def __init__(self, items: Iterable[object], *, k: int = 1, sense: str = "min", domain: str = "any") -> None:
        self._label(items)
        self._k = whole_number("k, the number of items to choose,", k, least=1, most=len(self.items))
        self.sense, self.domain = one_of("sense", sense, ("min", "max")), domain
        self.radius = math.sqrt(self._k)
        self.arguments = {"items": self._labels, "k": k, "sense": sense, "domain": domain}

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> tuple[Problem, Ints]:
        items = np.flatnonzero(is_open)
        return self._remade(items=self._labels_at(items), **changes), items

    def _extended(self, items: Any) -> Problem:
        return self._remade(items=[*self._labels, *items])

    def answer_for(self, vector: Floats) -> list[Any]:
        chosen = np.flatnonzero(self._chosen(vector))
        if chosen.size != self._k:
            raise InputError(f"It has {counted(chosen.size, 'item')}, and this round chooses {self._k:,}.")
        return self._labels_at(chosen)

    def _solve(self, weights: Floats) -> Solution:
        losses = weights * (1 if self.sense == "min" else -1)
        threshold = np.partition(losses, self._k - 1)[self._k - 1]
        chosen = losses < threshold
        chosen[np.flatnonzero(losses == threshold)[: self._k - np.count_nonzero(chosen)]] = True
        return self._selection(chosen)
