"""The table of a live pool's results."""

from typing import Any

import numpy as np

from rueless.formats.tables.table import Table
from rueless.formats.tables.writer import unused_name
from rueless.order.gaussian.committee import Z90
from rueless.order.marks import GUESS, LABEL, PREFIX, SET_ASIDE
from rueless.order.predictions import Predictions
from rueless.runs.ordering.features import whole_cells
from rueless.runs.ordering.pool import LivePool
from rueless.runs.sheets import table_of


def results_table(pool: LivePool, found: Predictions, layout: dict[str, Any]) -> Table:
    """The user's columns, then what was asked and predicted, and last every row's label or guess."""
    rows, values = range(pool.size), found.values.tolist()
    target = layout.get("target") or unused_name("label", pool.cells, PREFIX)
    theirs = {
        **whole_cells(pool),
        target: [value if told else None for value, told in zip(values, found.told, strict=True)],
    }
    stages = [(pool.in_hand, "in hand"), (pool.labels, "told"), (pool.skipped, "skipped"), (pool.asks, "pending")]
    places = {row: place for place, row in enumerate(pool.asks, start=1)}
    spread, spreads = ("confidence", found.confidence) if found.std is None else ("std", found.std)
    predicted = [
        (None, None) if told else guess
        for told, guess in zip(found.told, zip(values, np.asarray(spreads).tolist(), strict=True), strict=True)
    ]
    for row, ask in pool.asks.items():
        if not ask.is_hidden or found.told[row]:
            predicted[row] = ask.prediction, ask.spread
    ours: dict[str, list[Any]] = {
        "status": [next((name for held, name in stages if row in held), "waiting") for row in rows],
        "order": list(map(places.get, rows)),
        "prediction": [each[0] for each in predicted],
        spread: [each[1] for each in predicted],
        **({"key": pool.keys} if pool.keys and not layout else {}),
        **value_columns(found),
    }
    names = [*theirs, *(unused_name(name, theirs, PREFIX) for name in ours)]
    return table_of(names, list(zip(*theirs.values(), *ours.values(), strict=True)), layout)


def value_columns(found: Predictions) -> dict[str, list[Any]]:
    """Each row's label or guess, which of the two it is, and its confidence or its 90% interval."""
    values = found.values.tolist()
    has_value = [value == value for value in values]
    sources = np.select([found.set_aside, found.told, has_value], [SET_ASIDE, LABEL, GUESS], "").tolist()
    if found.std is None:
        return {"value": values, "source": sources, "value_confidence": np.asarray(found.confidence).round(4).tolist()}
    low, high = found.values - Z90 * found.std, found.values + Z90 * found.std
    return {"value": values, "source": sources, "value_low": low.tolist(), "value_high": high.tolist()}
