"""What one policy was charged in each round, and which cells of the history those charges rest on."""

import heapq
from array import array
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.decide.fees import Fees

_MOST_CELLS = 8


class LargestCost(NamedTuple):
    """The cost that made the largest part of a round's charge. ``size`` is that charge without its sign."""

    size: float
    round: int
    item: int
    cost: float


class Charges:
    """One policy's charge in each round.

    Attributes:
        largest: A cell for each of the rounds with the largest charges.
        fees: The switching costs of decisions that no engine made.
    """

    def __init__(self) -> None:
        self.largest: list[LargestCost] = []
        self.fees: Fees | None = None
        self._charges, self._filled_shares = array("d"), array("f")
        # Of the cost and of the amount played: the part on filled-in cells, and the whole.
        self._on_filled, self._in_all = np.zeros(2), np.zeros(2)
        self._filled_cells = self._cells = 0

    def __len__(self) -> int:
        return len(self._charges)

    def add(self, costs: Floats, amounts: Floats, is_filled: Flags | None = None, fee: float = 0.0) -> None:
        """Charge the next round. ``is_filled`` is given in every round of a history with gaps, or in none.

        ``fee`` is what switching cost, and is negative among payoffs.
        """
        charge = float(costs @ amounts) + fee
        if len(self.largest) < _MOST_CELLS or abs(charge) > self.largest[0].size:
            item = int(np.abs(costs * amounts).argmax())
            push = heapq.heappush if len(self.largest) < _MOST_CELLS else heapq.heapreplace
            push(self.largest, LargestCost(abs(charge), len(self), item, float(costs[item])))
        self._charges.append(charge)
        if is_filled is not None:
            sizes = np.abs([costs * amounts, amounts])
            on_filled, in_all = sizes @ is_filled, sizes.sum(axis=1)
            self._on_filled += on_filled
            self._in_all += in_all
            self._filled_shares.append(_share(on_filled, in_all))
            self._filled_cells += int(np.count_nonzero(is_filled))
            self._cells += is_filled.size

    def move_last_to(self, round: int) -> None:
        """Put the latest charge in its place, where its round was told after later ones."""
        last = len(self) - 1
        for values in filter(None, (self._charges, self._filled_shares)):
            values.insert(round, values.pop())
        self.largest = sorted(
            cell._replace(round=round if cell.round == last else cell.round + (cell.round >= round))
            for cell in self.largest
        )

    @property
    def by_round(self) -> Floats:
        return np.frombuffer(self._charges)

    @property
    def missing_share(self) -> float:
        """The share of all the cells, played or not, that were filled in."""
        return self._filled_cells / (self._cells or 1)

    @property
    def filled_share(self) -> float:
        """The share of the total that rests on filled-in cells."""
        return _share(self._on_filled, self._in_all)

    @property
    def filled_by_round(self) -> Floats:
        return np.array(self._filled_shares or np.zeros(len(self)), dtype=np.float64)


def _share(parts: Floats, wholes: Floats) -> float:
    """By cost or by amount, whichever is more: a gap that was filled with 0 is a guess too."""
    return max(part / whole if whole else 0.0 for part, whole in zip(parts.tolist(), wholes.tolist(), strict=True))
