"""The page's routes for a deciding run."""

from dataclasses import replace
from typing import Any

import numpy as np
from fastapi import APIRouter

from rueless.core.arrays import evenly_spaced
from rueless.core.edge_names import split_edge
from rueless.core.errors import AskedOtherwiseError, ConflictError, InputError
from rueless.core.notes import without_flags
from rueless.core.wording import amount, counted, listed
from rueless.decide.solving.oracle import loss_sign
from rueless.replay.words import form_of, policy_words, sentence
from rueless.runs.deciding.run import DecidingRun
from rueless.runs.views import Answer
from rueless.web.bodies import Body
from rueless.web.typed import (
    number_in,
    pasted_costs,
    solution_in,
    spelt,
    uploaded_costs,
    uploaded_features,
    without_unit,
)

_MOST_PLOTTED = 200
# The comparison is worked out in short spells, so that it holds up no save.
_SPELL = 0.3


class Upload(Body):
    """A file's ``name``, and its content in base 64."""

    name: str
    text: str


class Decide(Body):
    key: str
    request: dict[str, Any] | None = None
    closed: list[str] | None = None
    features: list[Upload] | None = None
    is_without_features: bool = False
    current: str = ""
    again: bool = False


class Played(Body):
    id: str
    played: str


class Table(Body):
    """Pasted ``text``, or a file's ``name`` and its content in base 64."""

    id: str
    text: str
    name: str | None = None


class Costs(Body):
    """``texts`` is what stands in each field. Under total feedback there is one field, with an empty name."""

    id: str
    revision: int
    texts: dict[str, str]
    played: str = ""
    is_checked: bool = False


class Deciding:
    """Costs are read and shown first, and stored only when they come back checked."""

    def __init__(self, run: DecidingRun, desk: APIRouter) -> None:
        self._run = run
        for route in (self.decide, self.read, self.played, self.costs):
            desk.post(f"/{route.__name__}")(route)
        desk.get("/comparison")(self.comparison)

    def note_alive(self, tab: str) -> None:
        """All tabs share the same rounds."""

    def state(self) -> dict[str, Any]:
        run, overview = self._run, self._run.overview()
        return {
            **overview.counts._asdict(),
            "items": overview.items,
            "nodes": sorted({end for edge in map(split_edge, overview.items) if edge for end in edge[:2]}),
            "feedback": run.feedback,
            "noun": "cost" if run.oracle.sense == "min" else "payoff",
            "features": listed(overview.features) or None,
            "form": form_of(run.problem),
            "request_keys": overview.request_keys,
            "rounds": [each.as_json() for each in overview.rounds],
            "alerts": [each["message"] for each in overview.alerts],
            "savings": [[value if np.isfinite(value) else None for value in each] for each in overview.savings],
        }

    def decide(self, body: Decide) -> Any:
        """The round's name is its key, so a retry, another tab and a scheduled job all get the same round."""
        if not body.key.strip():
            raise InputError("Give the round a date or a name.")
        run = self._run
        inputs, notes = uploaded_features([(file.name, file.text) for file in body.features or ()], run, body.key)
        if body.is_without_features:
            inputs = replace(inputs, features=run.missing_features() | (inputs.features or {}) or None)
        inputs = replace(inputs, request=body.request, closed=body.closed, current=solution_in(body.current, run))
        try:
            proposal = run.ask(1, body.key, inputs, notes.append, again=body.again)[0]
        except AskedOtherwiseError as error:
            return {"confirm": f"{without_flags(error)} Decide it again with these?"}
        return {"id": proposal.id, "notes": list(map(without_flags, notes))}

    def read(self, body: Table) -> Any:
        if body.name is None:
            texts, notes = pasted_costs(body.text, self._run, body.id)
        else:
            texts, notes = uploaded_costs(body.name, body.text, self._run, body.id)
        return {"texts": texts, "notes": notes}

    def played(self, body: Played) -> Any:
        return {"items": self._run.amounts_in(body.id, solution_in(body.played, self._run))}

    def costs(self, body: Costs) -> Any:
        run, values, unusual, errors = self._run, dict[str, float](), [], {}
        typed = {name: without_unit(text) for name, text in body.texts.items() if text.strip()}
        for name, (text, unit) in typed.items():
            try:
                values[name], is_unusual = number_in(text, run)
                if is_unusual or unit:
                    unusual.append(name)
            except InputError as error:
                errors[name] = str(error)
        if len(units := {unit for _, unit in typed.values() if unit}) > 1:
            raise InputError(f"These are in different units, {listed(sorted(units))}. Give them all in the same one.")
        if errors:
            return {"errors": errors}
        if not values:
            raise InputError("Nothing has been entered yet. If it will never be known, skip the round.")
        is_total = run.feedback == "total"
        value = values.get("") if is_total else values
        # A correction that names nothing as played goes back to the decision.
        played = solution_in(body.played, run) or (run.amounts_in(body.id, None) if body.revision else None)
        answer = Answer(value=value, proposal=body.id, revision=body.revision, fills_gaps=not is_total, played=played)
        preview = run.preview(answer)
        if not body.is_checked:
            costs = {"": preview.costs} if is_total else preview.costs
            clocks = [name for name, (text, _) in typed.items() if ":" in text]
            doubts = preview.doubts
            if clocks and (doubts or len(clocks) < len(typed)):
                doubts = [f"{typed[clocks[0]][0].strip()} is read as {values[clocks[0]]:g} seconds.", *doubts]
            return {"check": vars(preview) | {"costs": costs, "unusual": unusual, "doubts": doubts}}
        notes: list[str] = []
        try:
            run.tell([answer], notify=notes.append)
        except ConflictError as conflict:
            return {"conflict": {"theirs": conflict.held, "ours": preview.costs, "revision": conflict.revision}}
        return {"stored": list(map(without_flags, notes)), "filled": preview.filled}

    def comparison(self) -> Any:
        run, found = self._run, self._run.compare(_SPELL)
        (name, ours), *others = ((name, np.append(0.0, np.cumsum(each))) for name, each in found.by_round.items())
        if not found.is_done:
            return {"is_done": False, "rounds": ours.size - 1}
        sense, sign, steps = run.oracle.sense, loss_sign(run.oracle), evenly_spaced(ours.size, _MOST_PLOTTED)
        status = run.status()
        realized, overridden = status.figures["realized"], sign * (status.figures["override_cost"] or 0.0)
        total, decided, expected = (spelt(amount(each), run) for each in (realized, realized - overridden, ours[-1]))
        verdict = f"Over {counted(ours.size - 1, 'round')}, the total is {total}."
        if decided != total:
            verdict += f" Without your overrides it would be {decided}."
        if decided != expected:
            verdict += f" Some decisions were drawn at random, and without the luck of the draw it would be {expected}."
        if found.conclusion is not None:
            verdict += f" {found.conclusion}"
        lines = {each: sign * (sums - ours) for each, sums in others} or {name: ours}
        # The alerts stand at the top of the page, and the comparison with the user's rule has its own place.
        versus, notes = status.figures["versus_current"], status.notes
        return {
            "is_done": True,
            "versus": notes[0] if versus else None,
            "verdict": verdict,
            "steps": steps.tolist(),
            "is_saving": bool(others),
            "lines": [
                {"name": sentence(policy_words(each, sense)), "values": line[steps].tolist()}
                for each, line in lines.items()
            ],
            "regret": status.figures["regret"],
            "notes": list(map(without_flags, notes[bool(versus) + len(status.alerts) :])),
        }
