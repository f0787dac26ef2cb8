"""Under partial feedback, how far to follow a second forecast, such as the user's hint."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.forecasting.prediction import Prediction
from rueless.decide.learner import Feedback

_CREDIT_MEMORY = 0.99


@dataclass(frozen=True)
class HintTrust:
    """Learns how far to move our forecast towards a hint, by regressing our errors on the hint's departures from it.

    The fields are fading sums. The first four are of the squared departures, their products with our errors, our
    squared errors, and the observations. ``excess`` over ``amount`` is the hint's own mean error.
    """

    departures: float = 0.0
    agreement: float = 0.0
    errors: float = 0.0
    count: float = 0.0
    excess: float = 0.0
    amount: float = 0.0

    @property
    def bias(self) -> float:
        """By how much the hint usually overstates an item."""
        return self.excess / self.amount if self.amount else 0.0

    @property
    def share(self) -> float:
        """How much of a departure to follow: the slope by least squares, less its standard error, within [0, 1]."""
        if self.count < 3 or not self.departures:
            return 0.0
        slope = self.agreement / self.departures
        error = math.sqrt(max(self.errors / self.departures - slope**2, 0.0) / (self.count - 1))
        return min(max(slope - error, 0.0), 1.0)

    @property
    def doubt(self) -> float:
        """The size of the errors that remain, relative to those without the hint."""
        share = self.share
        remaining = self.errors - 2 * share * self.agreement + share**2 * self.departures
        return math.sqrt(max(remaining, 0.0) / self.errors) if self.errors else 1.0

    def followed(self, own: Prediction, hint: Floats) -> Prediction:
        """Our own prediction, moved towards the hint by `share`. The hint is NaN where it is silent."""
        is_silent = np.isnan(hint)
        mean = own.mean + self.share * (hint - self.bias - own.mean)
        optimistic = own.mean if own.optimistic is None else own.optimistic
        # What the hint explains needs no exploring.
        optimistic = np.where(is_silent, optimistic, mean + self.doubt * (optimistic - own.mean))
        return own._replace(mean=np.where(is_silent, own.mean, mean), optimistic=optimistic)

    def judged(self, own: Floats, hint: Floats, feedback: Feedback) -> Self:
        """The trust after a round for which we had forecast ``own``, and the hint had said ``hint``."""
        departures, hinted, played = np.nan_to_num(hint - own), 1.0 - np.isnan(hint), feedback.played
        if feedback.losses is not None or played is None:
            return self.after(departures, feedback.itemised - own, hinted)
        sums = played.dot(departures), feedback.total - played.dot(own), played.dot(hinted)
        return self.after(*np.array(sums)[:, None])

    def after(self, departures: Floats, errors: Floats, amounts: Floats) -> Self:
        """The trust after more observations. Each has a departure, our error, and the amount of the hinted items."""
        judged = ~np.isnan(errors) & (amounts != 0)
        departures, errors, amounts = departures[judged], errors[judged], amounts[judged]
        sums = {"excess": (departures - errors) @ amounts, "amount": amounts @ amounts}
        # Until the bias is known, a departure may be nothing else.
        if self.amount:
            departures = departures - self.bias * amounts
            sums |= {"departures": departures @ departures, "agreement": departures @ errors}
            sums |= {"errors": errors @ errors, "count": errors.size}
        return type(self)(**{name: _CREDIT_MEMORY * old + float(sums.get(name, 0)) for name, old in vars(self).items()})
