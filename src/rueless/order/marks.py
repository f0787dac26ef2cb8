"""Recognising rueless's own output when it comes back as a pool, so that no guess is taken for a label.

An export, or the output of ``order predict``, says under ``source`` whether each row's ``value`` is a label or a guess.
"""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe
from numpy.typing import NDArray

from rueless.core.arrays import Flags, Ints, Texts
from rueless.core.checks import folded, name_key
from rueless.core.errors import InputError
from rueless.core.notices import logger
from rueless.core.wording import counted, listed, quoted
from rueless.order.features.columns import as_text
from rueless.order.features.per_row import one_for_each_row

LABEL, GUESS, SET_ASIDE = "label", "guess", "set aside"
# It goes before the name of one of our columns as often as it takes to make that name new.
PREFIX = "run_"
OF_LABELLERS = ("by", "comment", "disputed", "suspect")
_SPREADS = ("value_confidence", "value_low", "value_high", "value_chance")
# What an export's column 'status' says of a row with a label, and of one without.
_LABELLED, _UNLABELLED = ("in hand", "told"), ("skipped", "pending", "waiting")
_PROBED_ROWS = 20
# A target that repeats at least this share of the marked labels is a copy of the marked column, with corrections.
_FEW_CORRECTED = 0.9

# Some rows of one column, as text that is empty where a cell is missing.
Cells = Callable[[int, Ints], Texts]


@dataclass(frozen=True, eq=False)
class Marks:
    """What rueless wrote into a table.

    Attributes:
        columns: Its own columns, which are no features.
        outdated: Those of them that describe the target. The others mark the guesses in another column, and must stay
            beside it.
        is_guess: The rows whose target holds a guess.
        accepted: By a column of values, the rows of an export whose guess the user has marked as a label, and whose
            target is still blank.
    """

    columns: list[int]
    outdated: list[int]
    is_guess: Flags
    notes: list[str]
    accepted: dict[int, Flags] = field(default_factory=dict)

    def labels(self, target: int, read: Callable[[int], NDArray[Any]], blank: Any) -> NDArray[Any]:
        """The target's cells as ``read`` gives them, without the guesses but for those that were accepted."""
        labels = read(target)
        for column, is_accepted in self.accepted.items():
            labels = np.where(is_accepted, read(column), labels)
        return np.where(self.is_guess, blank, labels) if self.is_guess.any() else labels


def marks_in(names: Sequence[str], size: int, cells: Cells, target: int | None) -> Marks:
    """Find the columns that rueless wrote, and the rows in which the column ``target`` holds one of its guesses."""
    table = _Marked(names, np.arange(size), cells)
    found = Marks(columns=[], outdated=[], is_guess=np.zeros(size, dtype=bool), notes=[])
    written = {source: table.written_with(source) for source in table.sources}
    # Of several outputs, each for another column, the one whose values are the target's is the one that marks it.
    owners = [
        source
        for source, (_, value) in written.items()
        if len(written) > 1 and value is not None and target in table.copies_of(value, source)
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
        is_accepted = table.are_accepted(source)
        is_guess &= ~is_accepted
        found.is_guess[is_guess] = True
        if target is not None and value is not None and is_accepted.any() and table.fills(source, value, target):
            found.accepted[value] = is_accepted & (cells(target, table.rows) == "")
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
    marks = marks_in(names, size, lambda column, rows: _as_cells(values(column)[rows], name), target)
    for note in marks.notes:
        logger.warning("%s", note)
    if marks.is_guess.any() or marks.accepted:
        labels = marks.labels(len(keys), values, blank=None)
    if not (ours := [keys[column] for column in marks.columns]):
        return X, labels
    if isinstance(X, dict):
        return {key: X[key] for key in keys if key not in ours}, labels
    return frame.drop(ours).to_native(), labels


def _as_cells(values: NDArray[Any], name: str) -> Texts:
    texts = as_text(values, name)
    is_text = np.array([isinstance(each, str) for each in values.tolist()], dtype=bool)
    return np.where(np.isin(texts, ["nan", "<NA>"]) & ~is_text, "", texts)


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

    @cached_property
    def sources(self) -> list[int]:
        return [column for column in self.named("source") if self._is_source(column)]

    def _is_source(self, column: int) -> bool:
        """Whether a column named 'source' is ours. Ours is blank in an export made before the first label."""
        marks = self._words(column)
        if (marks == "").all():
            return column + 1 in self.named(*_SPREADS)
        is_mark = np.isin(marks[marks != ""], [LABEL, GUESS, SET_ASIDE])
        return bool(is_mark.any() if self.named(*_SPREADS) else is_mark.mean() > 0.5)

    def written_with(self, source: int) -> tuple[list[int], int | None]:
        """The columns that were written along with this source, and that of the values among them."""
        spreads, value = self._spreads(source), self._nearest("value", source)
        columns, is_export = [source, *spreads], self._is_export(source)
        if is_export:
            spread = "confidence" if set(spreads) & set(self.named("value_confidence")) else "std"
            others = (self._nearest(name, source) for name in ("status", "order", "prediction", spread))
            columns += [each for each in others if each is not None]
            # An export may lack these, and then a column of comments is the user's.
            of_labellers = [self._nearest(name, source) for name in OF_LABELLERS]
            if of_labellers[2:] != [None, None]:
                columns += [each for each in of_labellers if each is not None]
        # A table may lack our column of values, and then one of that name is the user's.
        if value is not None and (is_export or value == source - 1 or self.copies_of(value, source)):
            return sorted([*columns, value]), value
        return sorted(columns), None

    def guesses(self, source: int, value: int | None, target: int | None) -> Flags | None:
        """The rows whose target is a guess, or None if the marks are about another column.

        A marked row whose target differs from its value has been corrected. Where that cannot be told, the mark counts.
        """
        if target is None:
            # Guesses may stand in our columns alone, or fill one of the user's too.
            copies = [] if value is None else self.copies_of(value, source)
            is_guess = self._marks(source) == GUESS
            is_bare = value is None and not self._is_export(source)
            has_filled = is_bare or any((self.cells(each, self.rows[is_guess]) != "").any() for each in copies)
            return None if has_filled else np.zeros(self.rows.size, dtype=bool)
        marks, targets = self._marks(source), self.cells(target, self.rows)
        is_marked: Flags = (marks == GUESS) & (targets != "")
        if value is None:
            return is_marked
        agrees = self._agree(target, value, self.rows, self._sameness(source, value))
        if not self.fills(source, value, target):
            # A target without a blank may have been worked out from the filled column, guesses and all.
            is_another = (targets == "").any() and agrees[marks == LABEL].mean() < _FEW_CORRECTED
            return None if is_another and self.copies_of(value, source) else is_marked
        # A class that was renamed in all its labels has been renamed in its guesses too, and not checked.
        values, is_label = self.cells(value, self.rows), marks == LABEL
        changes = list(zip(values.tolist(), targets.tolist(), strict=True))
        kept = set(values[is_label & agrees].tolist())
        renamings = {changes[row] for row in self.rows[is_label].tolist() if changes[row][0] not in kept}
        is_renamed = np.array([each in renamings for each in changes], dtype=bool)
        return np.asarray(is_marked & (agrees | is_renamed))

    def fills(self, source: int, value: int, target: int) -> bool:
        """Whether the values were made for this target: it holds most of their labels, and no other column all."""
        agrees = self._agree(target, value, self.rows[self._marks(source) == LABEL], self._sameness(source, value))
        return bool(agrees.all() or (agrees.mean() > 0.5 and not self.copies_of(value, source)))

    def are_accepted(self, source: int) -> Flags:
        """The rows that were exported without a label, and that the user has marked as one."""
        status = self._nearest("status", source)
        if status is None or not self._is_export(source):
            return np.zeros(self.rows.size, dtype=bool)
        return np.asarray((self._words(source) == LABEL) & np.isin(self._words(status), _UNLABELLED))

    def copies_of(self, original: int, source: int) -> list[int]:
        """The other columns that hold the same labels, and either the same guesses or none."""
        marks = self._marks(source)
        labelled, guessed = self.rows[marks == LABEL], self.rows[marks == GUESS]
        if not (labelled.size and guessed.size):
            return []

        def repeats(column: int, rows: Ints) -> bool:
            return bool(self._agree(column, original, rows, _is_same).all())

        ours = self.named("prediction", *_SPREADS)
        return [
            column
            for column in range(len(self.names))
            if column not in (original, *ours)
            and repeats(column, labelled[:_PROBED_ROWS])
            and repeats(column, labelled)
            and ((self.cells(column, guessed) == "").all() or repeats(column, guessed))
        ]

    def _stretch(self, source: int) -> range:
        """The columns between the neighbouring sources."""
        before = max((each for each in self.sources if each < source), default=-1)
        return range(before + 1, min((each for each in self.sources if each > source), default=len(self.names)))

    def _nearest(self, name: str, source: int) -> int | None:
        """Our column of this name. It stands after any of the user's, and before its source unless it was moved."""
        stretch, is_last = self._stretch(source), source == self.sources[-1]
        columns = [column for column in self.named(name) if column in stretch and (column < source or is_last)]
        return max(columns, key=lambda column: (column < source, column), default=None)

    def _spreads(self, source: int) -> list[int]:
        stretch = self._stretch(source)
        return [each for each in self.named(*_SPREADS) if each in stretch and (each > source or not stretch.start)]

    def _is_export(self, source: int) -> bool:
        """Whether the source came from a run's export. The cells decide, since the user may have the same names."""
        status, order, prediction, value = (
            self._nearest(name, source) for name in ("status", "order", "prediction", "value")
        )
        if order is None or prediction is None:
            return False
        if status is not None and np.isin(self._words(status), _LABELLED + _UNLABELLED).mean() > 0.5:
            return True
        unasked = self.rows[(self._words(source) == GUESS) & (self.cells(order, self.rows) == "")]
        return bool(value is not None and unasked.size and self._agree(prediction, value, unasked, _is_same).all())

    def _sameness(self, source: int, value: int) -> Callable[[str, str], bool]:
        """The test of whether two cells hold the same value. An amount may have been rounded, but a class may not.

        Where no column of spreads says which they are, guesses that all repeat labels are taken for classes.
        """
        spreads = {_own_name(self.names[each]) for each in self._spreads(source)}
        marks, values = self._marks(source), self.cells(value, self.rows)
        is_repeated = set(values[marks == GUESS].tolist()) <= set(values[marks == LABEL].tolist())
        is_classes = "value_confidence" in spreads if spreads else is_repeated
        return partial(_is_same_number, may_be_rounded=not is_classes)

    def _words(self, column: int) -> Texts:
        return np.asarray(np.strings.lower(self.cells(column, self.rows)))

    def _marks(self, source: int) -> Texts:
        """Each row's mark as rueless wrote it. A word that is none of ours counts as a guess."""
        marks = self._words(source)
        return np.where(np.isin(marks, [LABEL, SET_ASIDE, ""]) & ~self.are_accepted(source), marks, GUESS)

    def _agree(self, one: int, other: int, rows: Ints, is_same: Callable[[str, str], bool]) -> Flags:
        pairs = zip(self.cells(one, rows).tolist(), self.cells(other, rows).tolist(), strict=True)
        return np.array([is_same(*pair) for pair in pairs], dtype=bool)


def _own_name(name: str) -> str:
    name = folded(name)
    while name.startswith(PREFIX):
        name = name.removeprefix(PREFIX)
    return name


def _is_same(one: str, other: str) -> bool:
    return name_key(one) == name_key(other)


def _is_same_number(one: str, other: str, *, may_be_rounded: bool) -> bool:
    if _is_same(one, other):
        return True
    texts = [each.replace(",", ".") for each in (one, other)]
    try:
        gap = abs(float(texts[0]) - float(texts[1]))
    except ValueError:
        return False
    if not may_be_rounded:
        return gap == 0
    return gap <= 0.501 * 10.0 ** -min(len(each.partition(".")[2].rstrip("0")) for each in texts)
