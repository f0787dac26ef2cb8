"""The page's routes for labelling a pool."""

import threading
import time
import uuid
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from rueless.core.cells import Verbatim
from rueless.core.errors import ConflictError, InputError
from rueless.core.wording import quoted
from rueless.order.labels import ClassNames
from rueless.order.screening.notes import wild_notes
from rueless.runs.live import Answer
from rueless.runs.ordering.labels import run_labels
from rueless.runs.ordering.run import OrderingRun
from rueless.runs.sheets import missing_in
from rueless.web.answers import Answers
from rueless.web.bodies import Body
from rueless.web.typed import for_the_page, number_in, spelt

# A tab keeps its row while it has been heard from within so many seconds. Browsers slow hidden tabs to a call a minute.
_LEASE = 90.0
_PAGE_KEY = "page-"
_WILD_DEVIATIONS, _MOST_OPEN = 6.0, 200


class Next(Body):
    """``last`` is the row that the tab showed last, perhaps before a reload."""

    tab: str = Field(max_length=100)
    last: str | None = None
    takes_any: bool = False


class Label(Body):
    """Without ``text``, the guess is accepted."""

    id: str
    revision: int
    text: str | None = None
    is_confirmed: bool = False


class Labelling:
    """Each tab holds one open row. A row whose tab has gone is handed to the next that asks."""

    def __init__(self, run: OrderingRun, answers: Answers, desk: APIRouter) -> None:
        self._run, self._answers, self._lock = run, answers, threading.Lock()
        self._leases: dict[str, tuple[int, float]] = {}
        for path, route in (("/next", self.next), ("/label", self.label), ("/leave", self.leave)):
            desk.post(path)(route)

    def note_alive(self, tab: str) -> None:
        with self._lock:
            if tab in self._leases:
                self._leases[tab] = self._leases[tab][0], time.monotonic()

    def leave(self, body: Next) -> Any:
        with self._lock:
            self._leases.pop(body.tab, None)
        return {}

    def next(self, body: Next) -> Any:
        """Asking again gives the same row until it is answered, so a retry opens nothing."""
        run = self._run
        with self._lock:
            self._leases = {tab: held for tab, held in self._leases.items() if time.monotonic() - held[1] < _LEASE}
            with run.transaction(writes=False):
                row = self._open_row(body)
            if row is None:
                row = next((each.row for each in run.ask(1, f"{_PAGE_KEY}{uuid.uuid4().hex}")), None)
            if row is None:
                return {"row": None}
            self._leases[body.tab] = row, time.monotonic()
        with run.transaction(writes=False):
            return {"row": self._answers.record(row)}

    def label(self, body: Label) -> Any:
        run = self._run
        with run.transaction(writes=False):
            record = self._answers.record(run.subject_of(body.id, None))
            value, doubt = self._read(body.text, record)
        if doubt and not body.is_confirmed:
            return {"confirm": doubt}
        try:
            is_new = run.tell_all([Answer(body.id, None, value, revision=body.revision)], False)
        except ConflictError as conflict:
            return {"conflict": {"theirs": conflict.held, "ours": value, "revision": conflict.revision}}
        with run.transaction(writes=False):
            return {"is_new": bool(is_new), "record": self._answers.record(run.subject_of(body.id, None))}

    def state(self, pending: list[int]) -> dict[str, Any]:
        run, pool, kind = self._run, self._run.pool, self._run.labels
        figures, standing = run.stopping()
        misses = [miss for _, miss, _ in run.scored()]
        notes = [*kind.notes, *wild_notes(run.wild(), self._answers.title, "Correct it below if it is a slip.")]
        return {
            "target": run.setup["layout"].get("target") or "label",
            "rows": pool.size,
            "labelled": len(pool.labels),
            "remaining": pool.size - len(pool.labels.keys() | pool.asks.keys()),
            "classes": sorted(map(str, kind.names), key=str.casefold) if isinstance(kind, ClassNames) else None,
            "standing": next(iter(standing), None),
            "hides_guesses": run.hides_guesses,
            "guessed": len(misses),
            "mean_error": sum(map(abs, misses)) / len(misses) if misses else None,
            "notes": list(map(for_the_page, notes)),
            **figures,
        }

    def _open_row(self, body: Next) -> int | None:
        """The tab's own, or one that a page asked for and left.

        Those of a sheet or a command are taken only on request.
        """
        run, pool = self._run, self._run.pool
        rows = sorted(pool.open_rows)
        if body.tab in self._leases and self._leases[body.tab][0] in rows:
            return self._leases[body.tab][0]
        held = {row for row, _ in self._leases.values()}
        if body.takes_any:
            return min(rows, key=held.__contains__, default=None)
        rows.sort(key=lambda row: run.id_of(row) != body.last)
        free = (row for row in rows[:_MOST_OPEN] if row not in held)
        return next((row for row in free if (run.journal.about(row)[0].key or "").startswith(_PAGE_KEY)), None)

    def _read(self, text: str | None, record: dict[str, Any]) -> tuple[Any, str | None]:
        """The label, and a question if it may be a slip."""
        run, guess = self._run, record.get("prediction")
        if text is None or not text.strip():
            if guess is None:
                raise InputError("Type the label first. There is no guess to accept.")
            is_replaced = record["value"] not in (None, guess)
            doubt = "The field is empty. Replace the stored label with the guess?" if is_replaced else None
            return Verbatim(guess) if isinstance(guess, str) else guess, doubt
        if isinstance(kind := run.labels, ClassNames):
            if text.strip() in missing_in(run.setup["layout"]):
                raise InputError(
                    f"{quoted(text)} means that the label is missing. If you do not know it, skip the row."
                )
            names = run_labels(run.model, run.setup)
            known = {names.number(name) for name in kind.names}
            is_new = bool(known) and names.number(text) not in known
            return Verbatim(text.strip()), f"{quoted(text.strip())} is a new class. Add it?" if is_new else None
        value, is_unusual = number_in(text, run)
        if is_unusual:
            return value, f"{quoted(text.strip())} is read as {spelt(f'{value:.15g}', run)}. Is that right?"
        labels = run.pool.labels.values()
        low, high = min(labels, default=0.0), max(labels, default=0.0)
        least = max(2 * low - high, low / 10) if low > 0 else 2 * low - high
        is_outside = len(labels) >= 3 and not least <= value <= 2 * high - low
        if is_outside and (guess is None or abs(value - guess) > _WILD_DEVIATIONS * record["std"]):
            typed, span = spelt(f"{value:.15g}", run), spelt(f"{low:.6g} to {high:.6g}", run)
            return value, f"{typed} is far from the labels so far, which run from {span}. Is it right?"
        return value, None
