"""What a cell of text means: a number, a missing value, or a word."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Flags, Floats, Texts
from rueless.core.checks import LARGEST_NUMBER, without_point
from rueless.core.errors import InputError
from rueless.core.notes import Note
from rueless.core.wording import quoted

_CURRENCY = re.compile(r"[$€£¥₹]")
_NUMBER_LIKE = re.compile(r"[-+(−<>~]?\s*[$€£¥₹]?\s*[-−]?[.,]?\d[\d.,'’\s]*+(?:[eE][-+]?\d+)?[-)%$€£¥₹\s]*")


class BadCell(Exception):
    """The cell at ``position`` is no usable number. Whoever knows the file adds the place."""

    def __init__(self, position: int, cause: str, *, is_word: bool = False) -> None:
        super().__init__(cause)
        self.position, self.cause, self.is_word = position, cause, is_word


@dataclass(frozen=True)
class NumberNotation:
    """How numbers are written. Unless told, the decimal mark is a point and there is no thousands mark."""

    decimal: str | None = None
    thousands: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {quoted(self.decimal)}.")
        if self.thousands not in (None, ".", ",", " ", "'"):
            raise InputError(
                f"--thousands must be a comma, a point, a space or an apostrophe, not {quoted(self.thousands)}."
            )
        if self.thousands == self.point:
            raise InputError(f"--thousands and --decimal cannot both be {quoted(self.point)}.")

    @property
    def point(self) -> str:
        return self.decimal or ("," if self.thousands == "." else ".")

    def number(self, cell: str) -> float | None:
        """The value of a cell that is written in this notation, or None."""
        text = _CURRENCY.sub("", cell.replace("−", "-"), count=1).strip()
        if text.startswith("(") and text.endswith(")"):
            text = "-" + text[1:-1].strip()
        elif text.endswith("-"):
            text = "-" + text[:-1]
        if text.endswith("%"):
            text = text[:-1].rstrip() + "e-2"
        if self.thousands:
            mark = {" ": r"\s", "'": "['’]"}.get(self.thousands, re.escape(self.thousands))
            # Groups of three, or of two before the last as in India.
            if grouped := re.match(
                rf"[-+]?[1-9]\d{{0,2}}(?:(?:{mark}\d{{3}})*|(?:{mark}\d\d)*){mark}\d{{3}}(?!\d)", text
            ):
                text = re.sub(mark, "", grouped[0]) + text[grouped.end() :]
        if "_" in text or (self.point == "," and "." in text):
            return None
        try:
            return float(text.replace(self.point, "."))
        except ValueError:
            return None


class MissingMarkers:
    """The texts that mean a missing cell, in any letter case. An empty cell is always missing."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = frozenset({"", *(without_point(text.strip().lower()) for text in texts)})
        self._has_numbers = any(map(looks_like_number, self._texts))

    def __contains__(self, cell: str) -> bool:
        return (without_point(cell) if self._has_numbers else cell).lower() in self._texts

    def among(self, cells: Texts) -> Flags:
        return np.fromiter(map(self.__contains__, cells), dtype=bool, count=cells.size)

    def blanked(self, cells: Texts) -> Texts:
        """The cells, with every missing one empty."""
        marked = [text for text in set(cells.tolist()) if text and text in self]
        for text in marked:
            cells = np.where(cells == text, "", cells)
        return cells

    def without_sentinels(self, values: Floats, notation: NumberNotation) -> Floats:
        """The values, with NaN for each that equals a marker such as -999, however it is written or stored."""
        if not self._has_numbers:
            return values
        sentinels = [each for text in self._texts if (each := notation.number(text)) is not None]
        return np.where(np.isin(values, sentinels), np.nan, values)


class Verbatim(str):
    """Text that is known to be a value, though it may look like a missing cell, as the class ``NA`` does."""

    __slots__ = ()


def looks_like_number(cell: str) -> bool:
    """True for a number in any notation."""
    return _NUMBER_LIKE.fullmatch(cell) is not None


USUAL_MARKERS = MissingMarkers(["?", "na", "n/a", "nan", "null", "#n/a", "<na>"])
NO_MARKERS = MissingMarkers([])


def markers_of(texts: str | Iterable[str] | None) -> MissingMarkers:
    """The markers of a missing cell that the user gave, or else the usual ones."""
    if texts is None:
        return USUAL_MARKERS
    is_several = isinstance(texts, Iterable) and not isinstance(texts, str)
    return MissingMarkers(map(str, texts) if is_several else [str(texts)])


def as_numbers(cells: Texts, notation: NumberNotation, missing: MissingMarkers = USUAL_MARKERS) -> Floats | None:
    """A column of trimmed cells as numbers, NaN where missing; None if it is a column of words.

    Raises:
        BadCell: The column is mostly numbers, and one cell is not.
    """
    if notation.point == "." and (numbers := _plain_numbers(cells, missing)) is not None:
        return within_range(missing.without_sentinels(numbers, notation))
    texts: list[str] = cells.tolist()
    counts = Counter(texts)
    present = [text for text in counts if text not in missing]
    values = {text: notation.number(text) for text in present}
    unread = [text for text, value in values.items() if value is None or _is_stray(value, missing)]
    if not unread:
        _refuse_mixed_units(texts, present)
        numbers = np.array([values.get(text, np.nan) for text in texts], dtype=np.float64)
        return within_range(missing.without_sentinels(numbers, notation))
    words = [text for text in unread if not looks_like_number(text)]
    if 2 * len(words) >= len(present) and 2 * sum(counts[w] for w in words) > sum(counts[p] for p in present):
        return None
    raise BadCell(texts.index(unread[0]), _cause(unread[0], notation), is_word=unread[0] in words)


def _plain_numbers(cells: Texts, missing: MissingMarkers) -> Floats | None:
    """The quick way, for a column that numpy can read by itself."""
    if (np.strings.find(cells, "_") >= 0).any():
        return None
    with suppress(ValueError):
        numbers = cells.astype(np.float64)
        if np.isfinite(numbers).all():
            return numbers
    with suppress(ValueError):
        numbers = np.where(is_blank := missing.among(cells), "nan", cells).astype(np.float64)
        if "nan" in missing or (np.isnan(numbers) == is_blank).all():
            return numbers
    return None


def _is_stray(value: float, missing: MissingMarkers) -> bool:
    """Python reads the word NaN as a number, which must not make it missing where it is no marker."""
    return math.isnan(value) and "nan" not in missing


def within_range(values: Floats) -> Floats:
    beyond = np.abs(values) > LARGEST_NUMBER
    if beyond.any():
        position = int(beyond.argmax())
        raise BadCell(
            position,
            f"{values[position]:g} is out of range. Give a finite number, at most {LARGEST_NUMBER:g} in size, "
            "or leave the cell empty if it is unknown",
        )
    return values


def _refuse_mixed_units(texts: list[str], distinct: list[str]) -> None:
    """Dollars beside euros, or 5% beside 7, are not on one scale."""
    first_with: dict[str, str] = {}
    for text in distinct:
        currency = _CURRENCY.search(text)
        first_with.setdefault(currency[0] if currency else "%" if text.endswith("%") else "", text)
    if "%" not in first_with:
        first_with.pop("", None)
    if len(first_with) > 1:
        one, other, *_ = first_with.values()
        raise BadCell(texts.index(other), f"{quoted(other)} and {quoted(one)} differ in unit. Write all in one")


def _cause(cell: str, notation: NumberNotation) -> str:
    """Why the cell cannot be read as a number, with any flags that would make it one."""
    if not looks_like_number(cell):
        return f"{quoted(cell)} is not a number. Correct the cell, or empty it if the value is unknown"
    readings: dict[float, str] = {}
    for thousands in (None, ",", ".", " ", "'"):
        for decimal in {None: ".,", ",": ".", ".": ","}.get(thousands, ".,"):
            value = NumberNotation(decimal, thousands).number(cell)
            if value is not None:
                flags = [f"--decimal '{decimal}'"] if decimal == "," or notation.point == "," else []
                if thousands:
                    flags.append(f"--thousands {thousands!r}")
                readings.setdefault(value, " ".join(flags))
    if not readings:
        return f"{quoted(cell)} is not a plain number. Correct the cell, or empty it if the value is unknown"
    mends = "; ".join(f"if it means {value:.15g}, pass {flags}" for value, flags in readings.items())
    cause = f"{quoted(cell)} has a decimal or thousands mark that cannot be assumed"
    return Note(f"{cause}: {mends}", plain=cause)
