"""The page's routes for labelling a pool."""

import threading
import time
import uuid
from difflib import get_close_matches
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from rueless.core.cells import Verbatim
from rueless.core.checks import folded
from rueless.core.errors import ConflictError, InputError
from rueless.core.wording import listed, quoted
from rueless.order.tags import SEPARATOR
from rueless.order.team import checked_name
from rueless.runs.ordering.run import OrderingRun
from rueless.runs.views import Answer, PastAnswer
from rueless.web.bodies import Body
from rueless.web.typed import number_in, spelt

# A tab keeps its row while it has been heard from within so many seconds. Browsers slow hidden tabs to a call a minute.
_LEASE = 90.0
_PAGE_KEY = "page-"
_WILD_DEVIATIONS, _FEWEST_JUDGED = 6.0, 30


class Next(Body):
    """``last`` is the row that the tab showed last, perhaps before a reload."""

    tab: str = Field(max_length=100)
    last: str | None = None
    takes_any: bool = False
    by: str | None = None


class Label(Body):
    """Without ``text``, the guess is accepted."""

    id: str
    revision: int
    text: str | None = None
    is_confirmed: bool = False
    is_correction: bool = False
    by: str | None = None


class Labelling:
    """Each tab holds one open row. A row whose tab has gone is handed to the next that asks."""

    def __init__(self, run: OrderingRun, desk: APIRouter) -> None:
        self._run, self._lock = run, threading.Lock()
        self._leases: dict[str, tuple[str, float]] = {}
        # The suspects, the number of labels among which they were found, and the rows that were looked at again.
        self._suspects, self._judged, self._reviewed = list[dict[str, str]](), 0, set[str]()
        self._judging = threading.Lock()
        for route in (self.next, self.label, self.leave):
            desk.post(f"/{route.__name__}")(route)
        desk.get("/suspects")(self.suspects)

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
            key = f"{_PAGE_KEY}{uuid.uuid4().hex}"
            id = self._open_row(body) or next((each.id for each in run.ask(1, key, by=body.by)), None)
            if id is None:
                return {"row": None}
            self._leases[body.tab] = id, time.monotonic()
        return {"row": run.answer(id).as_json() | {"likeliest": list(map(str, run.likeliest(id)[:9]))}}

    def suspects(self, is_done: bool = False) -> Any:
        """Finding them is slow, so it is done again only when the labels have grown by a tenth, or are complete."""
        with self._judging:
            if (count := len(self._run.labels())) >= _FEWEST_JUDGED and count > self._judged * (1 if is_done else 1.1):
                self._judged, self._suspects = count, self._run.queued_suspects()
        return {"suspects": [each for each in self._suspects if each["id"] not in self._reviewed][:20]}

    def label(self, body: Label) -> Any:
        run = self._run
        value, doubt = self._read(body.text, run.answer(body.id))
        if doubt and not body.is_confirmed:
            return {"confirm": doubt, "near": self._near(value)}
        try:
            answer = Answer(value=value, proposal=body.id, revision=body.revision, by=body.by)
            is_new = run.tell([answer], correct=body.is_correction)
        except ConflictError as conflict:
            return {"conflict": {"theirs": conflict.held, "ours": value, "revision": conflict.revision}}
        if body.is_correction:
            self._reviewed.add(body.id)
        return {"is_new": bool(is_new), "record": run.answer(body.id).as_json()}

    def state(self) -> dict[str, Any]:
        state = dict(vars(self._run.overview()))
        counts, stopping = state.pop("counts"), state.pop("stopping")
        return {**counts._asdict(), **state, **stopping}

    def _open_row(self, body: Next) -> str | None:
        """The tab's own, or one that a page asked for and left.

        Those of a sheet or a command are taken only on request.
        """
        name, asked = (checked_name(body.by) or "").casefold(), self._run.open_rows()
        # A row that went to one labeller may be one that another has answered already.
        takes_any = body.takes_any and not name
        keys = {id: key for id, (key, by) in asked.items() if takes_any or (by or name).casefold() == name}
        if body.tab in self._leases and self._leases[body.tab][0] in keys:
            return self._leases[body.tab][0]
        held = {id for id, _ in self._leases.values()}
        if body.takes_any:
            return min(keys, key=held.__contains__, default=None)
        left = [id for id, key in keys.items() if id not in held and (key or "").startswith(_PAGE_KEY)]
        return body.last if body.last in left else next(iter(left), None)

    def _near(self, label: Any) -> str | None:
        """A known class for which a new one may have been meant."""
        if not isinstance(label, str) or SEPARATOR in label:
            return None
        known = {folded(str(each)): str(each) for each in self._run.classes()}
        near = [each for each in known if each.startswith(folded(label))] or get_close_matches(folded(label), known)
        return known[near[0]] if near else None

    def _read(self, text: str | None, answer: PastAnswer) -> tuple[Any, str | None]:
        """The label, and a question if it may be a slip."""
        run, guess = self._run, answer.proposal.get("prediction")
        if text and not text.strip():
            raise InputError("The field holds only spaces. Type the label, or empty the field.")
        if not text:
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
            label = Verbatim(text.strip())
            new = run.new_classes(label)
            # In a search, the label behind the key for no needs no confirming.
            if not new or (run.is_search and (search := run.overview().search) and search["other"] == text):
                return label, None
            question = "are new. Add them?" if new[1:] else "is a new class. Add it?"
            return label, f"{listed(new)} {question}"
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
