"""The page's routes for a deciding run."""

from datetime import date, timedelta
from functools import cached_property
from typing import Any

import numpy as np
from fastapi import APIRouter

from rueless.core.arrays import evenly_spaced
from rueless.core.catalogue import PROBLEMS
from rueless.core.edge_names import item_key, split_edge
from rueless.core.errors import ConflictError, InputError
from rueless.core.wording import amount, counted, listed
from rueless.decide.rounds.inputs import RoundInputs
from rueless.decide.solving.oracle import loss_sign
from rueless.replay.words import form_of, policy_words, sentence
from rueless.runs.deciding.calendar import Moment
from rueless.runs.deciding.features import no_features
from rueless.runs.deciding.rivals import Rivals
from rueless.runs.deciding.run import DecidingRun
from rueless.runs.live import Answer
from rueless.web.answers import Answers
from rueless.web.bodies import Body
from rueless.web.typed import for_the_page, number_in, pasted_costs, spelt, uploaded_costs, uploaded_features

_MOST_OPEN, _MOST_PLOTTED = 20, 200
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
    is_checked: bool = False


class Deciding:
    """Costs are read and shown first, and stored only when they come back checked."""

    def __init__(self, run: DecidingRun, answers: Answers, desk: APIRouter) -> None:
        self._run, self._answers = run, answers
        for path, route in (("/decide", self.decide), ("/read", self.read), ("/costs", self.costs)):
            desk.post(path)(route)
        desk.get("/comparison")(self.comparison)

    def note_alive(self, tab: str) -> None:
        """All tabs share the same rounds."""

    def state(self, pending: list[int]) -> dict[str, Any]:
        run, problem = self._run, self._run.setup["problem"]
        places = {item_key(name): place for place, name in enumerate(run.setup["layout"].get("item_order", ()))}
        items = sorted(run.names, key=lambda name: places.get(item_key(name), len(places))) if places else run.names
        engine = run.caught_up()
        # The browser's today may be the server's yesterday or tomorrow.
        days = (str(date.today() + timedelta(shift)) for shift in (-1, 0, 1))
        dated = [entry.subject for day in days for entry in run.timeline.at(Moment.at(day), day) if entry.kind == "ask"]
        shown = dict.fromkeys([engine.asks.issued] * bool(engine.asks.issued) + pending[::-1][:_MOST_OPEN] + dated)
        return {
            "items": items,
            "nodes": sorted({end for edge in map(split_edge, items) if edge for end in edge[:2]}),
            "feedback": run.feedback,
            "noun": "cost" if run.oracle.sense == "min" else "payoff",
            "features": listed(features) if (features := engine.state.features.are_categories) else None,
            "form": form_of(run.setup["solver"]) if problem else "list",
            "request_keys": list(getattr(PROBLEMS[problem["name"]], "request_keys", ())) if problem else None,
            "rounds": list(map(self._answers.record, shown)),
        }

    def decide(self, body: Decide) -> Any:
        """The round's name is its key, so a retry, another tab and a scheduled job all get the same round."""
        if not body.key.strip():
            raise InputError("Give the round a date or a name.")
        run = self._run
        features, notes = uploaded_features([(file.name, file.text) for file in body.features or ()], run, body.key)
        if body.is_without_features:
            features = no_features(run) | features
        inputs = RoundInputs(features=features or None, request=body.request, closed=body.closed)
        return {"id": run.ask(1, body.key, inputs, notes.append)[0].id, "notes": notes}

    def read(self, body: Table) -> Any:
        if body.name is None:
            texts, notes = pasted_costs(body.text, self._run, body.id)
        else:
            texts, notes = uploaded_costs(body.name, body.text, self._run, body.id)
        return {"texts": texts, "notes": notes}

    def costs(self, body: Costs) -> Any:
        run, values, unusual, errors = self._run, dict[str, float](), [], {}
        for name, text in body.texts.items():
            try:
                if text.strip():
                    values[name], is_unusual = number_in(text, run)
                    unusual += [name] * is_unusual
            except InputError as error:
                errors[name] = str(error)
        if errors:
            return {"errors": errors}
        if not values:
            raise InputError("Nothing has been entered yet. If it will never be known, skip the round.")
        is_total = run.feedback == "total"
        answer = Answer(body.id, None, values.get("") if is_total else values, "", body.revision, not is_total)
        with run.transaction(writes=False):
            subject = run.subject_of(body.id, None)
            told = run.checked(subject, answer.value) if is_total else run.with_gaps(subject, values)
            whole, filled = run.costs.whole(run.journal.about(subject)[0], told)
            ours, record = self._answers.as_json(whole), self._answers.record(subject)
            gaps = [run.names[item] for item in filled]
        if not body.is_checked:
            total = ours if is_total else sum(ours[name] * each for name, each in record["items"].items())
            total += loss_sign(run.oracle) * (record["fee"] or 0.0)
            return {
                "check": {"costs": {"": ours} if is_total else ours, "gaps": gaps, "unusual": unusual, "total": total}
            }
        notes: list[str] = []
        try:
            run.tell_all([answer._replace(note=notes.append)], False)
        except ConflictError as conflict:
            return {
                "conflict": {
                    "theirs": self._answers.as_json(conflict.held),
                    "ours": ours,
                    "revision": conflict.revision,
                }
            }
        return {"stored": list(map(for_the_page, notes))}

    def comparison(self) -> Any:
        run, rivals = self._run, self._rivals
        with run.solver_lock:
            if not rivals.catch_up(_SPELL):
                return {"is_done": False, "rounds": len(rivals.told)}
            sums = {name: np.append(0.0, np.cumsum(each.by_round)) for name, each in rivals.charges.items()}
            advice = rivals.verdict()[0] if rivals.engines and rivals.told else None
        (name, ours), *others = sums.items()
        sense, sign, steps = run.oracle.sense, loss_sign(run.oracle), evenly_spaced(ours.size, _MOST_PLOTTED)
        status = run.status()
        realized, expected = (spelt(amount(each), run) for each in (status.figures["realized"], ours[-1]))
        verdict = f"Over {counted(ours.size - 1, 'round')}, the total is {realized}."
        if realized != expected:
            verdict += f" Some decisions were drawn at random, and without the luck of the draw it would be {expected}."
        if advice is not None:
            verdict += f" {advice.conclusion}"
        lines = [(sentence(policy_words(each, sense)), sign * (total - ours)) for each, total in others]
        return {
            "is_done": True,
            "verdict": verdict,
            "steps": steps.tolist(),
            "is_saving": bool(others),
            "lines": [{"name": each, "values": line[steps].tolist()} for each, line in lines or [(name, ours)]],
            "regret": status.figures["regret"],
            "notes": list(map(for_the_page, status.notes)),
        }

    @cached_property
    def _rivals(self) -> Rivals:
        return Rivals(self._run)
