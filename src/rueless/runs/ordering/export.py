"""The table of a live pool's results."""

from typing import Any

import numpy as np

from rueless.formats.tables.table import Table
from rueless.formats.tables.writer import unused_name
from rueless.order.marks import PREFIX
from rueless.order.predictions import Predictions
from rueless.order.value_columns import value_columns
from rueless.runs.ordering.asks import OrderingAsks


def results_table(asks: OrderingAsks, found: Predictions) -> Table:
    """The user's columns, then what was asked and predicted, and last every row's label or guess."""
    pool = asks.pool
    rows, values = range(pool.size), found.values.tolist()
    target = asks.roles.target or unused_name("label", pool.cells, PREFIX)
    theirs = {
        **pool.whole_cells(),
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
        **({"key": pool.keys} if pool.keys and asks.setup.roles is None else {}),
        **value_columns(found),
    }
    names = [*theirs, *(unused_name(name, theirs, PREFIX) for name in ours)]
    return asks.setup.layout.table_of(names, list(zip(*theirs.values(), *ours.values(), strict=True)))
