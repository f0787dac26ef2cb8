"""Under full feedback, standing in for the losses of closed items that were not told."""

import numpy as np

from rueless.core.arrays import Floats, read_only
from rueless.core.evolve import evolve
from rueless.decide.learner import Feedback


def with_gaps_filled(feedback: Feedback, known: Floats | None) -> tuple[Feedback, Floats]:
    """The feedback with a loss for every item, and each item's last known loss, which is NaN until it has one."""
    losses = feedback.itemised
    guessed = np.isnan(losses)
    if known is not None and (unknown := np.isnan(known)).any():
        feedback = evolve(feedback, unknown=unknown)
    if not guessed.any():
        return feedback, losses
    feedback = evolve(feedback, unknown=guessed) if known is None else feedback
    known = losses if known is None else np.where(guessed, known, losses)
    told = known[~np.isnan(known)]
    whole = np.where(np.isnan(known), np.median(told) if told.size else 0.0, known)
    return evolve(feedback, losses=read_only(whole), guessed=guessed), known
