"""What an experiment found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rueless.report.page import Chart


@dataclass(frozen=True)
class Finding:
    """A paper's ``claim``, whether it ``holds`` in our experiment, and the ``verdict`` in sentences."""

    claim: str
    holds: bool
    verdict: str
    charts: Sequence[Chart]

    def plain(self) -> dict[str, Any]:
        numbers = {
            chart.title: {
                each.name: {chart.x_label: np.asarray(each.x).tolist(), chart.y_label: np.asarray(each.y).tolist()}
                for each in chart.series
            }
            for chart in self.charts
        }
        return {"claim": self.claim, "holds": bool(self.holds), "verdict": self.verdict, "numbers": numbers}


def exponent(x: ArrayLike, y: ArrayLike) -> float:
    """The p of the best fit of y to a multiple of x^p."""
    return float(np.polyfit(np.log(x), np.log(np.maximum(y, 1e-9)), 1)[0])
