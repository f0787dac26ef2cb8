"""An ordering run's sheets, which have a row for each proposal, and a column in which to accept its guess."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from rueless.core.cells import NumberNotation, Verbatim
from rueless.core.checks import folded
from rueless.core.errors import InputError
from rueless.core.wording import listed, quoted
from rueless.formats.earlier_output import marks_of
from rueless.formats.tables.grid import TextTable
from rueless.formats.tables.table import Choices, Table
from rueless.formats.tables.writer import unused_name
from rueless.order.labels import ClassNames
from rueless.order.tags import TagSets
from rueless.runs.layout import text_of
from rueless.runs.ordering.asks import OrderingAsks
from rueless.runs.ordering.telling import holds
from rueless.runs.sheet_checks import ReturnedSheet, Sent
from rueless.runs.sheets import OWN_COLUMNS, Filled, Sheets, numbers_under
from rueless.runs.views import Answer, Proposal

_YES, _NO = ("x", "y", "yes", "ok", "1", "1.0", "true", "✓", "✔", "✅"), ("", "n", "no", "0", "0.0", "false")


class LabelSheets(Sheets):
    _asks: OrderingAsks

    def __init__(self, asks: OrderingAsks) -> None:
        setup, roles = asks.setup, asks.roles
        super().__init__(asks, setup.identity, setup.layout, cells=asks.pool.cells, target=roles.target, key=roles.key)
        self.fixed = (_heading(roles.key or "key"),)
        theirs = [*asks.pool.cells, roles.target or ""]
        self.typed_in = self._by, self._comment = (
            unused_name("by", theirs, "label_"),
            unused_name("comment", theirs, "label_"),
        )

    def blank(self, proposals: Sequence[Proposal]) -> TextTable:
        sheet = super().blank(proposals)
        answers, kind = len(sheet.names) - 1, self._asks.new_labels()
        sheet.text_columns += [*sheet.named(*self.typed_in), *([answers] if self._asks.is_of_classes else [])]
        if isinstance(kind, ClassNames) and kind.names:
            sheet.choices = Choices(answers, list(map(str, kind.names)), may_be_several=isinstance(kind, TagSets))
        return sheet

    def _holds(self, answer: Answer) -> bool:
        return holds(self._asks, answer)

    def _remarks(self, filled: Filled, row: int) -> dict[str, Any]:
        """The name that the sheet went out with says nothing new, and must not outweigh one given with the tell."""
        table = filled.table
        if table.named("disputed", "run_disputed"):
            # An export joins the names and the comments of everyone.
            return {}
        by, comment = (next((table.cell(row, at) for at in table.named(name)), "") or None for name in self.typed_in)
        with suppress(InputError):
            ask = self._asks.ask_named(filled.names[row], None) if by and filled.are_ids else None
            by = None if ask and ask.record.by == by else by
        return {"by": by, "comment": comment}

    def _prefilled(self, proposal: Proposal) -> dict[str, Any]:
        return {self._by: proposal.by}

    def _rows_for(self, proposal: Proposal) -> list[Sent]:
        assert proposal.row is not None
        # Another model's guess beside ours would leave it unclear which of the two a mark accepts.
        theirs = self._asks.roles.guess, self._asks.roles.guess_confidence
        values = {name: value for name, value in (proposal.values or {}).items() if name not in theirs}
        cells = {_heading(name): self._cells[name][proposal.row] for name in values}
        confidence = proposal.confidence and round(proposal.confidence, 3)
        prediction = text_of(proposal.prediction) if isinstance(proposal.prediction, list) else proposal.prediction
        guess = {"prediction": prediction, "std": proposal.std, "confidence": confidence}
        numbers = {_heading(name): each for name, each in values.items()} | {"confidence": proposal.confidence}
        return [Sent(proposal.id, {"id": proposal.id, "key": proposal.key, **cells, **guess}, numbers)]

    def _read(self, filled: Filled) -> tuple[list[str], list[Any]]:
        table, column = filled.table, filled.column
        marks = marks_of(table, table.names[column], theirs=self._asks.pool.cells)
        texts = marks.labels(column, table.words, blank="").tolist()
        if self._asks.is_of_classes:
            return texts, self._classes(texts, table)
        return texts, marks.labels(column, partial(numbers_under, table), blank=np.nan).tolist()

    def _check_origin(self, filled: Filled) -> None:
        """A sheet shows its pool between the ids and the answers. Without its stamp, it needs one of those columns."""
        super()._check_origin(filled)
        table, names = filled.table, list(map(folded, filled.table.names))
        expected = set(map(folded, [self._stamp_heading, *map(_heading, self._cells)]))
        if filled.are_ids and "id" in names and "answer" in names and expected.isdisjoint(names):
            between = range(names.index("id"), names.index("answer"))
            if shown := [table.names[each] for each in between if names[each] and names[each] not in OWN_COLUMNS]:
                raise table.error(
                    f"it has none of this pool's columns, but {listed(shown)}. Check that the sheet is from this run. "
                    "If it is, put your own columns after 'answer'"
                )

    def _gathered(self, filled: Filled, sheet: ReturnedSheet, values: list[Any]) -> dict[int, Any]:
        table, labels = filled.table, dict(enumerate(values))
        for row in self._accepted_rows(table):
            # The guess is taken as the run made it, since a spreadsheet may have rounded the one that it shows.
            if row not in sheet.sent or (guess := sheet.sent[row].cells["prediction"]) is None:
                raise table.error("this row has no guess to accept. Give its label under 'answer'", row)
            guess = Verbatim(guess) if isinstance(guess, str) else guess
            if labels[row] is not None and not self._asks.is_same(labels[row], guess):
                raise table.error(
                    "the guess is accepted, but the answer is another. Delete the mark or the answer", row
                )
            labels[row] = guess
        return labels

    def _mark_columns(self, table: Table) -> list[int]:
        """Those headed accept_guess, in any spelling."""
        return [at for at, name in enumerate(table.names) if re.sub(r"[\W_]", "", folded(name)) == "acceptguess"]

    def _accepted_rows(self, table: Table) -> list[int]:
        rows = []
        for column in self._mark_columns(table):
            for row, mark in enumerate(map(folded, table.texts(column).tolist())):
                if mark not in _YES + _NO:
                    cause = (
                        f"{quoted(mark)} is no mark. Put x here to accept the guess, or another label under 'answer'"
                    )
                    raise table.error(cause, row, column)
                if mark in _YES:
                    rows.append(row)
        return rows

    def _classes(self, texts: list[str], table: Table) -> list[Verbatim]:
        """A spreadsheet saves the class 02 as 2, and 1.10 as 1.1. Such an answer gets its spelling back."""
        pool = self._asks.pool
        guessed = (guess for batch in pool.batches for guess in batch.guesses or ())
        known = {
            name
            for name in (*pool.labels.values(), *guessed, *getattr(self._asks.new_labels(), "names", ()))
            if isinstance(name, str)
        }
        codes = [name for name in known if name.isdecimal()]
        widths = {len(code) for code in codes}
        width = widths.pop() if len(widths) == 1 and any(code.startswith("0") for code in codes) else 0

        def restored(text: str) -> str:
            number = table.reading.notation.number(text)
            if number is None or text in known or text.removesuffix(".0") in known or re.match(r"0\d", text):
                return text
            alike = [name for name in known if NumberNotation().number(name) == number]
            if alike:
                return alike[0] if len(alike) == 1 else text
            return text.zfill(width) if text.isdecimal() else text

        spellings = {text: Verbatim(restored(text)) for text in dict.fromkeys(texts)}
        return [spellings[text] for text in texts]


def _heading(name: str) -> str:
    """A pool's column, as a sheet calls it."""
    return unused_name(name, OWN_COLUMNS, "pool_")
