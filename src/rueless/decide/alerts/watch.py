"""The alerts that the engine can raise, and what it keeps to raise them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self, TypedDict

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.evolve import evolve
from rueless.core.wording import amount, counted, listed
from rueless.decide.alerts.decline import ErrorSpells
from rueless.decide.alerts.feed import Repeats, Units
from rueless.decide.rounds.inputs import Feature

# With more items than this, only so many are watched, evenly spread.
_MOST_WATCHED = 20_000
_LEAST_PRESENT, _LEAST_ABSENT = 5, 2
# An ask is overdue once this many more have followed it than twice the usual number.
_GRACE = 3
_LAGS_KEPT = 9
# Errors below this share of the costs count as this share, so that a price list may change now and then.
_NEGLIGIBLE = 0.02


class Alert(TypedDict):
    """Something that needs a look. ``code`` names its kind, and ``message`` says what was seen and what to do."""

    code: str
    message: str


def alert_note(alert: Alert) -> str:
    return f"Alert {alert['code']}: {alert['message']}"


@dataclass(frozen=True, eq=False)
class Watch:
    """Follows the rounds as they are told.

    Attributes:
        present: For each feature, the rounds that had it, and ``absent`` those in a row that have lacked it since.
        lacked: The rounds that lacked it before those.
        lags: For the latest tells, how many asks had followed theirs.
    """

    repeats: Repeats
    units: Units
    stride: int
    errors: ErrorSpells = field(default_factory=ErrorSpells)
    present: dict[str, int] = field(default_factory=dict)
    absent: dict[str, int] = field(default_factory=dict)
    lacked: dict[str, int] = field(default_factory=dict)
    lags: tuple[int, ...] = ()

    @classmethod
    def start(cls, dim: int) -> Self:
        stride = -(-dim // _MOST_WATCHED)
        watched = len(range(0, dim, stride))
        return cls(Repeats.start(watched), Units.start(watched), stride)

    def told(self, losses: Floats, error: float | None, features: dict[str, Feature] | None, lag: int | None) -> Self:
        """``losses`` has NaN for each cost that was not really told. ``lag`` is None for a round without an ask."""
        watched = losses[:: self.stride]
        given = {name for name, value in (features or {}).items() if _has_value(value)}
        error = None if error is None else max(error, _NEGLIGIBLE * float(np.nanmean(np.abs(losses))))
        names = self.present.keys() | given
        return evolve(
            self,
            repeats=self.repeats.plus(watched),
            units=self.units.plus(watched),
            errors=self.errors if error is None else self.errors.plus(error),
            present={name: self.present.get(name, 0) + (name in given) for name in names},
            absent={name: 0 if name in given else self.absent[name] + 1 for name in names},
            lacked={name: self.lacked.get(name, 0) + (name in given) * self.absent.get(name, 0) for name in names},
            lags=self.lags if lag is None else (*self.lags[1 - _LAGS_KEPT :], lag),
        )

    @property
    def longest_wait(self) -> int:
        """How many asks may follow an open one before it is overdue."""
        return _GRACE + 2 * (sorted(self.lags)[len(self.lags) // 2] if self.lags else _GRACE)

    def alerts(self, names: Sequence[str] | None) -> Iterator[Alert]:
        def named(items: Ints) -> str:
            return listed((names[item] if names else item for item in (items * self.stride).tolist()), most=4)

        check = "Check the feed, and correct those rounds if it was at fault."
        if self.repeats.is_stuck:
            message = f"No cost has changed in the last {self.repeats.rounds:,} rounds, though they used to."
            yield Alert(code="stuck_costs", message=f"{message} {check}")
        elif (items := self.repeats.stuck_items()).size:
            message = f"The cost of {named(items)} used to change in every round, and has stopped."
            yield Alert(code="stuck_costs", message=f"{message} {check}")
        if (factor := self.units.factor) is not None:
            size = f"{amount(float(f'{max(factor, 1 / factor):.2g}'))} times as {'large' if factor > 1 else 'small'}"
            message = f"For {self.units.shifted:,} rounds the costs have been about {size} as before."
            yield Alert(code="changed_units", message=f"{message} Their units may have changed. {check}")
        elif (items := self.units.changed_items()).size:
            message = f"The cost of {named(items)} has become hundreds of times as large or as small as it was."
            yield Alert(code="changed_units", message=f"{message} Its units may have changed. {check}")
        elif (factor := self.errors.factor) is not None:
            message = f"The forecasts now err {factor:,.1f} times as much as they used to."
            yield Alert(code="poor_forecasts", message=f"{message} Check the costs and the features for a change.")
        if lost := sorted(filter(self._is_lost, self.present)):
            rounds = counted(min(self.absent[name] for name in lost), "round")
            message = f"The last {rounds} had no value for {listed(lost)}, which the run has learnt from."
            yield Alert(code="missing_features", message=f"{message} Check where the features come from.")

    def widened(self, dim: int) -> Self:
        watched = len(range(0, dim, self.stride))
        return evolve(self, repeats=self.repeats.widened(watched), units=self.units.widened(watched))

    def _is_lost(self, name: str) -> bool:
        """A feature that is often missing, such as one for holidays, has to be so for longer."""
        present, absent = self.present[name], self.absent[name]
        chance = self.lacked[name] / (self.lacked[name] + present)
        return present >= _LEAST_PRESENT and _LEAST_ABSENT <= absent < present + 100 and chance**absent < 1e-3


def _has_value(feature: Feature) -> bool:
    if isinstance(feature, str | tuple):
        return any(feature)
    return not np.isnan(feature).all()
