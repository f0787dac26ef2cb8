"""Version 1 of the JSON API."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query
from fastapi.responses import Response

from rueless.core.errors import InputError
from rueless.decide.rounds.inputs import RoundInputs
from rueless.runs.run import for_forecasts, for_items, for_labels
from rueless.runs.views import Answer, shown, status_json
from rueless.web.bodies import Ask, Classes, Items, Predict, Proposals, Skip, Status, Tell, Told
from rueless.web.downloads import download

if TYPE_CHECKING:
    from rueless.runs.run import AnyRun


def api_for(run: "AnyRun", solver_flags: Sequence[str]) -> APIRouter:
    api = APIRouter()

    def typed(value: Any) -> Any:
        if isinstance(value, dict):
            return {item: _cost(item, cost, run) for item, cost in value.items()}
        return run.typed_value(value) if isinstance(value, str) else value

    @api.post("/ask", response_model=Proposals, response_model_exclude_unset=True)
    def ask(body: Ask) -> Any:
        """The next proposals. The list is empty when no row is left."""
        inputs = RoundInputs(
            hint=typed(body.hint),
            time=body.time,
            features=body.features,
            request=body.request,
            closed=body.closed,
            current=body.current,
        )
        notes: list[str] = []
        asked = run.ask(body.count, body.key, inputs, notes.append, again=body.again, by=body.by, row=body.row)
        proposals = list(map(shown, asked))
        return {"proposals": proposals, "notes": notes} if notes else {"proposals": proposals}

    @api.post("/predict")
    def predict(body: Predict) -> Any:
        """The costs to expect in a deciding run's next round, with their ranges. It opens no round."""
        deciding, notes = for_forecasts(run), list[str]()
        inputs = RoundInputs(hint=typed(body.hint), time=body.time, features=body.features)
        return deciding.predict(inputs, notify=notes.append).as_json(body.scenarios) | {"notes": notes}

    @api.post("/tell", response_model_exclude_defaults=True)
    def tell(body: Tell) -> Told:
        """Store a value or costs. It is durable when the reply comes, and safe to send again."""
        if (body.value is None) == (body.costs is None) and (body.value is not None or body.played is None):
            raise InputError("Give either value or costs.")
        value = typed(body.value if body.costs is None else body.costs)
        notes: list[str] = []
        answer = Answer(
            value=value,
            proposal=body.id,
            key=body.key,
            fills_gaps=body.fill_gaps,
            played=body.played,
            by=body.by,
            comment=body.comment,
        )
        stored = run.tell([answer], correct=body.correct, notify=notes.append)
        return Told(stored=bool(stored), notes=notes)

    @api.post("/skip")
    def skip(body: Skip) -> dict[str, str]:
        """Give up on an ask."""
        run.skip(body.id)
        return {"skipped": body.id}

    @api.post("/items")
    def add_items(body: Items) -> dict[str, int]:
        """Add items to a deciding run. It is safe to send again."""
        return {"added": for_items(run).add_items(body.items)}

    @api.post("/classes")
    def add_classes(body: Classes) -> dict[str, int]:
        """Allow more classes. It is safe to send again."""
        return {"added": for_labels(run).add_classes(body.classes)}

    @api.get("/suspects")
    def suspects(limit: Annotated[int, Query(ge=1, le=100_000)] = 100) -> Any:
        """The told labels, the likeliest slip first."""
        return {"suspects": for_labels(run).shown_suspects(limit)}

    @api.get("/status", response_model=Status)
    def status() -> Any:
        """Where the run stands."""
        return status_json(run.status(), run.identity)

    @api.get("/pending", response_model=Proposals, response_model_exclude_unset=True)
    def pending() -> Any:
        """The proposals that wait for their tell, oldest first."""
        return {"proposals": [shown(each) for each in run.pending()]}

    @api.get("/answers")
    def past_answers(
        search: str = "", offset: Annotated[int, Query(ge=0)] = 0, limit: Annotated[int, Query(ge=1, le=500)] = 50
    ) -> Any:
        """Every answer and skip, newest first. Each word of the search must be in its id, key, cells or label."""
        found = run.answers(search, slice(offset, offset + limit))
        return {"total": found.total, "answers": [each.as_json() for each in found.answers]}

    @api.get("/export")
    def export(format: Literal["csv", "jsonl", "xlsx"] = "csv") -> Response:
        """The file that 'rueless export' writes."""
        return download(run, "export", format)

    @api.get("/report")
    def report() -> Response:
        """The file that 'rueless report' writes."""
        return download(run, "report", "html", solver_flags)

    return api


def _cost(item: str, cost: Any, run: "AnyRun") -> Any:
    try:
        return run.typed_value(cost) if isinstance(cost, str) else np.nan if cost is None else cost
    except InputError as error:
        raise InputError(f"{item}: {error}") from None
