"""What the API takes and gives."""

import json
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from rueless.core.wording import check_unicode

_MOST_ASKED = 1_000

Costs = dict[str, float | str | None] | list[float | None]
Solution = list[Any] | dict[str, Any] | str
FeatureValue = bool | float | str | None


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    run: str | None = Field(None, description="The run's identifier, from its status. Another run's is refused.")

    @field_validator("*")
    @classmethod
    def _is_unicode(cls, value: Any) -> Any:
        """JSON can spell half of a surrogate pair, which no reply could then hold."""
        check_unicode(json.dumps(value, ensure_ascii=False, default=BaseModel.model_dump))
        return value


class Round(Body):
    """What is known before a round."""

    time: str | None = Field(None, description="When the round takes place, as in ISO 8601.")
    features: dict[str, FeatureValue | list[FeatureValue] | dict[str, FeatureValue]] | None = Field(
        None, description="What is known before the round: for each name one value, or one for each item."
    )
    hint: Costs | None = Field(None, description="Your own forecast of this round's costs.")


class Predict(Round):
    scenarios: int | None = Field(None, ge=1, le=_MOST_ASKED, description="How many rows of costs to give.")


class Ask(Round):
    count: int = Field(1, ge=1, le=_MOST_ASKED)
    key: str | None = Field(None, description="The same key gives the same proposals again.")
    request: dict[str, Any] | None = Field(None, description="What this round alone asks for.")
    closed: list[str] | None = Field(None, description="The items that this round may not use.")
    current: Solution | None = Field(None, description="What your own rule would do: items, amounts by name, or stops.")
    again: bool = Field(False, description="Decide anew the untold round that has this key or time.")
    by: str | None = Field(None, description="The labeller's name. A labeller is never given a row twice.")
    row: int | str | None = Field(None, description="Ask for this row: its position, or its key as text.")


class Tell(Body):
    id: str | None = None
    key: str | None = Field(None, description="In place of the id: the ask's key, or the row's.")
    value: bool | int | float | str | list[int | str] | None = Field(None, description="The label, or the total cost.")
    costs: Costs | None = Field(None, description="Each item's cost by name, or in order if that is beyond doubt.")
    played: Solution | None = Field(None, description="What was really done, if not the decision; shaped like current.")
    correct: bool = Field(False, description="Replace a value that was told before.")
    fill_gaps: bool = Field(False, description="Take a missing cost at the item's last known one.")
    by: str | None = Field(None, description="The labeller's name, by default that of the ask.")
    comment: str | None = Field(None, description="What the labeller has to say of the row.")


class Skip(Body):
    id: str


class Classes(Body):
    classes: list[bool | int | str]


class Items(Body):
    items: list[str] | dict[str, Any] = Field(description="The new names; for a knapsack or a set cover, a mapping.")


class Proposal(BaseModel):
    """An ordering run gives row to confidence, and a deciding run solution to current."""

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
    source: str | None = None
    interval: tuple[float, float] | None = None
    runner_up: dict[str, Any] | None = None
    current: dict[str, float] | None = None
    is_audit: bool | None = None
    by: str | None = None


class Proposals(BaseModel):
    proposals: list[Proposal]
    notes: list[str] = Field([], description="What deserves a look, if anything does.")


class Told(BaseModel):
    stored: bool = Field(description="False if the run held this very value already.")
    notes: list[str] = Field([], description="What deserves a look, such as a wild cost, if anything does.")


class Status(BaseModel):
    """With the job's figures, as from 'rueless status'."""

    model_config = ConfigDict(extra="allow")
    run: str
    job: str
    told: int
    skipped: int
    pending: list[str]
    notes: list[str]
    alerts: list[dict[str, str]]
