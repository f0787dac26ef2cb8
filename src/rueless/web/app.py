"""Version 1 of the JSON API."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field, field_validator
from starlette.exceptions import HTTPException

from rueless.core.cells import NumberNotation
from rueless.core.errors import InputError, LockedError, RuelessError
from rueless.core.wording import check_unicode
from rueless.decide.round import RoundInputs
from rueless.runs.answers import takes_words, typed_value
from rueless.runs.live import shown
from rueless.web.guard import Guard, failure

if TYPE_CHECKING:
    from rueless.runs.opening import AnyRun

_PAGE = Path(__file__).parent / "page"
_MOST_ASKED = 1_000
_MOST_PLOTTED = 400

Costs = dict[str, float | str | None] | list[float | None]
FeatureValue = bool | float | str | None


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    @field_validator("*")
    @classmethod
    def _is_unicode(cls, value: Any) -> Any:
        """JSON can spell half of a surrogate pair, which no reply could then hold."""
        check_unicode(json.dumps(value, ensure_ascii=False))
        return value


class Ask(_Body):
    count: int = Field(1, ge=1, le=_MOST_ASKED)
    key: str | None = Field(None, description="The same key gives the same proposals again.")
    time: str | None = Field(None, description="When the round takes place, as in ISO 8601.")
    features: dict[str, FeatureValue | list[FeatureValue] | dict[str, FeatureValue]] | None = Field(
        None, description="What is known before the round: for each name one value, or one for each item."
    )
    request: dict[str, Any] | None = Field(None, description="What this round alone asks for.")
    closed: list[str] | None = Field(None, description="The items that this round may not use.")
    hint: Costs | None = Field(None, description="Your own forecast of this round's costs.")


class Tell(_Body):
    id: str | None = None
    key: str | None = Field(None, description="In place of the id: the ask's key, or the row's.")
    value: bool | int | float | str | None = Field(None, description="The label, or the total cost.")
    costs: Costs | None = Field(None, description="Each item's cost, by name or in order.")
    correct: bool = Field(False, description="Replace a value that was told before.")


class Skip(_Body):
    id: str


class Items(_Body):
    items: list[str] | dict[str, Any] = Field(description="The new names; for a knapsack or a set cover, a mapping.")


class Proposal(BaseModel):
    """An ordering run gives row to confidence, and a deciding run solution to closed."""

    id: str
    key: str | None
    row: int | None = None
    values: dict[str, Any] | None = None
    prediction: Any = None
    std: float | None = None
    confidence: float | None = None
    solution: Any = None
    items: dict[str, float] | None = None
    forecast: dict[str, float] | None = None
    request: dict[str, Any] | None = None
    closed: list[str] | None = None
    is_audit: bool | None = None


class Proposals(BaseModel):
    proposals: list[Proposal]


class Told(BaseModel):
    stored: bool = Field(description="False if the run held this very value already.")


class Status(BaseModel):
    """With the job's figures, as from 'rueless status'."""

    model_config = ConfigDict(extra="allow")
    job: str
    told: int
    skipped: int
    pending: list[str]
    notes: list[str]


def app_for(run: "AnyRun", *, token: str | None = None, hosts: Sequence[str] = ()) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from elsewhere.
    app = FastAPI(title="rueless", version="1", docs_url=None, redoc_url=None)
    app.include_router(_api(run), prefix="/api/v1", dependencies=[Depends(HTTPBearer(auto_error=False))] * bool(token))
    app.mount("/page", StaticFiles(directory=_PAGE))
    items = run.setup.get("oracle", {}).get("dim", 0)
    app.add_middleware(Guard, token=token, hosts=hosts, most_bytes=2**20 + 1024 * items)

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @app.exception_handler(RuelessError)
    def refused(_: Request, error: RuelessError) -> Response:
        status = 400 if isinstance(error, InputError) else 503 if isinstance(error, LockedError) else 500
        return failure(status, error.code, str(error))

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ").removesuffix(".")
        return failure(400, InputError.code, f"{'.'.join(map(str, first['loc'][:2]))}: {cause}.")

    @app.exception_handler(HTTPException)
    def unserved(_: Request, error: HTTPException) -> Response:
        return failure(error.status_code, InputError.code, f"{error.detail}. See /openapi.json.")

    @app.exception_handler(Exception)
    def crashed(_: Request, error: Exception) -> Response:
        return failure(500, RuelessError.code, f"The server failed with {type(error).__name__}. Its output has more.")

    return app


def _api(run: "AnyRun") -> APIRouter:
    api = APIRouter()

    def typed(value: Any) -> Any:
        if isinstance(value, dict):
            return {item: _cost(item, cost, run) for item, cost in value.items()}
        return typed_value(value, run, NumberNotation()) if isinstance(value, str) else value

    @api.post("/ask", response_model=Proposals, response_model_exclude_unset=True)
    def ask(body: Ask) -> Any:
        """The next proposals. The list is empty when no row is left."""
        inputs = RoundInputs(
            hint=typed(body.hint), time=body.time, features=body.features, request=body.request, closed=body.closed
        )
        return {"proposals": [shown(each) for each in run.ask(body.count, body.key, inputs)]}

    @api.post("/tell")
    def tell(body: Tell) -> Told:
        """Store a value or costs. It is durable when the reply comes, and safe to send again."""
        if (body.value is None) == (body.costs is None):
            raise InputError("Give either value or costs.")
        value = typed(body.value if body.costs is None else body.costs)
        return Told(stored=run.tell(body.id, value, key=body.key, correct=body.correct))

    @api.post("/skip")
    def skip(body: Skip) -> dict[str, str]:
        """Give up on an ask."""
        run.skip(body.id)
        return {"skipped": body.id}

    @api.post("/items")
    def add_items(body: Items) -> dict[str, int]:
        """Add items to a deciding run. It is safe to send again."""
        return {"added": run.add_items(body.items)}

    @api.get("/status", response_model=Status)
    def status() -> Any:
        """Where the run stands."""
        found = vars(run.status())
        return {**{name: each for name, each in found.items() if name != "figures"}, **found["figures"]}

    @api.get("/pending", response_model=Proposals, response_model_exclude_unset=True)
    def pending() -> Any:
        """The proposals that wait for their tell, oldest first."""
        return {"proposals": [shown(each) for each in run.pending()]}

    @api.get("/page", include_in_schema=False)
    def for_the_page() -> Any:
        recent = run.recent(10)
        for each in recent:
            if np.ndim(each["value"]):
                each["value"] = [None if np.isnan(cost) else cost for cost in each["value"].tolist()]
        with run.transaction(writes=False):
            sums = np.cumsum([0.0, *run.progress()])
        steps = np.unique(np.linspace(0, sums.size - 1, _MOST_PLOTTED).round().astype(int))
        return {
            "name": run.journal.path.name,
            "target": run.setup["layout"].get("target"),
            "feedback": run.setup.get("options", {}).get("feedback"),
            "classes": takes_words(run),
            "items": run.names if run.job == "decide" else None,
            "recent": recent,
            "progress": np.column_stack([steps, sums[steps]]).tolist(),
        }

    return api


def _cost(item: str, cost: Any, run: "AnyRun") -> Any:
    try:
        return typed_value(cost, run, NumberNotation()) if isinstance(cost, str) else np.nan if cost is None else cost
    except InputError as error:
        raise InputError(f"{item}: {error}") from None
