"""What was known before each round of a history: its time, features, hint, request and closed items."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import Any, NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.errors import InputError
from rueless.core.times import spelt_time
from rueless.core.wording import quoted
from rueless.decide.learner import Policy
from rueless.decide.rounds.checks import MAX_FEATURES, checked_values
from rueless.decide.rounds.costs import match_items
from rueless.decide.rounds.inputs import NO_INPUTS, RoundInputs
from rueless.decide.solving.oracle import Oracle
from rueless.decide.solving.variant import Variant
from rueless.formats.blocks import BlockMatrix, Part, rows_of
from rueless.formats.histories.clocks import follow
from rueless.formats.histories.features import FeatureSeries, FeatureTable, added
from rueless.formats.histories.history import CostHistory
from rueless.replay.inputs import as_table, is_table, item_positions, lined_up


class KnownBefore(NamedTuple):
    """The inputs of every round, with the items in the oracle's order. ``times`` are local, in seconds."""

    times: Floats | None
    features: dict[str, FeatureSeries]
    hints: list[Part] | None = None
    requests: list[dict[str, Any] | None] | None = None
    closed: list[Part] | None = None

    @property
    def has_variants(self) -> bool:
        return self.requests is not None or self.closed is not None

    def for_policy(self, policy: Policy) -> Self:
        return self if policy.takes_hints else self._replace(hints=None)

    def by_round(self) -> Iterator[RoundInputs]:
        """It may go on past the last round."""
        if self.times is None and not self.features and self.hints is None and not self.has_variants:
            return repeat(NO_INPUTS)
        times = repeat(None) if self.times is None else map(spelt_time, self.times)
        rows = _rows(self.hints), times, self.requests or repeat(None), _rows(self.closed)
        return (
            RoundInputs(
                hint=hint,
                time=time,
                features=dict(zip(self.features, values, strict=True)) or None,
                request=request,
                closed=closed,
            )
            for hint, time, request, closed, *values in zip(
                *rows, *map(FeatureSeries.by_round, self.features.values()), strict=False
            )
        )

    def variants(self, dim: int) -> Iterator[Variant]:
        for request, closed in zip(self.requests or repeat(None), _rows(self.closed), strict=False):
            yield Variant(dim, request, np.flatnonzero(closed) if closed is not None and closed.any() else None)


def _rows(parts: list[Part] | None) -> Iterator[Any]:
    return repeat(None) if parts is None else (row for block in rows_of(parts) for row in block)


def known_before(history: CostHistory, oracle: Oracle, features: Any) -> tuple[KnownBefore, list[str]]:
    """The history's times with the user's features, and notes on reading them."""
    found: dict[str, FeatureSeries] = {}
    notes: list[str] = []
    rounds, ordered = len(history.blocks), history
    sources = features if isinstance(features, list | tuple) else [] if features is None else [features]
    if sources:
        ordered = lined_up(history, oracle)
    for source in sources:
        if is_table(source):
            follow(read := as_table(source), history)
            table = FeatureTable(read, ordered.items, history.origin.slots)
            found = added(found, table.series(table.rounds_among(ordered), rounds), read.source)
            notes += [f"{read.source}: {note}" for note in read.notes]
        elif isinstance(source, Mapping):
            arrays = {name: _series(name, values, history, oracle) for name, values in source.items()}
            found = added(found, arrays, "features")
        else:
            raise InputError(
                "features must be a path, a data frame, a dict that gives each feature's name an array with one row a "
                f"round, or a list of those. It cannot be a {type(source).__name__}."
            )
    if len(found) > MAX_FEATURES:
        raise InputError(f"There are {len(found):,} features, and at most {MAX_FEATURES} are taken. Leave some out.")
    dates = history.origin.dates
    return KnownBefore(dates and dates.local, found), notes


def _series(name: str, values: Any, history: CostHistory, oracle: Oracle) -> FeatureSeries:
    """A feature from an array that has a row for each round and, if it is by item, the history's columns."""
    rounds, shape = len(history.blocks), (len(history.blocks), len(history.items))
    is_numeric = getattr(getattr(values, "dtype", None), "kind", "O") in "biuf"
    cells = np.asanyarray(values, dtype=None if is_numeric else object)
    if hasattr(values, "columns") and cells.shape == shape and set(names := list(values.columns)) == set(history.items):
        cells = cells[:, match_items(history.items, names)]
    if cells.shape not in (shape, shape[:1]):
        raise InputError(
            f"The feature {quoted(name)} has the shape {cells.shape}. Give it one value for each of the {rounds:,} "
            f"rounds, or the shape of the costs, {shape}."
        )
    try:
        checked = checked_values(cells.ravel())
    except InputError as error:
        raise InputError(f"The feature {quoted(name)} cannot be used. {error}") from None
    categories = None
    if isinstance(checked, tuple):
        categories = tuple(filter(None, dict.fromkeys(checked)))
        codes = {word: code for code, word in enumerate(categories)}
        checked = np.array([codes[word] if word else np.nan for word in checked])
    blocks = BlockMatrix.of(checked.reshape(rounds, -1))
    if cells.ndim == 2:
        blocks = blocks.with_columns(item_positions(history, oracle))
    return FeatureSeries(blocks.parts, categories, cells.ndim == 2)
