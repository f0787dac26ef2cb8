"""A deciding run as a table, with a row for each round."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from rueless.core.errors import InputError
from rueless.formats.histories.exports import LEADING, OWN_PREFIX, TRAILING
from rueless.formats.tables.dates import looks_like_date
from rueless.formats.tables.table import Table
from rueless.formats.tables.writer import unused_name
from rueless.runs.deciding.entries import costs_in, filled_items, widened_costs
from rueless.runs.live import Proposal
from rueless.runs.sheets import table_of
from rueless.runs.store.journal import Entry, Journal


def rounds_table(
    journal: Journal,
    items: tuple[str, ...],
    proposal_of: Callable[[Entry], Proposal],
    cost_of: Callable[[Entry], float | None],
) -> Table:
    rounds: list[tuple[dict[str, Any], list[Any]]] = []
    for entry in journal.since(1):
        if entry.kind in ("observe", "ask"):
            cells = {"key": entry.key, "status": "observed"}
            if entry.kind == "ask":
                cells |= _ask_cells(journal, entry, proposal_of(entry), cost_of(entry))
            if (filled := filled_items(journal, entry)).size:
                cells["filled"] = _json([items[item] for item in filled])
            costs = widened_costs(costs_in(journal, entry), len(items))
            rounds.append((cells, costs.tolist() if np.ndim(costs) else [None] * len(items)))
    if not rounds:
        raise InputError("This run has no round yet, so there is nothing to export.")
    trailing = [name for name in TRAILING if any(name in cells for cells, _ in rounds)]
    before, after = ([unused_name(name, items, OWN_PREFIX) for name in names] for names in (LEADING, trailing))
    rows = [[*map(cells.get, LEADING), *costs, *map(cells.get, trailing)] for cells, costs in rounds]
    return table_of([*before, *items, *after], rows)


def _ask_cells(journal: Journal, ask: Entry, proposal: Proposal, total: float | None) -> dict[str, Any]:
    status = {"ask": "pending", "skip": "skipped"}.get(journal.about(ask.subject)[-1].kind, "told")
    cells = {"id": proposal.id, "asked": ask.time, "status": status, "played": _json(proposal.items), "total": total}
    given = {"request": proposal.request, "closed": proposal.closed}
    cells |= {name: _json(each) for name, each in given.items() if each}
    data = ask.data
    if "time" in data and not looks_like_date(ask.key or ""):
        cells["time"] = data["time"]
    return cells | ({"fee": data["fees"][0]} if "fees" in data else {})


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
