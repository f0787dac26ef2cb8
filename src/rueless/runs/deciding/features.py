"""One round's features, from files."""

from collections.abc import Sequence

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.checks import folded
from rueless.core.wording import quoted
from rueless.decide.round import Feature
from rueless.formats.histories.features import FeatureSeries, FeatureTable, added
from rueless.formats.histories.rounds import RoundLabels
from rueless.formats.tables.table import Table
from rueless.runs.deciding.repeats import date_in
from rueless.runs.deciding.run import DecidingRun


def round_features(tables: Sequence[Table], run: DecidingRun, when: str | None) -> dict[str, Feature]:
    """``when`` is the ask's time or key. It picks the rows of a table that holds several rounds."""
    found: dict[str, FeatureSeries] = {}
    for table in tables:
        features = FeatureTable(table, run.names, run.setup["layout"].get("slots"))
        rounds = np.zeros(table.size, dtype=np.intp)
        if features.stamps is not None:
            rounds = _picked(table, features.stamps, when, run.date_format)
        found = added(found, features.series(rounds, 1), table.source)
    return {name: next(series.by_round()) for name, series in found.items()}


def _picked(table: Table, stamps: RoundLabels, when: str | None, date_format: str | None) -> Ints:
    """0 for each row of the round that is asked about, and -1 for the others."""
    is_ours = stamps.identities() == stamps.identities()[0]
    if stamps.dates and (date := date_in(when, date_format)):
        is_zoned = stamps.dates.has_offsets and date.has_offsets
        is_ours = stamps.dates.seconds == date.seconds if is_zoned else stamps.dates.local == date.local
        if not is_ours.any() and not (stamps.dates.local % 86_400).any():
            is_ours = stamps.dates.local == date.local - date.local % 86_400
    elif not is_ours.all():
        if when is None:
            raise table.error("it holds several rounds. Say which one this ask is for, with --time or --key")
        is_ours = np.array([folded(label) == folded(when) for label in stamps.labels.tolist()])
    if not is_ours.any():
        raise table.error(f"it has no row for the round {quoted(when)}. Check that the file is up to date")
    return np.where(is_ours, 0, -1)
