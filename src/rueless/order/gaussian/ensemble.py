"""A committee of Gaussian processes: exact ones for the first labels, and scalable ones from then on."""

from dataclasses import replace
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.threads import one_blas_thread
from rueless.order.gaussian.committee import Committee
from rueless.order.gaussian.exact import ExactProcesses
from rueless.order.gaussian.scalable import ScalableProcesses

EXACT_LABELS = 1_024
# The scalable members are tried on these latest labels first, so that they start with a record.
_TRIAL = 256
_ROWS_AT_ONCE = 4_096
_BLOCK_CELLS = 500_000


class Ensemble:
    """Gaussian processes and the `Committee` that combines them, trained together on the labels as they are told.

    Each label is scored against the prediction from all labels told before it, so the state depends on the order of
    the tells alone. A verdict is the mean of each column of the labels, then the first one's deviation. Labels are
    measured from ``origin``. What is fixed before any label is known goes by the first ``basis`` points.
    """

    def __init__(self, points: Floats, groups: Ints, origin: float, basis: int | None = None) -> None:
        self._points, self._basis, self._count, self._columns = points, basis, 0, 0
        self._members: ExactProcesses | ScalableProcesses = ExactProcesses(points, groups)
        self._committee = Committee(ExactProcesses.members, origin)

    def extend(self, points: Floats) -> None:
        """Go on with these points, which only have more rows."""
        self._points = points
        self._members.extend(points)

    def verdicts(self, rows: Ints) -> Floats:
        blocks, none = np.split(rows, range(_ROWS_AT_ONCE, rows.size, _ROWS_AT_ONCE)), np.empty((0, self._columns))
        return np.concatenate([self._committee.verdicts(*self._members.moments(block), none) for block in blocks])

    def learn(self, rows: Ints, labels: Floats) -> Floats:
        """The verdict from just before each label. A column that is new was 0 in all earlier labels."""
        if self._count and labels.shape[1] > self._columns:
            self._members.widen(labels.shape[1] - self._columns)
        self._columns, done = labels.shape[1], 0
        verdicts = np.full((len(rows), self._columns + 1), np.nan)
        while done < len(rows):
            members = self._members
            room = EXACT_LABELS - self._count if isinstance(members, ExactProcesses) else _BLOCK_CELLS // self._columns
            block = slice(done, done := min(done + room, len(rows)))
            if self._count == 0 and isinstance(members, ExactProcesses):
                means, variances = members.begin(rows[block], labels[block])
                verdicts[1:done] = self._committee.verdicts(means[1:], variances[1:], labels[1:done])
            else:
                verdicts[block] = self._committee.verdicts(*members.add(rows[block], labels[block]), labels[block])
            self._count += done - block.start
            if isinstance(members, ExactProcesses) and self._count == EXACT_LABELS:
                self._outgrow(members)
        return verdicts

    def memo(self) -> dict[str, Any]:
        """What `resume` needs beside the labels. The factors are large, and are worked out again."""
        members, committee = self._members, self._committee
        summed = members.summed if isinstance(members, ScalableProcesses) else None
        memo = {"count": self._count, "summed": summed, "logs": members.relevance.logs}
        return {**memo, "sums": committee.sums, "state": committee.state}

    def resume(self, rows: Ints, labels: Floats, memo: dict[str, Any]) -> None:
        (self._count, self._columns), summed = labels.shape, memo["summed"]
        self._committee.sums, self._committee.state = memo["sums"], memo["state"]
        relevance = replace(self._members.relevance, logs=memo["logs"])
        if summed is None:
            self._members = ExactProcesses(self._points, relevance.groups)
            self._members.begin(rows, labels, relevance)
        else:
            self._members = ScalableProcesses(self._points, relevance, rows[:summed], labels[:summed], self._basis)
            self._members.add(rows[summed:], labels[summed:], is_scored=False)

    def _outgrow(self, exact: ExactProcesses) -> None:
        rows, labels = exact.told
        with one_blas_thread():
            relevance = exact.relevance.tempered(self._points[rows], labels)
        self._members = ScalableProcesses(self._points, relevance, rows[:-_TRIAL], labels[:-_TRIAL], self._basis)
        self._committee = self._committee.succeeded_by(ScalableProcesses.members)
        self._committee.verdicts(*self._members.add(rows[-_TRIAL:], labels[-_TRIAL:]), labels[-_TRIAL:])
