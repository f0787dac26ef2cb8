"""Recognising rueless's own output when it comes back as a pool, so that no guess is taken for a label.

An export, or the output of ``order predict``, says under ``source`` whether each row's ``value`` is a label or a guess.
"""

import logging
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from functools import cache
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe
from numpy.typing import NDArray

from rueless.core.arrays import Flags, Ints, Texts
from rueless.core.checks import folded, name_key
from rueless.core.errors import InputError
from rueless.core.wording import counted, listed, quoted
from rueless.order.features.columns import as_text
from rueless.order.features.per_row import one_for_each_row

_log = logging.getLogger("rueless")

LABEL, GUESS, SET_ASIDE = "label", "guess", "set aside"
# It goes before the name of one of our columns as often as it takes to make that name new.
PREFIX = "run_"
_SPREADS = ("value_confidence", "value_low", "value_high")
_PROBED_ROWS = 20
# A target that repeats at least this share of the marked labels is the marked column, with corrections.
_FEW_CORRECTED = 0.9

# Some rows of one column, as text.
Cells = Callable[[int, Ints], Texts]


@dataclass(frozen=True, eq=False)
class Marks:
    """What rueless wrote into a table.

    Attributes:
        columns: Its own columns, which are no features.
        outdated: Those of them that describe the target. The others mark the guesses in another column, and must stay
            beside it.
        is_guess: The rows whose target holds a guess.
    """

    columns: list[int]
    outdated: list[int]
    is_guess: Flags
    notes: list[str]


def marks_in(names: Sequence[str], size: int, cells: Cells, target: int | None) -> Marks:
    table, found = _Marked(names, np.arange(size), cells), Marks([], [], np.zeros(size, dtype=bool), [])
    sources = [column for column in table.named("source") if table.is_source(column)]
    written = {source: table.written_with(source, sources) for source in sources}
    # Of several outputs, each for another column, the one whose values are the target's is the one that marks it.
    owners = [
        source
        for source, (_, value) in written.items()
        if len(sources) > 1 and value is not None and target in table.copies_of(value, source)
    ]
    for source, (columns, value) in written.items():
        if target is not None and target in columns and target != value:
            raise InputError(f"rueless wrote the column {quoted(names[target])}. Name the column of your own labels.")
        columns = [column for column in columns if column != target]
        # Whoever takes our values for the labels has left their own column of labels among the features.
        copies = table.copies_of(target, source) if target is not None and value in (None, target) else []
        found.columns.extend(copies + columns)
        if (owners and source not in owners) or (is_guess := table.guesses(source, value, target)) is None:
            continue
        found.outdated.extend(copies + columns if value == target else columns)
        found.is_guess[is_guess] = True
        if is_guess.any():
            found.notes.append(
                f"Took {counted(int(is_guess.sum()), 'row')} as unlabelled, since {quoted(names[source])} marks a "
                f"guess there. To keep one that you have checked, change that mark to {quoted(LABEL)}."
            )
    if found.columns:
        found.notes.append(f"Written by rueless, and so no features: {listed(names[each] for each in found.columns)}.")
    return found


def without_guesses(X: Any, labels: Any, name: str = "labels") -> tuple[Any, Any]:
    """A data frame or dict of columns without rueless's own, and the labels with None for each guess."""
    keys = _column_keys(X)
    if "source" not in (_own_name(str(key)) for key in keys):
        return X, labels
    frame: Any = X if isinstance(X, dict) else nw.from_native(X)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    size = len(frame[keys[0]] if isinstance(X, dict) else frame)

    @cache
    def values(column: int) -> NDArray[Any]:
        if column == len(keys):
            return one_for_each_row(labels, size, name)
        return np.fromiter(X[keys[column]] if isinstance(X, dict) else frame.get_column(keys[column]).to_list(), object)

    # The labels stand as one more column, which has no name.
    names, target = list(map(str, keys)), None
    if labels is not None:
        names, target = [*names, ""], len(keys)
    marks = marks_in(names, size, lambda column, rows: as_text(values(column)[rows], name), target)
    for note in marks.notes:
        _log.warning("%s", note)
    if marks.is_guess.any():
        labels = np.where(marks.is_guess, None, values(len(keys)))  # type: ignore[call-overload]
    if not (ours := [keys[column] for column in marks.columns]):
        return X, labels
    if isinstance(X, dict):
        return {key: X[key] for key in keys if key not in ours}, labels
    return frame.drop(ours).to_native(), labels


def _column_keys(X: Any) -> list[Any]:
    """Empty unless X has named columns that fit together. What is wrong with the others is said where they are read."""
    if isinstance(X, dict):
        lengths = {len(each) if isinstance(each, Sized) else None for each in X.values()}
        return list(X) if len(lengths) == 1 and None not in lengths else []
    if is_pandas_dataframe(X):
        return list(X.columns) if X.columns.is_unique else []
    frame = nw.from_native(X, pass_through=True)
    return frame.collect_schema().names() if isinstance(frame, nw.DataFrame | nw.LazyFrame) else []


@dataclass(frozen=True, eq=False)
class _Marked:
    """A table's names and cells, with the questions that tell our columns from the user's."""

    names: Sequence[str]
    rows: Ints
    cells: Cells

    def named(self, *names: str) -> list[int]:
        return [column for column, name in enumerate(self.names) if _own_name(name) in names]

    def is_source(self, column: int) -> bool:
        """A user's own column may have that name. Ours is blank in an export made before the first label."""
        marks = self._marks(column)
        if (marks == "").all():
            return column + 1 in self.named(*_SPREADS)
        is_mark = np.isin(marks, [LABEL, GUESS, SET_ASIDE])
        return bool(is_mark.any() if self.named(*_SPREADS) else is_mark[marks != ""].all())

    def written_with(self, source: int, sources: list[int]) -> tuple[list[int], int | None]:
        """The columns that were written along with this source, and that of the values among them."""
        before = max((each for each in sources if each < source), default=-1)
        after = min((each for each in sources if each > source), default=len(self.names))

        def nearest(name: str) -> int | None:
            # Ours stand after the user's of the same name, and before their source unless they have been moved.
            columns = [column for column in self.named(name) if before < column < after]
            return max(columns, key=lambda column: (column < source, column), default=None)

        spreads = [each for each in self.named(*_SPREADS) if each < after and (each > source or before < 0)]
        columns, value = [source, *spreads], nearest("value")
        if self._is_export():
            spread = "confidence" if set(spreads) & set(self.named("value_confidence")) else "std"
            columns += [each for each in map(nearest, ["status", "order", "prediction", spread]) if each is not None]
        # An earlier release wrote no values from 'order predict', so that name may be the user's.
        if value is not None and (self._is_export() or value == source - 1 or self.copies_of(value, source)):
            return sorted([*columns, value]), value
        return sorted(columns), None

    def guesses(self, source: int, value: int | None, target: int | None) -> Flags | None:
        """The rows whose target is a guess, or None if the marks are about another column.

        A marked row whose target differs from its value has been corrected. Where that cannot be told, the mark counts.
        """
        if target is None:
            # An export has its guesses in our columns alone, but 'order predict' has filled one of the user's.
            has_filled = not self._is_export() and (value is None or self.copies_of(value, source))
            return None if has_filled else np.zeros(self.rows.size, dtype=bool)
        marks = self._marks(source)
        is_blank = _are_blank(self.cells(target, self.rows))
        is_marked: Flags = (marks == GUESS) & ~is_blank
        if value is None:
            return is_marked
        agrees = self._agree(target, value, self.rows, _is_same_but_for_rounding)
        if agrees[marks == LABEL].all():
            return is_marked & agrees
        # A target without a blank may have been worked out from the filled column, guesses and all.
        is_another = is_blank.any() and agrees[marks == LABEL].mean() < _FEW_CORRECTED
        return None if is_another and self.copies_of(value, source) else is_marked

    def copies_of(self, original: int, source: int) -> list[int]:
        """The other columns that hold the same labels, and either the same guesses or none."""
        marks = self._marks(source)
        labelled, guessed = self.rows[marks == LABEL], self.rows[marks == GUESS]

        def repeats(column: int, rows: Ints) -> bool:
            return bool(self._agree(column, original, rows, _is_same).all())

        ours = self.named("prediction", *_SPREADS)
        return [
            column
            for column in range(len(self.names) if labelled.size and guessed.size else 0)
            if column not in (original, *ours)
            and repeats(column, labelled[:_PROBED_ROWS])
            and repeats(column, labelled)
            and (_are_blank(self.cells(column, guessed)).all() or repeats(column, guessed))
        ]

    def _is_export(self) -> bool:
        return bool(self.named("order") and self.named("prediction"))

    def _marks(self, column: int) -> Texts:
        marks = self.cells(column, self.rows)
        return np.where(_are_blank(marks), "", np.strings.lower(marks))

    def _agree(self, one: int, other: int, rows: Ints, is_same: Callable[[str, str], bool]) -> Flags:
        pairs = zip(self.cells(one, rows).tolist(), self.cells(other, rows).tolist(), strict=True)
        return np.array([is_same(*pair) for pair in pairs], dtype=bool)


def _own_name(name: str) -> str:
    name = folded(name)
    while name.startswith(PREFIX):
        name = name.removeprefix(PREFIX)
    return name


def _are_blank(cells: Texts) -> Flags:
    return np.isin(cells, ["", "nan", "<NA>"])


def _is_same(one: str, other: str) -> bool:
    return name_key(one) == name_key(other)


def _is_same_but_for_rounding(one: str, other: str) -> bool:
    if _is_same(one, other):
        return True
    texts = [each.replace(",", ".") for each in (one, other)]
    try:
        gap = abs(float(texts[0]) - float(texts[1]))
    except ValueError:
        return False
    return gap <= 0.501 * 10.0 ** -min(len(each.partition(".")[2].rstrip("0")) for each in texts)
