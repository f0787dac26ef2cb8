"""A run's asks and answers as JSON, with the search of past answers."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from rueless.core.checks import folded
from rueless.runs.deciding.entries import filled_items
from rueless.runs.live import shown

if TYPE_CHECKING:
    from rueless.runs.opening import AnyRun

_SEARCHED_CHARACTERS = 300


class Answers:
    """Its methods are called within a transaction."""

    def __init__(self, run: "AnyRun") -> None:
        self._run, self._text_of = run, cache(self._fixed_text)

    def page(self, search: str, offset: int, limit: int) -> dict[str, Any]:
        """Newest first, and last any labels that were in hand."""
        run, words = self._run, folded(search).split()
        if run.job == "order":
            pool = run.pool
            subjects = [*reversed(pool.answered), *sorted(pool.in_hand - pool.answered.keys())]
            if words:
                outcomes = {row: folded(str(pool.labels.get(row, "skipped"))) for row in subjects}
        else:
            standing = run.journal.outcomes()
            subjects = sorted(standing, reverse=True)
            outcomes = {subject: "told" if is_told else "skipped" for subject, is_told in standing.items()}
        if words:
            texts = ((subject, f"{self._text_of(subject)} {outcomes[subject]}") for subject in subjects)
            subjects = [subject for subject, text in texts if all(word in text for word in words)]
        return {"total": len(subjects), "answers": list(map(self.record, subjects[offset : offset + limit]))}

    def record(self, subject: int) -> dict[str, Any]:
        """Its proposal, with its ``title``, ``status``, ``value`` and ``revision``."""
        run, entries = self._run, self._run.journal.about(subject)
        ask, held = next((entry for entry in entries if entry.kind == "ask"), None), run.held(subject)
        record: dict[str, Any] = shown(run.proposal_of(ask)) if ask else {"id": run.id_of(subject), "key": None}
        status = "told" if held is not None else "skipped" if entries[1:] else "pending"
        record |= {"title": self.title(subject), "status": status, "value": self.as_json(held)}
        record |= {"revision": run.revision(subject), "time": entries[-1].time if entries else None}
        if run.job == "order":
            # As pairs and as written, since JavaScript reorders the keys of an object, and 0046 is not 46.
            names = record.get("values") or run.pool.values(subject, run.setup["layout"].get("target"))
            return record | {"cells": [[name, run.pool.cells[name][subject]] for name in names]}
        forecast, items = record.pop("forecast"), record["items"]
        expected = forecast and sum(forecast[name] * amount for name, amount in items.items())
        fee = ask.data.get("fees", (None,))[0] if ask else None
        moment = run.timeline.moment_of(entries[0])
        return record | {
            "expected": expected,
            "fee": fee,
            "total": run.cost_of(entries[0]),
            "filled": [run.names[item] for item in filled_items(run.journal, entries[0])],
            "round_time": moment and moment.spelt(),
        }

    def title(self, subject: int) -> str:
        if self._run.job == "order":
            return f"Row {keys[subject] if (keys := self._run.pool.keys) else subject + 1}"
        ask = self._run.journal.about(subject)[0]
        moment = None if ask.key else self._run.timeline.moment_of(ask)
        return f"Round {ask.key or (moment.spelt() if moment else subject)}"

    def as_json(self, held: Any) -> Any:
        """Costs go by name, without those that are not known."""
        if self._run.job == "order" or not np.ndim(held):
            return held
        return {name: cost for name, cost in zip(self._run.names, held.tolist(), strict=False) if cost == cost}

    def _fixed_text(self, subject: int) -> str:
        run = self._run
        if run.job == "decide":
            return folded(f"{run.id_of(subject)} {self.title(subject)}")
        pool = run.known_pool
        cells = (column[subject][:_SEARCHED_CHARACTERS] for column in pool.cells.values())
        return folded(" ".join([run.id_of(subject), f"row {pool.keys[subject] if pool.keys else subject + 1}", *cells]))
