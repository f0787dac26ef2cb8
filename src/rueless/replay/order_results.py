"""What a replay of a pool finds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.notes import Conclusion
from rueless.order.stopping.rule import StopRule
from rueless.replay.tabular import Tabular


@dataclass(frozen=True, kw_only=True, eq=False)
class SearchGoal:
    """What a search was for. ``sought`` is how many such rows the pool holds, which only a replay knows."""

    name: Any
    recall: float | None
    confidence: float
    sought: int | None


@dataclass(frozen=True, kw_only=True, eq=False)
class OrderResult:
    """How one policy did. A policy that draws its order is run several times; the arrays are its first run.

    Attributes:
        loss: The mean squared error, or the share of mistakes, per charged row. It is a weighted mean where the rows
            have weights, and is averaged over the runs. A row whose label was set aside as wild is not charged.
        loss_se: The standard error of that average, and 0 for a single run.
        runs: The number of runs.
        coverage: The share of labels within their 90% intervals. None for classes.
        order: The rows, first to last.
        predictions: Each row's prediction, by its position in X; NaN for a row that was not predicted.
        stds: Their standard deviations. None for classes.
        confidences: Each predicted class's chance of being right. None for numbers.
        errors: Each run's squared errors or mistakes, weighted, in the order of its picks; 0 where not charged.
        asked: With ``max_error`` or ``budget``, the mean number of rows that were asked for. ``loss`` is then taken on
            the final label or guess of every row that was not in hand.
        error: With ``max_error``, the share of those rows that really ended wrong, by the mean of the runs.
        curve: The number of labels at each stage, and the loss had the work stopped there. One pair a row.
        promised: With ``max_error``, the share of the runs that made the promise before the budget ran out.

    Under ``find``, ``loss`` is the share of the sought rows that was missed, ``curve`` has the rows read and the rows
    found, and ``promised`` is about ``recall``.
    """

    loss: float
    loss_se: float
    runs: int
    coverage: float | None = None
    order: Ints = field(repr=False)
    predictions: np.ndarray[Any, Any] = field(repr=False)
    stds: Floats | None = field(default=None, repr=False)
    confidences: Floats | None = field(default=None, repr=False)
    errors: Floats = field(repr=False)
    asked: float | None = None
    error: float | None = None
    curve: Floats | None = field(default=None, repr=False)
    promised: float | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class OrderReplay(Tabular):
    """What each order would have lost.

    Attributes:
        rows: The number of rows.
        baseline: The loss of always predicting the labels' mean, or their commonest class.
        policies: The results by name.
        gain: The loss of ``random`` over that of ``auto``, where both ran, the second is not 0, and no wild label
            misled either for much of its loss.
        gain_interval: Its 95% interval, for the sampling of random orders.
        notes: What was left out, filled in, set aside or contradicted, in sentences.
        conclusion: What to make of it, in one sentence.
        in_hand: In a replay that stops early, how many labels it began with.
        advised: The policy that the conclusion recommends in place of the one that it judged, if any.
        instead: What to do in place of going live, where the conclusion speaks against that.
        set_aside: The rows whose labels were set aside as wild.
    """

    rows: int
    baseline: float
    policies: dict[str, OrderResult]
    gain: float | None = None
    gain_interval: tuple[float, float] | None = None
    notes: tuple[str, ...]
    conclusion: Conclusion
    labels: np.ndarray[Any, Any] = field(repr=False)
    rule: StopRule | None = field(default=None, repr=False)
    goal: SearchGoal | None = field(default=None, repr=False)
    in_hand: int = field(default=0, repr=False)
    advised: str | None = field(default=None, repr=False)
    instead: str | None = field(default=None, repr=False)
    set_aside: tuple[int, ...] = field(default=(), repr=False)

    def _steps(self) -> dict[str, Any]:
        columns = {"row": np.arange(self.rows), "label": self.labels.tolist()}
        for name, each in self.policies.items():
            predictions = [None if guess != guess else guess for guess in each.predictions.tolist()]
            columns |= {f"{name}_place": np.argsort(each.order), f"{name}_prediction": predictions}
        return columns
