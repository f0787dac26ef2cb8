"""What stands in for a missing cost: the item's last known one or, until there is one, the median of the round's costs.

Replays, live runs and the engine all fill their gaps here. What was filled in never counts as known.
"""

import numpy as np

from rueless.core.arrays import Floats, read_only
from rueless.core.evolve import evolve
from rueless.decide.learner import Feedback


def filled_in(rounds: Floats, known: Floats | None) -> tuple[Floats, Floats]:
    """Rounds of costs with a stand-in for each that is not finite, and each item's last known cost after them.

    ``known`` holds the last known costs before these rounds. In both, NaN is for an item that has had none.
    """
    if (is_given := np.isfinite(rounds)).all():
        return rounds, rounds[-1]
    latest = np.maximum.accumulate(np.where(is_given, np.arange(len(rounds))[:, None], -1), axis=0)
    whole = np.where(latest < 0, np.nan if known is None else known, np.take_along_axis(rounds, latest, axis=0))
    known = whole[-1].copy()
    for round in np.flatnonzero(np.isnan(whole).any(axis=1)):
        is_unknown = np.isnan(whole[round])
        others = whole[round, is_given[round] if is_given[round].any() else ~is_unknown]
        whole[round, is_unknown] = np.median(others) if others.size else 0.0
    return whole, known


def with_gaps_filled(feedback: Feedback, known: Floats | None) -> tuple[Feedback, Floats]:
    """Under full feedback, the feedback with a loss for each closed item too, and each item's last known loss."""
    losses = feedback.itemised
    guessed = np.isnan(losses)
    if known is not None and (unknown := np.isnan(known)).any():
        feedback = evolve(feedback, unknown=unknown)
    if not guessed.any():
        return feedback, losses
    feedback = evolve(feedback, unknown=guessed) if known is None else feedback
    whole, known = filled_in(losses[None], known)
    return evolve(feedback, losses=read_only(whole[0]), guessed=guessed), known
