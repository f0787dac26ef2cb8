"""An ordering run's course so far, in the form of a replay, beside random order."""

from dataclasses import replace

import numpy as np

from rueless.core.errors import InputError
from rueless.core.wording import counted
from rueless.order.engine import OrderingEngine
from rueless.order.planners.baselines import Random
from rueless.replay.order_results import OrderReplay
from rueless.replay.ordering import compared
from rueless.runs.live import NOTHING_YET
from rueless.runs.ordering.run import OrderingRun


def review_order(run: OrderingRun) -> tuple[OrderReplay, list[str]]:
    """The result on the rows that have labels, and their names. Random order is replayed only on a finished pool."""
    with run.transaction(writes=False):
        pool, kind, scored, standing = run.pool, run.labels, run.scored(), run.stopping()[1]
        if not pool.labels:
            raise InputError(NOTHING_YET)
        rows, left, skipped = np.array(sorted(pool.labels)), pool.size - len(pool.labels), pool.given_up
        labels, weights = np.array([kind.number(pool.labels[row]) for row in rows.tolist()]), pool.weights[rows]
        order = np.searchsorted(rows, [row for row, _, _ in scored])
        steps = np.array([(kind.number(pool.asks[row].prediction), spread) for row, _, spread in scored])
        features, is_wild = run.features(), np.isin(rows, [each.row for each in run.wild()])
        names = [pool.keys[row] if pool.keys else f"row {row + 1}" for row in rows.tolist()]
    notes = [*features.notes, *kind.notes]
    notes += [f"{counted(skipped, 'row')} had to be skipped, and so count nowhere here."] * bool(skipped)
    so_far = f"{rows.size:,} of the {pool.size:,} rows have a label"
    if not scored:
        conclusion = f"It is too early to judge the guesses. {so_far}, but none had been guessed beforehand."
        return OrderReplay(
            rows.size, np.nan, {}, None, None, tuple(notes), " ".join([conclusion, *standing]), labels
        ), names
    passes = {run.setup["policy"]["name"]: [(order, steps)]}
    if not left and not standing and "random" not in passes:
        passes["random"], known = [], np.setdiff1d(np.arange(rows.size), order)
        for draw in range(10 if rows.size <= 2_000 else 3):
            engine = OrderingEngine(features, weights, run.model, Random(), run.setup["seed"], draw)
            engine.hold(known, labels[known])
            passes["random"].append(engine.replay(labels))
        notes.append("Random order is told each label at once, so it has an advantage over asks made in batches.")
    charged = weights * ~is_wild
    result = compared(passes, labels, charged if charged.any() else (~is_wild).astype(float), kind, tuple(notes))
    if standing:
        shown = " The errors shown here are those on the rows that were asked for."
        shown += " Rueless asks for the rows that it is least sure of, so expect fewer among the others." * (
            "auto" in passes
        )
        return replace(result, conclusion=standing[0] + shown * bool(left)), names
    if left:
        rest = f", and {skipped:,} of the others were skipped" * bool(skipped)
        unfinished = f"No gain can be stated until every row has its label. {so_far}{rest}. The hardest rows come last."
        return replace(result, conclusion=unfinished), names
    return result, names
