"""Comparing a sheet that comes back with the one that went out."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from rueless.core.cells import NumberNotation
from rueless.core.checks import folded
from rueless.core.wording import quoted
from rueless.formats.tables.table import Table

GUESS_COLUMNS = ("prediction", "std", "confidence")
_DATED = re.compile(r"\d[-/.:]\d|^\d+-[a-z]{3}|^[a-z]{3}-\d+$", re.IGNORECASE)
_LONGEST_DATE = 35


class Sent(NamedTuple):
    """A row as it went out.

    Attributes:
        name: Its proposal's id.
        cells: By column.
        numbers: What those of its cells that are numbers were read as, since a spreadsheet may spell them otherwise.
    """

    name: str
    cells: Mapping[str, Any]
    numbers: Mapping[str, Any]


@dataclass
class ReturnedSheet:
    """``sent`` has those of the table's rows that belong to a proposal. The ``fixed`` columns may not be mended."""

    table: Table
    sent: dict[int, Sent]
    fixed: tuple[str, ...]

    def __post_init__(self) -> None:
        self._texts = cache(lambda column: self.table.texts(column).tolist())
        self._sent_values = cache(self._values_sent_in)
        self._places = {name: at for at, name in enumerate(self.table.names) if at not in self.table.unreadable}

    def check(self) -> None:
        """Every run has the same ids, so the rest of each row must bear its id out.

        A labeller may mend a cell here and there. More than that means another run, or a sort that left columns behind.
        """
        verdicts = {row: self._verdicts(row, sent) for row, sent in self.sent.items()}
        changed = {row: [name for name, agrees in each.items() if agrees is False] for row, each in verdicts.items()}
        changed = {row: names for row, names in changed.items() if names}
        for row, names in changed.items():
            borne_out = sum(agrees is True for name, agrees in verdicts[row].items() if name != "key")
            is_much = len(names) > borne_out or len(changed) > max(len(self.sent) / 2, 1)
            unmendable = [name for name in names if name in self.fixed or self._is_from_another_row(row, name)]
            if is_much or unmendable:
                sent, name = self.sent[row], (unmendable or names)[0]
                raise self.table.error(
                    f"{sent.name} has {quoted(name)} {quoted(sent.cells[name])} in this run, not "
                    f"{quoted(self._text(row, name))}. Check that the sheet is from this run, and that its columns "
                    "were sorted together. If you changed that cell yourself, empty it",
                    row,
                )

    def check_guesses(self, answers: Mapping[int, str]) -> None:
        """A label that is typed over a guess would be lost, unless the row's answer repeats it."""
        # A spreadsheet rounds a whole column alike, so a lone 7 among long numbers was typed.
        predictions = [self._text(row, name) for row, name in self._guess_cells() if name == "prediction"]
        rounding = min(map(self._rounding_of, predictions), default=0.0)
        for row, name in self._guess_cells():
            text, guess = self._text(row, name), self.sent[row].cells[name]
            exact = self.sent[row].numbers.get(name, guess)
            is_changed = guess is None or self._agrees(text, exact, is_exact=isinstance(guess, str)) is False
            if name == "prediction" and not answers.get(row):
                is_changed = is_changed or self._is_off(row, rounding)
            if is_changed and folded(text) != folded(answers.get(row, "")):
                was = "this cell was empty" if guess is None else f"this cell held {quoted(guess)}"
                cause = (
                    f"{was}, and has been changed. Put your own label under 'answer' instead, and check that the "
                    "sheet is from this run"
                )
                raise self.table.error(cause, row, self._places[name])

    def is_edited(self, answer_columns: list[int], answered: set[int]) -> bool:
        """Whether anything has been typed outside the columns for answers."""
        if any(False in self._verdicts(row, sent).values() for row, sent in self.sent.items()):
            return True
        # A label typed over a guess may look like that guess, rounded.
        if any(
            self._is_off(row, 0.0) for row, name in self._guess_cells() if name == "prediction" and row not in answered
        ):
            return True
        known = {name for sent in self.sent.values() for name in sent.cells}
        for column, name in enumerate(self.table.names):
            texts = self._texts(column)
            is_index = set(texts) == set(map(str, range(len(texts)))) and not name
            is_ours = name in known or column in answer_columns or is_index
            if any(text and not (is_ours and row in self.sent) for row, text in enumerate(texts)):
                return True
        return False

    def _guess_cells(self) -> Iterator[tuple[int, str]]:
        for row, sent in self.sent.items():
            for name in GUESS_COLUMNS:
                if name in sent.cells and name in self._places and self._text(row, name):
                    yield row, name

    def _text(self, row: int, name: str) -> str:
        return str(self._texts(self._places[name])[row])

    def _verdicts(self, row: int, sent: Sent) -> dict[str, bool | None]:
        """Whether each cell of the row is as it was sent."""
        return {
            name: self._text(row, name) == cell or self._agrees(self._text(row, name), sent.numbers.get(name, cell))
            for name, cell in sent.cells.items()
            if name in self._places and name not in ("id", "item", *GUESS_COLUMNS)
        }

    def _is_from_another_row(self, row: int, name: str) -> bool:
        """Whether this changed cell holds what went out in another row, as it does after a sort."""
        return _comparable(self._text(row, name), self.table.reading.notation) in self._sent_values(name)

    def _values_sent_in(self, name: str) -> set[str]:
        values = (sent.numbers.get(name, sent.cells.get(name)) for sent in self.sent.values())
        return {_comparable(str(value), NumberNotation()) for value in values if value is not None}

    def _is_off(self, row: int, rounding: float) -> bool:
        """Whether a predicted amount has changed by more than this, and by more than a narrow column would cut."""
        number = self.table.reading.notation.number(self._text(row, "prediction"))
        guess = self.sent[row].cells["prediction"]
        if number is None or not isinstance(guess, float):
            return False
        return not math.isclose(number, guess, rel_tol=1e-5, abs_tol=rounding)

    def _rounding_of(self, text: str) -> float:
        return 0.51 * 10.0 ** -len(text.partition(self.table.reading.notation.point)[2])

    def _agrees(self, text: str, ours: Any, *, is_exact: bool = False) -> bool | None:
        """None where a spreadsheet's respelling could explain a difference.

        A number that stands for a word, or the reverse, is such a case unless ``is_exact``.
        """
        if ours is None or not text:
            return None
        ours, notation = str(ours), self.table.reading.notation
        if folded(text.removeprefix("'")) == folded(ours.removeprefix("'")):
            return True
        number, value = notation.number(text), NumberNotation().number(ours)
        if number is not None and value is not None:
            rounding = 1e-5 * abs(value) if "e" in text.lower() else self._rounding_of(text)
            return math.isclose(number, value, rel_tol=1e-13, abs_tol=rounding)
        if _may_be_one_date(text, ours):
            return None
        return False if is_exact or (number is None) == (value is None) else None


def _comparable(text: str, notation: NumberNotation) -> str:
    """A fraction counts as far as a spreadsheet keeps its digits."""
    if (number := notation.number(text)) is None:
        return folded(text.removeprefix("'"))
    return f"{number:.15g}" if number.is_integer() else f"{number:.6g}"


def _may_be_one_date(one: str, other: str) -> bool:
    """Two texts of one shape are no respelling, unless they have the same numbers in another order."""
    if not any(len(each) <= _LONGEST_DATE and _DATED.search(each) for each in (one, other)):
        return False
    shapes = {re.sub(r"\d{1,3}", "0", each) for each in (one, other)}
    numbers = {tuple(sorted(int(part) for part in re.findall(r"\d{1,9}", each))) for each in (one, other)}
    return len(shapes) > 1 or len(numbers) == 1
