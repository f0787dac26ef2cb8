"""What a forecaster expects of one round."""

from functools import singledispatch
from typing import Any, NamedTuple

from rueless.core.arrays import Floats


class Prediction(NamedTuple):
    """A forecast of one round's losses.

    Attributes:
        mean: Each item's expected loss.
        optimistic: Under partial feedback, the mean lowered by what is still unknown, so that solving on it explores.
        rivals: Other forecasts, each of which takes the mean's place while it has led to better decisions.
        estimates: The plain means behind the forecast, one a row. They are rivals too.
        memo: Whatever else the forecaster will need when it learns this round's losses.
        margin: By how many standard errors a rival must lead to take over.
        followed: The forecast that the learner goes by, where that need not be ``mean``.
    """

    mean: Floats
    optimistic: Floats | None = None
    rivals: tuple[Floats, ...] = ()
    estimates: Floats | None = None
    memo: Any = None
    margin: float = 1.0
    followed: Floats | None = None


@singledispatch
def forecast_in(memo: object) -> Floats | None:
    """The losses that a learner expected when it left this memo. Each kind of memo that holds them registers here."""
    if not isinstance(memo, Prediction):
        return None
    return memo.mean if memo.followed is None else memo.followed
