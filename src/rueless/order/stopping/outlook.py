"""Estimating how many guesses are wrong, and whether to go on learning or to audit. The promise rests on none of it."""

from typing import NamedTuple

import numpy as np
import scipy

from rueless.core.arrays import Flags, Floats
from rueless.order.stopping.audit import AuditTest

# As the labels grow by a factor, the errors among the rest are taken to fall by this power of it.
_LEARNING = 0.35
_MORE_LABELS = np.append(0, np.geomspace(0.004, 1, 24))


class Outlook(NamedTuple):
    """The labels that the best plan still needs: before its audit, and in all."""

    before_audit: float
    needed: float


def error_chances(sureness: Floats, past_sureness: Floats, were_wrong: Flags) -> Floats:
    """Each guess's chance of being wrong, by a logistic curve fitted to past guesses whose labels are now known."""
    centre, scale = past_sureness.mean(), float(np.concatenate([past_sureness, sureness]).std()) or 1.0
    inputs = np.column_stack([np.ones(were_wrong.size), (past_sureness - centre) / scale])
    weights, precision = np.zeros(2), np.diag([0.1, 0.2])
    for _ in range(12):
        chances = scipy.special.expit(inputs @ weights)
        curvature = (inputs.T * chances * (1 - chances)) @ inputs + precision
        weights += np.clip(np.linalg.solve(curvature, inputs.T @ (were_wrong - chances) - precision @ weights), -2, 2)
    return np.asarray(scipy.special.expit(weights[0] + min(weights[1], 0.0) * (sureness - centre) / scale))


def outlook(chances: Floats, *, size: int, labels: int, allowed: int, risk: float) -> Outlook:
    """Find how many more labels to learn from before an audit, so that the fewest are needed in all.

    ``chances`` are those of an error, in a sample of the ``size`` rows without a label. The worst are asked first.
    """
    ordered = np.sort(chances)
    rates, best = np.cumsum(ordered) / np.arange(1, ordered.size + 1), Outlook(size - allowed, size - allowed)
    for more in _MORE_LABELS * (size - allowed):
        if more >= best.needed:
            break
        rate = rates[int((ordered.size - 1) * (1 - more / size))] * (labels / (labels + more)) ** _LEARNING
        needed = more + AuditTest(size - more, usable(rate), risk).more_draws(allowed, rate)
        best = Outlook(more, needed) if needed < best.needed - 1e-9 else best
    return best


def usable(rate: float) -> float:
    return float(np.clip(rate, 1e-4, 0.9))
