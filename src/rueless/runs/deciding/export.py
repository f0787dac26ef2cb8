"""A deciding run as a table, with a row for each round."""

import json
from pathlib import Path
from typing import Any

from rueless.core.errors import InputError
from rueless.decide.solving.oracle import loss_sign
from rueless.formats.histories.exports import LEADING, OWN_PREFIX, TRAILING
from rueless.formats.tables.dates import looks_like_date
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions, Table
from rueless.formats.tables.writer import unused_name
from rueless.runs.deciding.asks import DecidingAsks
from rueless.runs.deciding.records import AskedRound
from rueless.runs.layout import Layout
from rueless.runs.store.entries import Entry


def rounds_table(asks: DecidingAsks) -> Table:
    rounds, items = list[tuple[dict[str, Any], list[Any]]](), asks.rounds.names
    for entry in asks.rounds.timeline.standing(asks.journal.since(1)):
        if entry.kind in ("observe", "ask"):
            cells: dict[str, Any] = {"key": entry.key, "status": "observed"}
            if entry.kind == "ask":
                cells |= _ask_cells(asks, entry)
            elif entry.record.played is not None:
                cells |= {"played": _json(asks.rounds.amounts(entry.record.played)), "total": entry.record.costs}
            if (filled := asks.rounds.filled_items(entry)).size:
                cells["filled"] = _json(asks.rounds.named(filled))
            costs = asks.rounds.whole_costs(entry)
            rounds.append((cells, [None] * len(items) if costs is None else costs.tolist()))
    if not rounds:
        raise InputError("This run has no round yet, so there is nothing to export.")
    trailing = [name for name in TRAILING if any(name in cells for cells, _ in rounds)]
    before, after = ([unused_name(name, items, OWN_PREFIX) for name in names] for names in (LEADING, trailing))
    rows = [[*map(cells.get, LEADING), *costs, *map(cells.get, trailing)] for cells, costs in rounds]
    return Layout().table_of([*before, *items, *after], rows)


def is_an_outlook(path: Path) -> bool:
    """Whether a file is one that ``rueless predict`` wrote."""
    try:
        names = read_table(path, ReadOptions()).names
    except InputError:
        return False
    return names in (("item", "mean"), ("item", "mean", "low", "high")) or names[0].endswith("scenario")


def _ask_cells(asks: DecidingAsks, ask: Entry[AskedRound]) -> dict[str, Any]:
    proposal, total, decided = asks.proposal_of(ask), asks.rounds.total_of(ask), ask.record.ask
    amounts = asks.rounds.amounts(played := asks.rounds.played(ask))
    status = {"ask": "pending", "skip": "skipped"}.get(asks.journal.about(ask.subject)[-1].kind, "told")
    cells = {"id": proposal.id, "asked": ask.time, "status": status, "played": _json(amounts), "total": total}
    if amounts != proposal.items:
        cells["decision"] = _json(proposal.items)
    if proposal.current is not None:
        cells |= {"current": _json(proposal.current), "decided_by": proposal.source}
    given = {"request": proposal.request, "closed": proposal.closed}
    cells |= {name: _json(each) for name, each in given.items() if each}
    if decided.inputs.time is not None and not looks_like_date(ask.key or ""):
        cells["time"] = decided.inputs.time
    if decided.forecast is not None:
        switch = 0.0 if decided.fees is None else loss_sign(asks.rounds.oracle) * decided.fees.realized
        low, high = decided.interval or (None, None)
        cells |= {"forecast": decided.decision.dot(decided.forecast) + switch, "low": low, "high": high}
    if (fee := asks.rounds.fee(ask, played)) is not None:
        cells["fee"] = fee
    return cells


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
