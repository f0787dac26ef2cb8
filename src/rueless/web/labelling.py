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
from rueless.runs.ordering.run import OrderingRun
from rueless.runs.views import Answer, PastAnswer
from rueless.web.bodies import Body
from rueless.web.typed import number_in, spelt

# A tab keeps its row while it has been heard from within so many seconds. Browsers slow hidden tabs to a call a minute.
_LEASE = 90.0
_PAGE_KEY = "page-"
_WILD_DEVIATIONS = 6.0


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

    def __init__(self, run: OrderingRun, desk: APIRouter) -> None:
        self._run, self._lock = run, threading.Lock()
        self._leases: dict[str, tuple[str, float]] = {}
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
            id = self._open_row(body) or next((each.id for each in run.ask(1, f"{_PAGE_KEY}{uuid.uuid4().hex}")), None)
            if id is None:
                return {"row": None}
            self._leases[body.tab] = id, time.monotonic()
        return {"row": run.answer(id).as_json()}

    def label(self, body: Label) -> Any:
        run = self._run
        value, doubt = self._read(body.text, run.answer(body.id))
        if doubt and not body.is_confirmed:
            return {"confirm": doubt}
        try:
            is_new = run.tell([Answer(value=value, proposal=body.id, revision=body.revision)])
        except ConflictError as conflict:
            return {"conflict": {"theirs": conflict.held, "ours": value, "revision": conflict.revision}}
        return {"is_new": bool(is_new), "record": run.answer(body.id).as_json()}

    def state(self) -> dict[str, Any]:
        state = dict(vars(self._run.overview()))
        counts, stopping = state.pop("counts"), state.pop("stopping")
        return {**counts._asdict(), **state, **stopping}

    def _open_row(self, body: Next) -> str | None:
        """The tab's own, or one that a page asked for and left.

        Those of a sheet or a command are taken only on request.
        """
        keys = self._run.open_rows()
        if body.tab in self._leases and self._leases[body.tab][0] in keys:
            return self._leases[body.tab][0]
        held = {id for id, _ in self._leases.values()}
        if body.takes_any:
            return min(keys, key=held.__contains__, default=None)
        left = [id for id, key in keys.items() if id not in held and (key or "").startswith(_PAGE_KEY)]
        return body.last if body.last in left else next(iter(left), None)

    def _read(self, text: str | None, answer: PastAnswer) -> tuple[Any, str | None]:
        """The label, and a question if it may be a slip."""
        run, guess = self._run, answer.proposal.get("prediction")
        if text is None or not text.strip():
            if guess is None:
                raise InputError("Type the label first. There is no guess to accept.")
            is_replaced = answer.value not in (None, guess)
            doubt = "The field is empty. Replace the stored label with the guess?" if is_replaced else None
            return Verbatim(guess) if isinstance(guess, str) else guess, doubt
        if run.is_of_classes:
            if text.strip() in run.layout.markers():
                raise InputError(
                    f"{quoted(text)} means that the label is missing. If you do not know it, skip the row."
                )
            is_new = run.is_new_class(text)
            return Verbatim(text.strip()), f"{quoted(text.strip())} is a new class. Add it?" if is_new else None
        value, is_unusual = number_in(text, run)
        if is_unusual:
            return value, f"{quoted(text.strip())} is read as {spelt(f'{value:.15g}', run)}. Is that right?"
        labels = run.labels()
        low, high = min(labels, default=0.0), max(labels, default=0.0)
        least = max(2 * low - high, low / 10) if low > 0 else 2 * low - high
        is_outside = len(labels) >= 3 and not least <= value <= 2 * high - low
        if is_outside and (guess is None or abs(value - guess) > _WILD_DEVIATIONS * answer.proposal["std"]):
            typed, span = spelt(f"{value:.15g}", run), spelt(f"{low:.6g} to {high:.6g}", run)
            return value, f"{typed} is far from the labels so far, which run from {span}. Is it right?"
        return value, None
