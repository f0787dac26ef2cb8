"""The table of a live pool's results."""

import numpy as np

from rueless.formats.tables.table import Table
from rueless.formats.tables.writer import unused_name
from rueless.order.marks import PREFIX
from rueless.order.predictions import Predictions
from rueless.order.suspects import Suspect
from rueless.order.value_columns import RowHistory, result_columns
from rueless.runs.ordering.asks import OrderingAsks


def results_table(asks: OrderingAsks, found: Predictions, suspects: list[Suspect]) -> Table:
    """The user's columns, and then ours."""
    pool = asks.pool
    target = asks.roles.target or unused_name("label", pool.cells, PREFIX)
    # The user's own column is the finished one. But a search promises nothing of a guess, so there it stays blank.
    is_shown = found.told | (found.chance is None)
    labels = [value if shown else None for value, shown in zip(found.values.tolist(), is_shown, strict=True)]
    theirs = {**pool.whole_cells(), target: labels}
    # A later status takes the place of an earlier one.
    stages = [(pool.asks, "pending"), (pool.skipped - pool.open_rows, "skipped"), (pool.labels, "told")]
    # The rows of a search are sorted, so they need something to be known by.
    ids = list(map(asks.id_of, range(pool.size))) if found.chance is not None else None
    history = RowHistory(
        statuses={row: name for rows, name in [*stages, (pool.in_hand, "in hand")] for row in rows},
        suspects=suspects,
        asked={
            row: None if ask.is_hidden and not found.told[row] else (ask.prediction, ask.spread)
            for row, ask in pool.asks.items()
        },
        labellers={row: "; ".join(pool.team.authors(row)) for row in pool.labels} if pool.team.seen else {},
        comments={row: "; ".join(each.text for each in said) for row, said in pool.comments.items()},
        keys=(pool.keys if asks.setup.roles is None else None) if pool.keys or found.chance is None else ids,
    )
    ours = result_columns(found, history)
    names = [*theirs, *(unused_name(name, theirs, PREFIX) for name in ours)]
    rows = list(zip(*theirs.values(), *ours.values(), strict=True))
    if found.chance is not None:
        # The rows found, then the unread ones from the likeliest, and last those that were read in vain.
        places = np.where(found.told, np.where(found.chance, -2, 1), -np.nan_to_num(found.chance, nan=1))
        rows = [rows[row] for row in np.argsort(places, kind="stable")]
    return asks.setup.layout.table_of(names, rows)
