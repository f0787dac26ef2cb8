"""The test by which a random sample of frozen guesses limits the number of wrong ones among them all.

Rows are drawn without replacement. The chance of the draws so far under a fixed mixture, divided by their chance were
exactly E of the guesses wrong, is a martingale if E is the truth (Waudby-Smith and Ramdas, 2020). By Ville's
inequality it ever reaches 1/risk with probability at most risk, so it may be looked at after every row.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from rueless.core.arrays import Flags, Floats

# The mixture is a Beta distribution that weighs as much as the draws in which so many errors are expected.
PRIOR_ERRORS = 3.0
_LENGTHS = np.geomspace(1e-4, 1, 120)


@dataclass(frozen=True)
class AuditTest:
    """Judges from a random sample of ``size`` guesses how many can be wrong, and errs with at most the chance ``risk``.

    ``rate`` is the share that was expected to be wrong. It affects only the test's power.
    """

    size: float
    rate: float
    risk: float

    def rules_out(self, least: ArrayLike, drawn: ArrayLike, errors: ArrayLike) -> Flags:
        """Whether so many errors in so many draws rule out that ``least`` guesses or more are wrong."""
        size, drawn, errors = self.size, np.asarray(drawn, dtype=float), np.asarray(errors, dtype=float)
        right = drawn - errors
        # The draws are likeliest at this number of wrong guesses, and ever less likely above it.
        wrong = np.maximum(least, np.minimum(np.floor(errors * (size + 1) / drawn), size - right))
        is_possible, wrong = wrong <= size - right, np.clip(wrong, errors, size - right)
        chance = _falling(wrong, errors) + _falling(size - wrong, right) - _falling(size, drawn)
        prior = PRIOR_ERRORS, PRIOR_ERRORS * (1 - self.rate) / self.rate
        mixture = scipy.special.betaln(prior[0] + errors, prior[1] + right) - scipy.special.betaln(*prior)
        return np.asarray(~is_possible | (mixture - chance >= -np.log(self.risk)))

    def passed_at(self, least: int, is_wrong: Flags, is_unknown: Flags) -> int | None:
        """The first number of draws that rules out ``least`` wrong guesses, however the unknown draws turn out."""
        errors, unknown = np.cumsum(is_wrong), np.cumsum(is_unknown)
        drawn = np.arange(1, errors.size + 1)
        for step in np.flatnonzero(self.rules_out(least, drawn, errors + unknown)).tolist():
            if self.rules_out(least, step + 1, errors[step] + np.arange(unknown[step] + 1)).all():
                return int(step + 1)
        return None

    def more_draws(self, allowed: int, rate: float, drawn: int = 0, errors: int = 0) -> float:
        """How many more draws it takes if the share ``rate`` of them is wrong. Those that are wrong get mended."""
        if (most := self.size - drawn - allowed) <= 0:
            return 0.0
        more = np.maximum(most * _LENGTHS, 1.0)
        found = errors + rate * more
        passes = self.rules_out(allowed + found + 1, drawn + more, found)
        return float(more[passes.argmax()] if passes.any() else most)


def _falling(top: Floats | float, count: Floats) -> Floats:
    """The log of top·(top − 1)·…, with so many factors."""
    return np.asarray(scipy.special.gammaln(top + 1) - scipy.special.gammaln(top - count + 1))
