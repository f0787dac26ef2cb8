"""The test by which rows drawn at random limit how many of the sought rows are still unread.

Suppose that the pool holds R sought rows. A row is drawn from u waiting ones, of which a share q is sought if R is
right. Multiplying the evidence by (1 − b·x) / (1 − b·q), with x = 1 for a sought row and a bet b fixed beforehand,
keeps its mean. So by Ville's inequality it ever reaches 1/risk with a chance of at most that risk. Rows that are read
by rank between the draws only change u and q. The evidence rises with R, and falls whenever a row is taken for sought,
so one test serves for all larger totals, and a row without a label is taken for sought.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Flags, Floats

# A bolder bet wins sooner if the draws find nothing, and a more cautious one if they find several. Spreading the stake
# over several bets costs more than it saves.
_BET = 0.7
# Each new start of the draws gets this share of the stake that the earlier ones have left.
_START_SHARE = 0.95
_SHARES_DRAWN = np.linspace(0.004, 0.996, 125)


class Draws(NamedTuple):
    """One batch of rows, drawn without replacement from those that were waiting.

    Attributes:
        waiting: How many were, and ``taken`` how many of all the other rows may be sought ones.
        hits: Whether each drawn row may be a sought one.
        is_start: Whether the batch before it was ranked, so that a new stake is placed.
    """

    waiting: int
    taken: int
    hits: Flags
    is_start: bool


class Evidence:
    """What these draws say against each total of sought rows."""

    def __init__(self, batches: Sequence[Draws], risk: float) -> None:
        self._batches, self._goal = batches, -np.log(risk)
        self._starts = np.cumsum([0, *(each.hits.size for each in batches)])[:-1][[each.is_start for each in batches]]

    def rules_out(self, total: int) -> bool:
        """Whether the pool is proven to hold fewer sought rows than this."""
        return bool(self._batches) and bool(self._logs(total).max() >= self._goal)

    def least_ruled_out(self, low: int, high: int) -> int:
        """The least total above ``low`` that is ruled out, given that ``high`` is."""
        while high - low > 1:
            low, high = (low, middle) if self.rules_out(middle := (low + high) // 2) else (middle, high)
        return high

    def stake(self, total: int, *, starts: bool) -> float:
        """The log of the evidence now, with a new start's stake if one is made."""
        held = float(self._logs(total)[-1]) if self._batches else -math.inf
        return float(np.logaddexp(held, _stake_of(self._starts.size))) if starts else held

    def share_to_draw(self, stake: float, *, found: float, left: float, recall: float) -> float:
        """The share of the waiting rows that a proof is likely to take, if ``left`` of them are sought."""
        hits = left * _SHARES_DRAWN
        spare = (found + hits) / recall + 0.5 - found - left
        logs = stake + hits * math.log1p(-_BET) + _BET * (hits - spare * np.log1p(-_SHARES_DRAWN))
        return float(_SHARES_DRAWN[passes.argmax()]) if (passes := logs >= self._goal).any() else 1.0

    def _logs(self, total: int) -> Floats:
        """The log of the evidence after each draw."""
        hits, waiting, taken = self._steps
        shares = np.clip((total - taken) / waiting, 0.0, 1.0)
        sums = np.append(0.0, np.cumsum(np.log1p(-_BET * hits) - np.log1p(-_BET * shares)))
        logs = np.full(hits.size, -np.inf)
        for number, start in enumerate(self._starts.tolist()):
            logs[start:] = np.logaddexp(logs[start:], _stake_of(number) + sums[start + 1 :] - sums[start])
        return logs

    @cached_property
    def _steps(self) -> Floats:
        """For each draw: whether it hit, the rows that were waiting, and the sought rows that may have been gone."""
        steps = [
            (each.hits, each.waiting - np.arange(each.hits.size), each.taken + np.cumsum(each.hits) - each.hits)
            for each in self._batches
        ]
        return np.hstack(steps, dtype=float)


def _stake_of(start: int) -> float:
    return math.log(_START_SHARE) + start * math.log1p(-_START_SHARE)
