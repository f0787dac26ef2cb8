"""An ordering run's course so far, in the form of a replay, beside random order."""

from dataclasses import replace

import numpy as np

from rueless.core.errors import InputError
from rueless.core.wording import counted
from rueless.order.engine import OrderingEngine
from rueless.order.features.encoding import among
from rueless.order.planners.baselines import Random
from rueless.replay.order_results import OrderReplay
from rueless.replay.ordering import compared
from rueless.runs.live import NOTHING_YET
from rueless.runs.ordering.run import OrderingRun


def review_order(run: OrderingRun) -> tuple[OrderReplay, list[str]]:
    """The result on the rows that have labels, and their names. Random order is replayed only on a finished pool."""
    with run.transaction(writes=False):
        pool, kind, scored = run.pool, run.labels, run.scored()
        if not scored:
            raise InputError(NOTHING_YET)
        rows, left = np.array(sorted(pool.labels)), pool.size - len(pool.labels.keys() | pool.skipped)
        labels, weights = np.array([kind.number(pool.labels[row]) for row in rows.tolist()]), pool.weights[rows]
        order = np.searchsorted(rows, [row for row, _, _ in scored])
        steps = np.array([(kind.number(pool.asks[row][0]), spread) for row, _, spread in scored])
        features = among(run.features(), rows) if not left else run.features()
        names = [pool.keys[row] if pool.keys else run.id_of(row) for row in rows.tolist()]
    passes = {run.setup["policy"]["name"]: [(order, steps)]}
    if not left and run.rule is None and "random" not in passes:
        passes["random"], known = [], np.setdiff1d(np.arange(rows.size), order)
        for draw in range(10 if rows.size <= 2_000 else 3):
            engine = OrderingEngine(features, weights, run.model, Random(), run.setup["seed"], draw)
            engine.hold(known, labels[known])
            passes["random"].append(engine.replay(labels))
    notes = [*features.notes, *kind.notes]
    notes += ["Random order is told each label at once, so it has an advantage over asks made in batches."] * (not left)
    result = compared(passes, labels, weights if weights.any() else 1 + weights, kind, tuple(notes))
    if run.rule is not None:
        return replace(result, conclusion=run.status().notes[0]), names
    if left:
        unfinished = f"With {counted(left, 'row')} to go, no gain can be stated: the hardest rows come last."
        return replace(result, conclusion=unfinished), names
    return result, names
