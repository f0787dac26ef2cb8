"""Costs that are far from all of an item's earlier ones, such as 1530 typed for 15.3."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rueless.core.arrays import Flags, Floats, Ints, read_only
from rueless.core.evolve import evolve
from rueless.core.wording import quoted
from rueless.decide.learner import Feedback
from rueless.decide.solving.oracle import Oracle, loss_sign
from rueless.decide.widening import padded

# A slipped decimal point is a factor of 10, which leaves room for the usual ups and downs.
_FACTOR = 7.0
# A wild cost also lies outside the item's range by so many times the range's width.
_WIDTHS = 3.0
# The fewest losses by which to judge a new one, and by which to call an item steady.
_LEAST_SEEN, _STEADY_SEEN = 4, 10
# An item whose costs keep jumping is believed, so that spikes are learnt, and hostile costs cannot hide.
_MOST_DOUBTED = 2
# On some costs, such as latencies, jumps are nearly always real. Waiting for each cost 1.8% on one such history.
_ENOUGH_CREDIT, _MOST_CREDIT = 2, 4
_MOST_KEPT = 5


class Doubt(NamedTuple):
    """A wild loss, and the nearest earlier one. ``ask`` is None for an observed round, and ``item`` for a total."""

    ask: str | None
    item: int | None
    loss: float
    nearest: float
    is_tamed: bool


@dataclass(frozen=True, eq=False)
class CostWatch:
    """Finds wild losses, by keeping the range of each item's losses so far.

    A wild loss stays out of the range unless it is borne out, which means that the item's next loss is wild too.

    Attributes:
        seen: How many losses of each item are in its range, counted up to ten.
        doubted: How often each item has been doubted since a wild loss of its was last believed.
        is_in_doubt: The items whose latest loss was doubted.
        phases: Where in the main cycle each item was last doubted. A jump that comes there again is borne out too.
        credit: How many more jumps have lately been borne out than not. With enough, the learner is told a wild loss as
            it is, unless that is also far beyond every other item's.
        doubts: The latest few that have not been borne out.
    """

    low: Floats
    high: Floats
    seen: NDArray[np.int8]
    doubted: NDArray[np.int8]
    is_in_doubt: Flags
    phases: Floats
    credit: int = 0
    doubts: tuple[Doubt, ...] = ()

    @classmethod
    def start(cls, dim: int) -> Self:
        none = np.zeros(dim, dtype=np.int8)
        return cls(
            low=np.full(dim, np.inf),
            high=np.full(dim, -np.inf),
            seen=none,
            doubted=none,
            is_in_doubt=np.zeros(dim, dtype=bool),
            phases=np.full(dim, np.nan),
        )

    def widened(self, dim: int) -> Self:
        return evolve(
            self,
            low=padded(self.low, dim, np.inf),
            high=padded(self.high, dim, -np.inf),
            seen=padded(self.seen, dim, 0),
            doubted=padded(self.doubted, dim, 0),
            is_in_doubt=padded(self.is_in_doubt, dim, False),
            phases=padded(self.phases, dim, np.nan),
        )

    def screened(
        self, feedback: Feedback, ask: str | None, filled: Ints | None, *, is_full: bool
    ) -> tuple[Self, Feedback]:
        """The watch after this round, and the feedback with the nearest earlier loss in place of each wild one.

        A ``filled`` loss is a copy of an earlier one, so it bears nothing out.
        """
        losses = losses_by_item(feedback, self.low.size)
        is_seen, is_wild = ~np.isnan(losses), self._wild(losses)
        if feedback.losses is None and not is_wild[is_seen].all():
            is_wild[:] = False
        if filled is not None:
            is_seen[filled] = False
        seen = np.minimum(self.seen + is_seen, _STEADY_SEEN)
        if not (is_wild.any() or self.is_in_doubt.any()):
            return evolve(self, low=np.fmin(self.low, losses), high=np.fmax(self.high, losses), seen=seen), feedback
        phase = feedback.phases[0].share if feedback.phases else np.nan
        # A feature may explain a jump, and can be learnt only from jumps that are believed.
        has_recurred = (self.phases == phase) | (self.doubted >= (1 if feedback.inputs.features else _MOST_DOUBTED))
        is_believed = is_wild & is_seen & (self.is_in_doubt | has_recurred)
        is_doubted = is_wild & is_seen & ~is_believed
        in_range = np.where(is_wild & ~is_believed, np.clip(losses, self.low, self.high), losses)
        credit = int(np.clip(self.credit + np.where(is_wild, 1, -1)[is_seen & self.is_in_doubt].sum(), 0, _MOST_CREDIT))
        is_tamed = is_wild & ~is_believed & self._may_wait(losses, credit, is_full=is_full)
        kept = [
            each for each in self.doubts if not (is_believed.any() if each.item is None else is_believed[each.item])
        ]
        if is_doubted.any():
            kept += _doubts(feedback, in_range, ask, is_doubted=is_doubted, is_tamed=is_tamed)
        watch = type(self)(
            low=np.fmin(self.low, in_range),
            high=np.fmax(self.high, in_range),
            seen=seen,
            doubted=np.where(is_believed, np.int8(0), self.doubted + is_doubted),
            is_in_doubt=np.where(is_seen, is_doubted, self.is_in_doubt),
            phases=np.where(is_doubted, phase, self.phases),
            credit=credit,
            doubts=tuple(kept[-_MOST_KEPT:]),
        )
        return watch, _with_losses(feedback, in_range, is_tamed, is_full=is_full) if is_tamed.any() else feedback

    def surprising(self, losses: Floats) -> Flags:
        """Which losses are wild or, for an item that has few earlier ones, far larger than any other so far."""
        sizes = np.sort(np.abs(losses[~np.isnan(losses)]))
        other = max(self.high.max(), -self.low.min(), *sizes[-2:-1], 0.0)
        return self._wild(losses) | ((self.seen < _LEAST_SEEN) & (np.abs(losses) > 3 * _FACTOR * (other or np.inf)))

    def _may_wait(self, losses: Floats, credit: int, *, is_full: bool) -> Flags:
        """Which of these losses, were they wild, the learner can afford not to know until they are borne out."""
        is_beyond_all = np.abs(losses) > _FACTOR * max(self.high.max(), -self.low.min())
        is_steady = self.high - self.low < np.minimum(np.abs(self.low), np.abs(self.high))
        # Under partial feedback, a fall is soon checked by playing the item, and a true rise may not be seen again.
        may_wait = is_full | (is_steady & (self.seen == _STEADY_SEEN) & (losses > self.high))
        return np.asarray(is_beyond_all | (may_wait & (credit < _ENOUGH_CREDIT)))

    def _wild(self, losses: Floats) -> Flags:
        is_wild = ((losses < self.low) | (losses > self.high)) & (self.seen >= _LEAST_SEEN)
        if (items := np.flatnonzero(is_wild)).size:
            loss, low, high = losses[items], self.low[items], self.high[items]
            nearest = np.clip(loss, low, high)
            # Costs that cross 0 or are often 0, such as prices and payoffs, have their scale from the range's far end.
            size, least = np.maximum(-low, high), np.maximum(np.maximum(low, -high), 0.0)
            is_other_size = (np.abs(loss) > _FACTOR * size) | (loss * np.sign(nearest) < least / _FACTOR) & (least > 0)
            is_far = np.abs(loss - nearest) > _WIDTHS * (high - low)
            # One value and 0 are all that a yes-or-no cost ever shows.
            is_wild[items] = is_other_size & is_far & (size > 0) & ((loss != 0) | (high > low))
        return np.asarray(is_wild)


def losses_by_item(feedback: Feedback, dim: int) -> Floats:
    """Each item's loss in a round, with NaN for what was not told. A total is shared among the played items."""
    if (losses := feedback.unguessed) is not None:
        return losses
    losses = np.full(dim, np.nan)
    if (played := feedback.played) is not None and played.used.size:
        losses[played.used] = feedback.total / np.abs(played.amounts).sum()
    return losses


def _with_losses(feedback: Feedback, tamed: Floats, is_tamed: Flags, *, is_full: bool) -> Feedback:
    if feedback.losses is None:
        return evolve(feedback, total=_total(feedback, tamed))
    losses, guessed = read_only(np.where(is_tamed, tamed, feedback.losses)), feedback.guessed
    if is_full:
        guessed = is_tamed if guessed is None else is_tamed | guessed
    return evolve(
        feedback, losses=losses, guessed=guessed, total=feedback.played.dot(losses) if feedback.played else 0.0
    )


def _doubts(feedback: Feedback, tamed: Floats, ask: str | None, *, is_doubted: Flags, is_tamed: Flags) -> list[Doubt]:
    if (losses := feedback.losses) is None:
        nearest = _total(feedback, tamed)
        return [Doubt(ask, item=None, loss=feedback.total, nearest=nearest, is_tamed=bool(is_tamed.any()))]
    return [
        Doubt(ask, item, loss=float(losses[item]), nearest=float(tamed[item]), is_tamed=bool(is_tamed[item]))
        for item in np.flatnonzero(is_doubted)[:_MOST_KEPT].tolist()
    ]


def _total(feedback: Feedback, shares: Floats) -> float:
    assert feedback.played is not None
    return float(np.abs(feedback.played.amounts) @ shares[feedback.played.used])


def doubt_note(doubt: Doubt, oracle: Oracle, is_heeded: bool) -> str:
    """``is_heeded`` says whether the policy learns from the tamed costs."""
    given, nearest = (f"{loss_sign(oracle) * each + 0.0:.7g}" for each in (doubt.loss, doubt.nearest))
    what = f"The total {given}"
    if doubt.item is not None:
        name = quoted(oracle.items[doubt.item]) if oracle.items else f"item {doubt.item}"
        what = f"The value {given} for {name}"
    sentence = f"{what} is far from all its earlier ones, of which the nearest is {nearest}."
    if is_heeded and doubt.is_tamed:
        return f"{sentence} It counts in the totals, but is learnt from only if the next one bears it out."
    return sentence
