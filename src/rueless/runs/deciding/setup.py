"""What is settled when a deciding run starts. It is the first entry of the journal."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from rueless.decide.options import DecidingOptions
from rueless.decide.solving.recorded import Call
from rueless.runs.layout import Layout


@dataclass(frozen=True, kw_only=True)
class Promises:
    """The attributes of the run's `Oracle`, which a solver that is given later must share."""

    dim: int
    items: tuple[str, ...] | None
    ratio: float | None
    sense: str
    radius: float | None
    improper: bool
    takes_forecast: bool = False


class Argument(NamedTuple):
    """One argument of a problem's constructor. ``form`` says what to make of the plain ``value``."""

    form: str
    value: Any


@dataclass(frozen=True, kw_only=True, eq=False)
class Recipe:
    """A built-in problem: its name, and what its constructor takes."""

    name: str
    arguments: dict[str, Argument]


@dataclass(frozen=True, kw_only=True, eq=False)
class DecidingSetup:
    """A file never names code to load. So what is the user's own is only noted, and must be given again.

    Attributes:
        options: Their policy is a `StoredPart`, and their switching cost has a fee for each item.
        has_own_forecaster: Whether a regressor of the user's takes the place of the forecaster in ``options``.
        domain: The weights that the solver takes. None if they lie in a cone of the user's own.
        solver: Its name, for messages.
        problem: None for the user's own solver.
        numbering: The names of the items of an instance that only numbers them.
        calls: Those that the policy made before the first round.
    """

    job: ClassVar[str] = "decide"

    identity: str
    options: DecidingOptions
    has_own_forecaster: bool
    promises: Promises
    domain: str | None
    solver: str
    takes_request: bool
    problem: Recipe | None
    numbering: tuple[str, ...] | None
    calls: list[Call]
    layout: Layout

    @property
    def policy_name(self) -> str:
        return str(self.options.policy.name)
