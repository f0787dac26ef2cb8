"""One prediction from many, weighted by how each has done on the labels so far."""

import math

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.compiled import compiled_unless

# So many deviations to each side hold 90% of a normal variable.
Z90 = 1.6448536269514722
_MEMORY = 0.99
# The places in a committee's state: the fading count of labels, the least and the most label, the log of the stretch,
# the plain count, and the constructor's two numbers.
_MASS, _LOW, _HIGH, _STRETCH, _COUNT, _ORIGIN, _REACH = range(7)


class Committee:
    """Combines several models' predictions into one mean and a calibrated deviation, weighting each by its errors.

    Labels and means are measured from an origin that lies within the labels' range.

    Each member has a fading sum of squared errors, C, and the same with each error divided by the member's own
    variance v, D. Its weight is C⁻⁴·(v·D)⁻². The mixture's deviation is stretched by a factor that rises with each
    miss of the 90% interval and falls with each hit (Gibbs and Candès, 2021).
    """

    def __init__(self, members: int, origin: float, reach: float = 0.5) -> None:
        """Means are held within the range of the labels so far, widened by ``reach`` times itself on each side."""
        self.sums = np.zeros((3, members))
        self.state = np.zeros(7)
        self.state[_ORIGIN], self.state[_REACH] = origin, reach

    def verdicts(self, means: Floats, variances: Floats, labels: Floats) -> Floats:
        """At each step, the combined mean of each column of the labels, then the first column's deviation.

        ``means`` runs over steps, members and columns. After each step that has a label, the members are scored on it.
        """
        verdicts = np.empty((len(means), means.shape[2] + 1))
        means, variances, labels = map(np.ascontiguousarray, (means, variances, labels))
        judge(self.sums, self.state, means, variances, labels, verdicts)
        return verdicts

    def succeeded_by(self, members: int) -> "Committee":
        """A new committee of so many members, which keeps only the range of the labels so far."""
        successor = Committee(members, self.state[_ORIGIN], self.state[_REACH])
        successor.state[[_LOW, _HIGH]] = self.state[[_LOW, _HIGH]]
        return successor


@compiled_unless(lambda *given: given[2].size < 2_000)
def judge(sums: Floats, state: Floats, means: Floats, variances: Floats, labels: Floats, verdicts: Floats) -> None:
    """The work of `Committee.verdicts`, for compiled callers too. It fills ``verdicts``."""
    errors, scales, weights = sums[0], sums[1], sums[2]
    members, columns = means.shape[1], means.shape[2]
    for step in range(len(verdicts)):
        mass, low, high, stretch, count = state[_MASS], state[_LOW], state[_HIGH], state[_STRETCH], state[_COUNT]
        # Early fits can extrapolate wildly.
        least, most = low - state[_REACH] * (high - low), high + state[_REACH] * (high - low)
        best, total, spread, has_erred = -np.inf, 0.0, 0.0, False
        for member in range(members):
            has_erred |= errors[member] > 0
            variance = variances[step, member] * scales[member]
            weights[member] = -4 * math.log(errors[member] + 1e-300) - 2 * math.log(variance + 1e-300)
            best = max(best, weights[member])
        for member in range(members):
            weights[member] = math.exp(weights[member] - best)
            total += weights[member]
        for column in range(columns):
            mean = 0.0
            for member in range(members):
                mean += weights[member] / total * min(max(means[step, member, column], least), most)
            verdicts[step, column] = mean
        for member in range(members):
            apart = min(max(means[step, member, 0], least), most) - verdicts[step, 0]
            spread += weights[member] / total * (variances[step, member] * scales[member] / max(mass, 1.0) + apart**2)
        # Equal labels say nothing of their spread, so their size stands in for it.
        deviation = math.sqrt(spread) * math.exp(stretch) if has_erred else (abs(state[_ORIGIN]) or 1.0) / (1 + mass)
        verdicts[step, columns] = deviation
        if step >= len(labels):
            continue
        for member in range(members):
            square = 0.0
            for column in range(columns):
                square += (min(max(means[step, member, column], least), most) - labels[step, column]) ** 2
            errors[member] = _MEMORY * errors[member] + square
            scales[member] = _MEMORY * scales[member] + square / variances[step, member]
        for column in range(columns):
            state[_LOW], state[_HIGH] = min(state[_LOW], labels[step, column]), max(state[_HIGH], labels[step, column])
        if has_erred:
            is_miss = abs(verdicts[step, 0] - labels[step, 0]) > Z90 * deviation
            state[_STRETCH] = min(max(stretch + max(0.05, 2 / math.sqrt(count + 16)) * (is_miss - 0.1), -8.0), 8.0)
        state[_MASS], state[_COUNT] = _MEMORY * mass + 1, count + 1
