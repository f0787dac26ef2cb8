"""The limit on a table's text. A small file or frame can repeat a long text until no memory holds it."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from rueless.core.errors import InputError

MAX_CELL_TEXT = 131_072
MAX_LONG_TEXT = 100_000_000
SHORT_TEXT = 100
USUAL_PACKING = 20


class TextBudget:
    """Counts the text beyond `SHORT_TEXT` characters a cell, before it is spelt out.

    ``stored`` is the size in which the table holds its text. ``share`` is for a part of a table.
    """

    def __init__(self, source: object, stored: int, share: float = 1.0) -> None:
        self.source, self.left = source, int(share * MAX_LONG_TEXT) + USUAL_PACKING * stored

    def spend(self, characters: int, cells: int) -> None:
        self.left -= max(characters - SHORT_TEXT * cells, 0)
        if self.left < 0:
            raise InputError(
                f"{self.source}: unpacked, with every repeat written out, its long text is past the limit of "
                f"{MAX_LONG_TEXT:,} characters plus {USUAL_PACKING} times its stored size. Remove the column of long "
                "text, or put short codes in its place."
            )


def long_cell(place: object, mend: str = "Shorten it") -> InputError:
    return InputError(f"{place}: a cell is past the limit of {MAX_CELL_TEXT:,} characters. {mend}.")


def check_repeats(source: str, counts: Iterable[tuple[Any, int]]) -> None:
    """Refuse a column that repeats too much long text. ``counts`` pairs each distinct value with its cells' number."""
    lengths = [(len(value), count) for value, count in counts if isinstance(value, str | bytes)]
    budget = TextBudget(source, sum(length for length, _ in lengths))
    budget.spend(sum(length * count for length, count in lengths), sum(count for _, count in lengths))


def check_objects(source: str, values: list[Any]) -> None:
    texts = [value for value in values if isinstance(value, str | bytes)]
    if sum(map(len, texts)) > MAX_LONG_TEXT:
        check_repeats(source, Counter(texts).items())


def check_series(source: str, series: Any) -> None:
    """As `check_repeats`, for a narwhals series, whose cells may share one text as a category, a view or an object."""
    import narwhals.stable.v2 as nw

    if series.implementation.is_pandas_like() and series.to_native().dtype == object:
        check_objects(source, series.to_list())
    elif series.dtype in (nw.Categorical, nw.Enum) or (
        series.dtype == nw.String and (series.str.len_chars().cast(nw.Float64).sum() or 0) > MAX_LONG_TEXT
    ):
        check_repeats(source, series.alias("value").value_counts().iter_rows())
