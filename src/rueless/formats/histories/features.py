"""Tables of what was known before each round, lined up with the rounds and items of the costs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.cells import looks_like_number
from rueless.core.errors import InputError
from rueless.core.wording import listed
from rueless.decide.rounds.inputs import Feature
from rueless.formats.blocks import BlockMatrix, Part, block_height, rows_of
from rueless.formats.histories.by_round import RoundTable, repeated
from rueless.formats.histories.rounds import zone_of
from rueless.formats.histories.spelling import one_spelling
from rueless.formats.tables.table import Table


class FeatureSeries(NamedTuple):
    """One feature's values, with a row for each round and either one column or one for each item.

    Attributes:
        categories: For a feature of words, the words. The values are then positions among them.
    """

    parts: list[Part]
    categories: tuple[str, ...] | None
    is_by_item: bool

    def by_round(self) -> Iterator[Feature]:
        words = (*(self.categories or ()), None)
        for block in rows_of(self.parts):
            for values in block:
                if self.categories is None:
                    yield values if self.is_by_item else float(values[0])
                else:
                    found = tuple(words[code] for code in np.nan_to_num(values, nan=-1).astype(int).tolist())
                    yield found if self.is_by_item else found[0] or np.nan


class FeatureTable(RoundTable):
    """A table with a round column, an item column if it is by item, and a column for each feature."""

    def __init__(self, table: Table, items: Sequence[str], slots: str | None = None) -> None:
        super().__init__(table, items, slots)
        if not self.columns:
            raise table.error(f"no column holds a feature; the columns are {listed(table.names)}. Add one")
        named = {table.names[each] for each in self.columns} & set(items)
        if self.item_of is None and len(named) == len(items) > 1:
            table.notes.append(
                f"The columns {listed(sorted(named))} are named like the items, but each is taken as one feature of "
                "the whole round. For a feature by item, give a row to each item, with its name in a column 'item'."
            )

    def series(self, rounds: Ints, count: int) -> dict[str, FeatureSeries]:
        """Each feature over ``count`` rounds. ``rounds`` gives each row's, or -1 for a row to leave out."""
        is_by_item = self.item_of is not None
        item_of = np.zeros_like(rounds) if self.item_of is None else self.item_of
        width, rows = len(self._items) if is_by_item else 1, np.flatnonzero((rounds >= 0) & (item_of >= 0))
        cells = rounds[rows] * width + item_of[rows]
        if (repeats := repeated(cells)).size:
            self._check_repeats(rows, cells, repeats)
            rows, cells = np.delete(rows, repeats), np.delete(cells, repeats)
        found = {}
        for column in self.columns:
            values, categories = self._values(column)
            matrix = np.full((count, width), np.nan)
            matrix.flat[cells] = values[rows]
            blocks = np.split(matrix, range(block_height(width), count, block_height(width)))
            found[self._table.names[column]] = FeatureSeries(BlockMatrix(width, blocks).parts, categories, is_by_item)
        return found

    def _check_repeats(self, rows: Ints, cells: Ints, repeats: Ints) -> None:
        """Refuse two rows for one cell, unless they are the hour that comes twice when the clocks go back."""
        table = self._table
        series = self._series
        if series and series.dates and zone_of(series, rows).repeats(series.dates.local[rows[repeats]]).all():
            return
        first = int(rows[(cells == cells[repeats[0]]).argmax()])
        what = "round" if self.item_of is None else "round and item"
        raise table.error(f"this row has the same {what} as {table.line(first)}. Keep one of them", rows[repeats[0]])

    def _values(self, column: int) -> tuple[Floats, tuple[str, ...] | None]:
        table = self._table
        if (numbers := table.numbers(column)) is not None:
            return numbers, None
        words = table.words(column).tolist()
        if any(map(looks_like_number, set(words))):
            raise table.not_numbers(column, "Give a number, empty the cell, or write every category as a word")
        spellings = one_spelling(filter(None, words), table.notes)
        codes = {word: code for code, word in enumerate(dict.fromkeys(spellings.values()))}
        return np.array([codes[spellings[word]] if word else np.nan for word in words]), tuple(codes)


def added(features: dict[str, FeatureSeries], more: dict[str, FeatureSeries], source: str) -> dict[str, FeatureSeries]:
    if twice := sorted(features.keys() & more.keys()):
        raise InputError(f"{source}: an earlier table has the feature {listed(twice)} too. Rename it in one of them.")
    return features | more
