"""Sheets, which go out with a blank column for the answers and come back filled in."""

import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from rueless.core.arrays import Floats
from rueless.core.checks import folded
from rueless.core.edge_names import item_key
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.formats.tables.grid import TextTable
from rueless.formats.tables.table import Table
from rueless.formats.tables.writer import unused_name
from rueless.runs.asks import Asks
from rueless.runs.layout import Layout
from rueless.runs.sheet_checks import ReturnedSheet, Sent
from rueless.runs.views import Answer, Proposal

OWN_COLUMNS = ("id", "key", "prediction", "std", "confidence", "accept_guess", "answer")
_NO_SHEET = "a sheet of answers needs the columns 'id', or 'key', and 'answer'. 'rueless ask --out' writes one"
_STAMP = re.compile(r"run-[0-9a-f]{8}")


class Filled(NamedTuple):
    """A sheet that has come back.

    Attributes:
        column: The one that holds the answers.
        names: Each row's id or, unless ``are_ids``, its key.
    """

    table: Table
    column: int
    names: list[str]
    are_ids: bool


class Sheets(ABC):
    """Writes and reads one run's sheets, within a transaction.

    Every run has the same ids, so each row also bears a ``stamp`` that names its run. For a pool, ``cells`` are its own
    columns, and ``target`` and ``key`` the names of its labels and keys.
    """

    # The columns that a labeller may not change.
    fixed: tuple[str, ...]
    # Those in which a labeller may say more than the answer.
    typed_in: tuple[str, ...] = ()

    def __init__(
        self,
        asks: Asks,
        identity: str,
        layout: Layout,
        *,
        cells: Mapping[str, list[str]] | None = None,
        target: str | None = None,
        key: str | None = None,
    ) -> None:
        self._asks, self._layout, self._cells, self._target, self._key = asks, layout, cells or {}, target, key
        # It begins with letters, so that no spreadsheet takes it for a number or a date.
        self._stamp = f"run-{zlib.crc32(identity.encode()):08x}"
        self._stamp_heading = unused_name("run", [*self._cells, target or ""], "this_")

    def blank(self, proposals: Sequence[Proposal]) -> TextTable:
        records = [{**sent.cells, **self._prefilled(each)} for each in proposals for sent in self._rows_for(each)]
        names = [
            name for name in records[0] if name not in OWN_COLUMNS or any(each[name] is not None for each in records)
        ]
        names = [name for name in names if name not in self.typed_in]
        if "prediction" in names:
            names.append("accept_guess")
        names += self.typed_in
        rows = [[*map(each.get, names), self._stamp, None] for each in records]
        # Scripts fill in the last column, so the answers stay there.
        return self._layout.table_of([*names, self._stamp_heading, "answer"], rows)

    def answers_in(self, table: Table) -> tuple[list[Answer], int]:
        """The answers, and how many proposals were left blank."""
        filled = self._filled(table)
        return self._answers(filled, self._beside_sent(filled))

    def is_told(self, table: Table) -> bool:
        """Whether this is a sheet, and the run holds all that was typed into it."""
        if not (table.named("id") and table.named("answer")):
            return False
        filled = self._filled(table)
        answers, _ = self._answers(filled, sheet := self._beside_sent(filled))
        if not all(map(self._holds, answers)):
            return False
        answered = {answer.proposal for answer in answers if answer.value is not None}
        return not sheet.is_edited(
            answer_columns=[filled.column, *self._mark_columns(table), *table.named(*self.typed_in)],
            answered={row for row, name in enumerate(filled.names) if name in answered},
        )

    @abstractmethod
    def _holds(self, answer: Answer) -> bool:
        """Whether telling this answer would store nothing."""

    def _prefilled(self, proposal: Proposal) -> dict[str, Any]:
        """What goes out in the columns that a labeller may type in."""
        return {}

    def _remarks(self, filled: Filled, row: int) -> dict[str, Any]:
        """The labeller's name and comment, as `Answer` takes them, where the row has any."""
        return {}

    @abstractmethod
    def _rows_for(self, proposal: Proposal) -> list[Sent]: ...

    @abstractmethod
    def _read(self, filled: Filled) -> tuple[list[str], list[Any]]:
        """Each row's answer as text, which is empty where it has none, and as a value."""

    @abstractmethod
    def _gathered(self, filled: Filled, sheet: ReturnedSheet, values: list[Any]) -> dict[int, Any]:
        """For each proposal, the row at which its answer stands, and that answer. A blank answer is None."""

    def _mark_columns(self, table: Table) -> list[int]:
        """Those in which a labeller accepts guesses."""
        return []

    def _items(self, table: Table) -> list[str] | None:
        """Each row's item, where a proposal has a row for each."""
        return None

    def _check_origin(self, filled: Filled) -> None:
        table = filled.table
        for column, name in enumerate(table.names):
            if folded(name).endswith("run"):
                allowed = {self._stamp, *map(folded, self._cells.get(name, ()))}
                for row, text in enumerate(map(folded, table.texts(column).tolist())):
                    if text not in allowed and _STAMP.fullmatch(text):
                        cause = (
                            "this row is not from this run. Tell it to the run that asked for it or, if the answers "
                            f"are meant for this one, delete the column {quoted(name)}"
                        )
                        raise table.error(cause, row)

    def _answers(self, filled: Filled, sheet: ReturnedSheet) -> tuple[list[Answer], int]:
        table, (texts, values) = filled.table, self._read(filled)
        self._check_origin(filled)
        sheet.check()
        sheet.check_guesses(dict(enumerate(texts)))
        values = [value if text and value == value else None for text, value in zip(texts, values, strict=True)]
        gathered, answers = self._gathered(filled, sheet, values), []
        for row, value in gathered.items():
            remarks = self._remarks(filled, row)
            if value is None and not (remarks.get("comment") and filled.names[row]):
                continue
            if not (name := filled.names[row]):
                raise table.error("this answer has no id. Put it beside its proposal, or delete it", row)
            proposal, key = (name, None) if filled.are_ids else (None, name)
            answers.append(
                Answer(value=value, proposal=proposal, key=key, place=f"{table.source}, {table.line(row)}: ", **remarks)
            )
        return answers, sum(value is None for value in gathered.values())

    def _filled(self, table: Table) -> Filled:
        column = self._answer_column(table)
        ids = table.named("id")
        keys = [each for each in table.named("key") if each != column] or table.named(str(self._key).casefold())
        if self._key and ids and not table.texts(ids[0])[0].lower().startswith(self._asks.prefix):
            ids = []
        if not (ids or keys):
            raise table.error(_NO_SHEET)
        return Filled(table, column, names=table.texts((ids or keys)[0]).tolist(), are_ids=bool(ids))

    def _answer_column(self, table: Table) -> int:
        columns, target = table.named("answer"), folded(self._target or "answer")
        # In a sheet, such a name is that of the sheet's own column.
        if not (columns and target in OWN_COLUMNS):
            columns = [*columns, *table.named(target)]
        columns = [column for column in dict.fromkeys(columns) if any(table.texts(column))] or columns[:1]
        if len(columns) > 1:
            raise table.error(f"both {table.title(columns[0])} and {table.title(columns[1])} hold answers. Keep one")
        if not columns:
            raise table.error(_NO_SHEET)
        return columns[0]

    def _beside_sent(self, filled: Filled) -> ReturnedSheet:
        """The table beside what went out. A table of the user's own, with keys and labels, has nothing to compare."""
        asks, table, items = self._asks, filled.table, self._items(filled.table)

        @cache
        def rows_for(name: str) -> dict[str | None, Sent]:
            try:
                ask = asks.ask_named(name, None) if filled.are_ids else asks.ask_named(None, name)
            except InputError:
                # Its answer, if it has one, is refused when it is told.
                return {}
            rows = self._rows_for(asks.proposal_of(ask)) if ask else []
            exact = {each.cells.get("item") if items else None: each for each in rows}
            return {item and item_key(item): each for item, each in exact.items()} | exact

        sent = {}
        if filled.are_ids or table.named("answer"):
            for row, name in enumerate(filled.names):
                item = items[row] if items else None
                if found := rows_for(name).get(item) or rows_for(name).get(item and item_key(item)):
                    sent[row] = found._replace(cells={**found.cells, self._stamp_heading: self._stamp})
        return ReturnedSheet(table, sent, fixed=("key", self._stamp_heading, *self.fixed))


def numbers_under(table: Table, column: int) -> Floats:
    if (numbers := table.numbers(column)) is None:
        raise table.not_numbers(column, "Give a number, or leave it blank. Text needs the model 'classes'")
    return numbers
