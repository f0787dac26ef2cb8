"""The columns that an export, and ``order predict``, put beside the user's own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rueless.order.gaussian.committee import Z90
from rueless.order.marks import GUESS, LABEL, OF_LABELLERS, SET_ASIDE
from rueless.order.predictions import Predictions
from rueless.order.suspects import LIKELY, Suspect


@dataclass(frozen=True, kw_only=True)
class RowHistory:
    """What has become of the rows. Each mapping is by row, and leaves out those that have nothing to show.

    Attributes:
        statuses: Such as ``told``, for a row that is not waiting.
        asked: In the order of the asks, the prediction and the spread that each row had then. None while it is hidden.
        keys: The rows' keys, where they are no column of the user's.
    """

    statuses: Mapping[int, str]
    suspects: Sequence[Suspect]
    asked: Mapping[int, tuple[Any, Any] | None] = field(default_factory=dict)
    labellers: Mapping[int, str] = field(default_factory=dict)
    comments: Mapping[int, str] = field(default_factory=dict)
    keys: list[str] | None = None


def result_columns(found: Predictions, history: RowHistory) -> dict[str, list[Any]]:
    """What was asked and predicted, who labelled, and last every row's label or guess."""
    rows, values = range(found.told.size), found.values.tolist()
    spread, spreads = ("confidence", found.confidence) if found.std is None else ("std", found.std)
    guesses = zip(rows, found.told, values, np.asarray(spreads).tolist(), strict=True)
    predicted = [history.asked.get(row) or ((None, None) if told else guess) for row, told, *guess in guesses]
    places = {row: place for place, row in enumerate(history.asked, start=1)}
    suspects = {each.row for each in history.suspects if each.score >= LIKELY}
    of_labellers = (
        list(map(history.labellers.get, rows)),
        list(map(history.comments.get, rows)),
        ["yes" if each else None for each in found.disputed],
        ["yes" if row in suspects else None for row in rows],
    )
    return {
        "status": [history.statuses.get(row, "waiting") for row in rows],
        "order": list(map(places.get, rows)),
        "prediction": [each[0] for each in predicted],
        spread: [each[1] for each in predicted],
        **({"key": history.keys} if history.keys else {}),
        **dict(zip(OF_LABELLERS, of_labellers, strict=True)),
        **_value_columns(found),
    }


def _value_columns(found: Predictions) -> dict[str, list[Any]]:
    """Each row's label or guess, which of the two it is, and its confidence or its 90% interval."""
    values = found.values.tolist()
    has_value = [value == value for value in values]
    sources = np.select([found.set_aside, found.told, has_value], [SET_ASIDE, LABEL, GUESS], "").tolist()
    if found.std is None:
        confidences = np.asarray(found.confidence).round(4).tolist()
        chances = {} if found.chance is None else {"value_chance": found.chance.round(6).tolist()}
        return {"value": values, "source": sources, "value_confidence": confidences, **chances}
    low, high = found.values - Z90 * found.std, found.values + Z90 * found.std
    return {"value": values, "source": sources, "value_low": low.tolist(), "value_high": high.tolist()}
