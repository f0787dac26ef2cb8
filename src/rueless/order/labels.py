"""The kinds of label, each of which a model sees as one number."""

import numbers
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from datetime import timedelta
from decimal import Decimal
from itertools import compress
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.cells import NO_MARKERS, USUAL_MARKERS, MissingMarkers, Verbatim
from rueless.core.checks import LARGEST_NUMBER, name_key, without_point
from rueless.core.errors import InputError
from rueless.core.json_values import as_json
from rueless.core.wording import choices, listed, quoted
from rueless.order.features.per_row import column_of_numbers, one_for_each_row

MAX_CLASSES = 300
NUMBERS_ONLY = "This model predicts numbers. For text labels use the model 'classes'"


class BadLabel(InputError):
    """A refused label within a column. It keeps the row, so that a reader of files can name the line."""

    def __init__(self, name: str, row: int, cause: str) -> None:
        super().__init__(f"{name}, row {row}: {cause}.")
        self.row, self.cause = row, cause


class Labels(ABC):
    """Checks labels, and turns them into the numbers that a model learns. A refused label changes nothing."""

    @abstractmethod
    def number(self, label: object) -> float: ...

    @abstractmethod
    def numbers(self, labels: Any, rows: int, name: str) -> Floats:
        """One for each row, and NaN where it is missing."""

    def guessed_numbers(self, guesses: Any, rows: int) -> Floats:
        """As `numbers`, for another model's guesses."""
        return self.numbers(guesses, rows, "guesses")

    def gap(self, one: Any, other: Any) -> float:
        """How far apart two checked labels are."""
        return float(abs(one - other))

    @property
    def notes(self) -> list[str]:
        return []


class Numbers(Labels):
    """Labels that are real numbers, as in regression."""

    def __init__(self, negative: str | None = None) -> None:
        """If ``negative`` is given, negative labels are refused with that reason."""
        self._negative = negative

    def number(self, label: object) -> float:
        value = label if type(label) is float else self._real(label)
        if not abs(value) <= LARGEST_NUMBER:
            raise InputError(
                f"A label must be a finite number, at most {LARGEST_NUMBER:g} in size, not {value}. "
                "Leave the ask open until its label is known."
            )
        if value < 0 and self._negative:
            raise InputError(f"The label {value:g} is negative. {self._negative}.")
        return value

    def numbers(self, labels: Any, rows: int, name: str) -> Floats:
        found = column_of_numbers(labels, rows, name, NUMBERS_ONLY)
        if self._negative and (found < 0).any():
            raise BadLabel(name, int((found < 0).argmax()), f"the label is negative. {self._negative}")
        return found

    def _real(self, label: object) -> float:
        if isinstance(label, timedelta | np.timedelta64):
            return float(column_of_numbers([label], 1, "The label", NUMBERS_ONLY)[0])
        label = _scalar(label)
        if isinstance(label, str):
            raise InputError(f"The label {quoted(label)} is text. {NUMBERS_ONLY}.")
        if not isinstance(label, numbers.Real | Decimal):
            raise InputError(f"A label must be one real number, not {quoted(label)}.")
        try:
            return float(label)
        except OverflowError:
            return np.inf


class ClassNames(Labels):
    """Numbers each class as it is first met, and gives it back in that first spelling.

    With ``keeps_zeros``, 01 and 1 are two classes. Without it, leading zeros are ignored and they are one.
    """

    def __init__(self, missing: MissingMarkers = USUAL_MARKERS, *, keeps_zeros: bool = True) -> None:
        self._missing, self._keeps_zeros = missing, keeps_zeros
        self._numbers: dict[str, int] = {}
        self._firsts: dict[int, Any] = {}
        self._respelt: dict[str, None] = {}
        self._only_guessed: set[int] = set()
        self._is_closed, self._stray_guesses = False, dict[str, None]()

    def allow(self, classes: Iterable[object]) -> int:
        """Allow these classes too, and no others from now on. Returns how many were new."""
        given, before = list(map(_scalar, classes)), len(self._numbers)
        keys = [self._key(Verbatim(each) if isinstance(each, str) else each) for each in given]
        if None in keys:
            raise InputError("A class needs a name, and one of these is blank. Leave it out.")
        _check_count({*self._numbers, *keys}, str(keys[-1]) if keys else "")
        for key, name in zip(keys, given, strict=True):
            self._entered(str(key), name)
        self._is_closed = True
        return len(self._numbers) - before

    def seek(self, name: object) -> None:
        """Number this class before any other. It keeps this spelling only until a label or a list of classes has it."""
        self._only_guessed.add(int(self._entered_anew(name)))

    def number(self, label: object) -> float:
        if (parts := self._parts(label := _scalar(label))) is None:
            raise InputError(f"The label {quoted(label)} means missing. Leave the ask open until its class is known.")
        self._admit(parts, set(self._numbers))
        return self._numbered(parts)

    def numbers(self, labels: Any, rows: int, name: str) -> Floats:
        found, met = [], set(self._numbers)
        for row, value in enumerate(self.cells(labels, rows, name)):
            try:
                found.append(parts := self._parts(_scalar(value)))
                self._admit(parts or {}, met)
            except InputError as error:
                raise BadLabel(name, row, str(error).rstrip(".")) from None
        return np.array([np.nan if parts is None else self._numbered(parts) for parts in found])

    def cells(self, labels: Any, rows: int, name: str) -> list[Any]:
        """Each row's label as it was given."""
        return list(one_for_each_row(labels, rows, name).tolist())

    def guessed_numbers(self, guesses: Any, rows: int) -> Floats:
        """A class keeps a guess's spelling only until a label has it. A guess that is not allowed is none."""
        if self._is_closed:
            given = self.cells(guesses, rows, "guesses")
            strays = [not (self._parts(_scalar(each)) or {}).keys() <= self._numbers.keys() for each in given]
            self._stray_guesses |= dict.fromkeys(map(str, compress(given, strays)))
            guesses = [None if is_stray else each for each, is_stray in zip(given, strays, strict=True)]
        known, only_guessed, self._only_guessed = len(self._firsts), self._only_guessed, set()
        try:
            return super().guessed_numbers(guesses, rows)
        finally:
            self._only_guessed = only_guessed | set(range(known, len(self._firsts)))

    def gap(self, one: Any, other: Any) -> float:
        return 0.0 if (self._parts(one) or {}).keys() == (self._parts(other) or {}).keys() else np.inf

    def stored(self, label: Any) -> Any:
        """A checked label as plain data that can be hashed."""
        return str(label) if isinstance(label, str) else as_json(label)

    def renumbered(self, numbers: Floats, names: list[Any]) -> Floats:
        """Labels that were numbered when the classes were ``names``, as they are numbered now."""
        now = np.array([*map(self._entered_anew, names), np.nan])
        return np.asarray(now[np.nan_to_num(numbers, nan=-1).astype(np.intp)])

    @property
    def names(self) -> list[Any]:
        return list(self._firsts.values())

    def label(self, number: float) -> Any:
        return np.nan if np.isnan(number) else self._firsts[int(number)]

    @property
    def notes(self) -> list[str]:
        notes = []
        if self._respelt:
            notes.append(f"Taken as other spellings of a class met before: {listed(self._respelt, most=4)}.")
        if self._stray_guesses:
            notes.append(f"Guesses that are not among the classes are ignored: {listed(self._stray_guesses, most=4)}.")
        if twins := [key for key in self._numbers if key.isupper() and key.lower() in self._numbers]:
            notes.append(f"These single letters and their lower case are different classes: {listed(twins, most=4)}.")
        return notes

    def _parts(self, label: object) -> dict[str, object] | None:
        """The classes in a label, by their keys. None if the label is missing."""
        return None if (key := self._key(label)) is None else {key: label}

    def _numbered(self, parts: dict[str, object]) -> float:
        return self._entered(*next(iter(parts.items())))

    def _entered_anew(self, name: Any) -> float:
        return self._entered(str(self._key(Verbatim(name) if isinstance(name, str) else name)), name)

    def _admit(self, parts: dict[str, object], met: set[str]) -> None:
        for key in parts.keys() - met:
            if self._is_closed:
                advice = choices(str(parts[key]).strip(), list(map(str, self.names)))
                raise InputError(f"{quoted(parts[key])} is not among the classes. {advice}")
            met.add(key)
            _check_count(met, key)

    def _key(self, label: object) -> str | None:
        """The text that all spellings of the label's class share, or None if the label is missing."""
        text = "" if label is None else str(label).strip()
        is_gap = not isinstance(label, str) and text in USUAL_MARKERS
        # A class that the user has listed, such as None, is no mark of a gap.
        is_listed = self._is_closed and isinstance(label, str) and _class_key(label) in self._numbers
        if is_gap or text in (NO_MARKERS if is_listed or isinstance(label, Verbatim) else self._missing):
            return None
        key = _class_key(label)
        is_padded = not self._keeps_zeros and key.removeprefix("-").isdecimal() and len(key) < 100
        return str(int(key)) if is_padded else key

    def _entered(self, key: str, label: object) -> float:
        number = self._numbers.setdefault(key, len(self._numbers))
        if number not in self._firsts or number in self._only_guessed:
            self._firsts[number] = str(label) if isinstance(label, Verbatim) else label
            self._only_guessed.discard(number)
        first = self._firsts[number]
        if isinstance(label, str) and isinstance(first, str) and label.strip() != first.strip():
            self._respelt[label] = None
        return float(number)


def _check_count(classes: Collection[object], latest: str) -> None:
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"With {quoted(latest)} there are more than {MAX_CLASSES} classes, which is the limit. "
            "If the labels are amounts, use the model 'auto'."
        )


def _scalar(label: object) -> object:
    return label.item() if isinstance(label, np.generic | np.ndarray) and label.ndim == 0 else label


def _class_key(label: object) -> str:
    """Equal for 3, 3.0 and "3", and for words in any case; a single letter keeps its case."""
    if isinstance(label, numbers.Real | Decimal) and not isinstance(label, bool):
        if not (isinstance(label, numbers.Integral) or float(label).is_integer()):
            raise InputError(
                f"The label {label} is an amount, and the model 'classes' takes words and whole numbers. "
                "For amounts use the model 'auto'."
            )
        return str(int(float(label))) if isinstance(label, float) else without_point(str(label))
    if not isinstance(label, str | bool):
        raise InputError(f"A class must be one word, whole number or truth value, not {quoted(label)}.")
    text = str(label).strip()
    return text if len(text) == 1 else name_key(text)
