"""`Outlook`, the costs to expect in a round that has not been opened."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import whole_number
from rueless.core.errors import InputError
from rueless.core.seeds import generator
from rueless.decide.geometry.cones import Orthant
from rueless.decide.learner import Setting
from rueless.decide.outlook.errors import LEAST_ERRORS, MOST_ITEMS, ErrorRecord
from rueless.decide.outlook.record import Expectation

_MOST_CELLS = 50_000_000
_STREAM = 3


class Basis(NamedTuple):
    """What an outlook is made from."""

    setting: Setting
    round: int
    expected: Expectation | None
    errors: ErrorRecord | None


@dataclass(frozen=True, eq=False)
class Outlook:
    """The costs to expect in one round, with one entry for each item, in the order of ``items``.

    Attributes:
        items: The items' names, if they have any.
        mean: The expected costs. None while no cost is known, and for a policy that forecasts none.
        low: With ``high``, a range that holds an item's cost in 90% of rounds. Both are None until there have been 20
            rounds of errors to take it from, and ``why_no_range`` then says so.
    """

    items: tuple[str, ...] | None
    mean: Floats | None
    low: Floats | None
    high: Floats | None
    why_no_range: str | None
    _basis: Basis = field(repr=False)

    def scenarios(self, count: int) -> Floats:
        """So many rows of costs, which move together as the real ones have. The same run gives the same rows.

        Each is the forecast plus one past round's errors, rescaled to today. So there are at most 300 different ones.
        """
        setting, round, expected, errors = self._basis
        count = whole_number("The number of scenarios", count, least=1, most=max(_MOST_CELLS // setting.dim, 1))
        if self.why_no_range is not None or expected is None or expected.scales is None or errors is None:
            raise InputError(f"There are no scenarios. {self.why_no_range}")
        scaled = errors.scenarios(count, generator(setting.seed, round, _STREAM))
        return _as_costs(expected.losses + scaled * expected.scales, setting)

    def as_json(self, scenarios: int | None = None) -> dict[str, Any]:
        """As the command and HTTP give it: the figures by name, and any scenarios as rows in the order of ``items``."""
        names = self.items or tuple(map(str, range(self._basis.setting.dim)))
        figures = {"mean": self.mean, "low": self.low, "high": self.high}
        found = {"items": names, **{key: _named(names, each) for key, each in figures.items()}}
        rows = {} if scenarios is None else {"scenarios": self.scenarios(scenarios).tolist()}
        return {**found, "why_no_range": self.why_no_range, **rows}


def outlook_of(basis: Basis) -> Outlook:
    setting, _, expected, errors = basis
    mean = low = high = None
    if expected is not None:
        mean = _as_costs(expected.losses, setting)
    if (why := _why_no_range(basis)) is None and expected and expected.scales is not None and errors:
        low, high = np.sort(_as_costs(expected.losses + errors.ends() * expected.scales, setting), axis=0)
    return Outlook(setting.items, mean, low, high, why_no_range=why, _basis=basis)


def _why_no_range(basis: Basis) -> str | None:
    if basis.expected is None:
        return "There is no forecast. That takes a round's costs, and a policy that forecasts, such as 'auto'."
    if basis.setting.feedback == "total":
        return "Totals do not show how far each item's forecast errs, so only a decision's total has a range."
    if basis.errors is None:
        return f"With more than {MOST_ITEMS:,} items, only a decision's total has a range."
    if not basis.errors.is_ready:
        return (
            f"A range takes the forecast's errors in {LEAST_ERRORS} rounds, and there are {len(basis.errors.scaled)}."
        )
    return None


def _as_costs(losses: Floats, setting: Setting) -> Floats:
    """A cost that may not be negative is cut off at 0."""
    within = setting.cone.project(losses) if isinstance(setting.cone, Orthant) else losses
    return (within if setting.sense == "min" else -within) + 0.0


def _named(names: tuple[str, ...], values: Any) -> dict[str, float] | None:
    return None if values is None else dict(zip(names, values.tolist(), strict=True))
