"""A deciding run's sheets, which have a row for each cost that is wanted."""

from typing import Any

from rueless.core.notes import Note
from rueless.core.wording import quoted
from rueless.formats.tables.table import Table
from rueless.runs.deciding.asks import DecidingAsks
from rueless.runs.sheet_checks import ReturnedSheet, Sent
from rueless.runs.sheets import Filled, Sheets, numbers_under
from rueless.runs.views import Answer, Proposal


class CostSheets(Sheets):
    _asks: DecidingAsks
    fixed = ("items", "amount")

    def __init__(self, asks: DecidingAsks) -> None:
        super().__init__(asks, asks.rounds.setup.identity, asks.rounds.setup.layout)
        self._feedback, self._names = asks.rounds.feedback, asks.rounds.names

    def _holds(self, answer: Answer) -> bool:
        return self._asks.holds(answer)

    def _rows_for(self, proposal: Proposal) -> list[Sent]:
        named, used = {"id": proposal.id, "key": proposal.key}, proposal.items or {}
        if self._feedback == "total":
            return [Sent(proposal.id, {**named, "items": ", ".join(used)}, {})]
        items = self._names if self._feedback == "full" else used
        return [Sent(proposal.id, {**named, "item": item, "amount": used.get(item, 0)}, {}) for item in items]

    def _items(self, table: Table) -> list[str] | None:
        return table.texts(columns[0]).tolist() if (columns := table.named("item")) else None

    def _read(self, filled: Filled) -> tuple[list[str], list[Any]]:
        return filled.table.words(filled.column).tolist(), numbers_under(filled.table, filled.column).tolist()

    def _gathered(self, filled: Filled, sheet: ReturnedSheet, values: list[Any]) -> dict[int, Any]:
        for column in filled.table.named("played"):
            if any(filled.table.texts(column)):
                cause = Note("a sheet cannot say what was played.", flags="Tell such a round by itself, with --played")
                raise filled.table.error(cause, column=column)
        if self._feedback == "total":
            return dict(enumerate(values))
        rows_by_name: dict[str, list[int]] = {}
        for row, name in enumerate(filled.names):
            rows_by_name.setdefault(name, []).append(row)
        gathered: dict[int, Any] = {}
        for rows in rows_by_name.values():
            if answered := [row for row in rows if values[row] is not None]:
                gathered[answered[0]] = self._costs(filled.table, answered, values)
            else:
                gathered[rows[0]] = None
        return gathered

    def _costs(self, table: Table, rows: list[int], values: list[Any]) -> dict[str, float]:
        from rueless.formats.histories.one_round import by_name

        items, costs = table.texts(table.find("item", "This run's sheet")), dict[str, float]()
        for row in rows:
            if costs.setdefault(items[row], values[row]) != values[row]:
                raise table.error(f"{quoted(items[row])} has another cost above. Keep one of the rows", row)
        return by_name(costs, self._names, table)
