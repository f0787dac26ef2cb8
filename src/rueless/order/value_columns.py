"""The columns in which a written table gives each row's label or guess."""

from typing import Any

import numpy as np

from rueless.order.gaussian.committee import Z90
from rueless.order.marks import GUESS, LABEL, SET_ASIDE
from rueless.order.predictions import Predictions


def value_columns(found: Predictions) -> dict[str, list[Any]]:
    """Each row's label or guess, which of the two it is, and its confidence or its 90% interval."""
    values = found.values.tolist()
    has_value = [value == value for value in values]
    sources = np.select([found.set_aside, found.told, has_value], [SET_ASIDE, LABEL, GUESS], "").tolist()
    if found.std is None:
        return {"value": values, "source": sources, "value_confidence": np.asarray(found.confidence).round(4).tolist()}
    low, high = found.values - Z90 * found.std, found.values + Z90 * found.std
    return {"value": values, "source": sources, "value_low": low.tolist(), "value_high": high.tolist()}
