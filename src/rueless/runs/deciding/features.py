"""One round's features, from files."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.checks import folded
from rueless.core.wording import quoted
from rueless.formats.histories.features import FeatureSeries, FeatureTable, added
from rueless.formats.histories.rounds import RoundLabels
from rueless.formats.tables.table import Table
from rueless.runs.deciding.calendar import Moment
from rueless.runs.deciding.run import DecidingRun
from rueless.runs.deciding.timeline import Timeline


def round_features(tables: Sequence[Table], run: DecidingRun, moment: Moment | None, key: str | None) -> dict[str, Any]:
    """The ask's time or key picks the rows of a table that holds several rounds. Features by item go by name."""
    found: dict[str, FeatureSeries] = {}
    items_of: dict[str, list[int]] = {}
    for table in tables:
        features = FeatureTable(run.by_calendar(table), run.names, run.setup["layout"].get("slots"))
        rounds = np.zeros(table.size, dtype=np.intp)
        if features.stamps is not None:
            with run.transaction(writes=False):
                rounds = _picked(table, features.stamps, run.timeline, moment, key)
        found = added(found, series := features.series(rounds, 1), table.source)
        if features.item_of is not None:
            items_of |= dict.fromkeys(series, features.item_of[(rounds == 0) & (features.item_of >= 0)].tolist())
    values: dict[str, Any] = {name: next(series.by_round()) for name, series in found.items()}
    return values | {name: {run.names[item]: values[name][item] for item in items} for name, items in items_of.items()}


def no_features(run: DecidingRun) -> dict[str, None]:
    """Every feature that the run has learnt from, given as missing."""
    with run.transaction(writes=False):
        return dict.fromkeys(run.caught_up().state.features.are_categories)


def _picked(table: Table, stamps: RoundLabels, timeline: Timeline, moment: Moment | None, key: str | None) -> Ints:
    """0 for each row of the round that is asked about, and -1 for the others."""
    is_ours = stamps.identities() == stamps.identities()[0]
    if stamps.dates and moment:
        is_ours = timeline.rows_of(moment, key, stamps.dates)
    elif not is_ours.all():
        if key is None:
            raise table.error("it holds several rounds. Say which one this ask is for, with --time or --key")
        is_ours = np.array([folded(label) == folded(key) for label in stamps.labels.tolist()])
    if not is_ours.any():
        name = moment.spelt() if stamps.dates and moment else key
        raise table.error(f"it has no row for the round {quoted(name)}. Check that the file is up to date")
    return np.where(is_ours, 0, -1)
