"""Where each round falls in the cycles of the day, the week and the year."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.decide.rounds.checks import checked_moment

_HOUR, _DAY, _WEEK, _YEAR = 3600, 86_400, 604_800, 31_556_952
# It is a Monday, so whole weeks from it begin on Mondays.
_EPOCH = datetime(1, 1, 1)
_USUAL_STEPS = {4: _YEAR / 4, 5: _DAY, 6: _DAY, 7: _DAY, 12: _YEAR / 12, 52: _WEEK}
_MINUTES_IN_A_PHASE = (1, 2, 5, 10, 15, 20, 30, 60)
_GAPS = 8
_MOST_TIMES = 2_016
_MOST_ITEMS = 10_000


class Phase(NamedTuple):
    """A round's place in one cycle.

    Attributes:
        place: Equal for rounds at the same point of the cycle, such as all Mondays.
        lap: How many whole cycles came before it.
        share: How far through the cycle it is, from 0 to 1.
    """

    place: tuple[int, int]
    lap: int
    share: float


@dataclass(frozen=True, eq=False)
class Calendar:
    """Gives each round its phases: from its local time where it has one, and otherwise by counting rounds.

    Attributes:
        period: The number of rounds in a cycle, if the user gave one.
        most_cycles: Each place in a cycle takes memory for every item, so very many items get no cycle unasked.
        times: The local times of the latest rounds, in seconds.
    """

    period: int | None
    most_cycles: int
    times: Floats

    @classmethod
    def start(cls, period: int | None, dim: int) -> Self:
        return cls(period, 2 if dim <= _MOST_ITEMS else int(period is not None), np.empty(0))

    def placed(self, round: int, time: str | None) -> tuple[Self, tuple[Phase, ...]]:
        """The calendar after this round, and the round's phases. There are at most two, the main cycle's first."""
        period = self.period
        counted = () if period is None else (Phase((0, round % period), round // period, round % period / period),)
        if time is not None:
            seconds = (checked_moment(time).replace(tzinfo=None) - _EPOCH).total_seconds()
        elif self.times.size and (span := self._span(_step(self.times, period))):
            # A round without a time is taken to be the next one, so that it keeps in step with those that had one.
            is_seen = period is not None and self.times.size >= period
            seconds = self.times[-(period or 0)] + span if is_seen else self.times[-1] + _step(self.times, period)
        else:
            return self, counted
        times = np.append(self.times[-min(max(period or 0, _GAPS), _MOST_TIMES) :], seconds)
        step = _step(times, period)
        phases, span = _phases(seconds, step), self._span(step)
        if period is not None and span is None:
            phases = (*counted, phases[0])
        elif span == _WEEK:
            phases = phases[::-1]
        return evolve(self, times=times), phases[: self.most_cycles]

    def _span(self, step: float) -> float | None:
        """The day, week or year that the period stands for. None for a period such as ten days."""
        if self.period is None:
            return None
        if step > 0.8 * _DAY:
            usual = _USUAL_STEPS.get(self.period, np.inf)
            return (_WEEK if usual == _DAY else _YEAR) if 0.8 < step / usual < 1.25 else None
        return next((span for span in (_DAY, _WEEK) if abs(self.period * step / span - 1) < 0.1), None)


def _step(times: Floats, period: int | None) -> float:
    """The usual time from one round to the next. Gaps only lengthen it, so a low quantile is taken."""
    latest = times[-_GAPS - 1 :].tolist()
    gaps = sorted(abs(later - earlier) for earlier, later in pairwise(latest) if later != earlier)
    if len(gaps) < 3 and period is not None:
        return _USUAL_STEPS.get(period, _DAY / period)
    return gaps[len(gaps) // 3] if gaps else _DAY


def _phases(seconds: float, step: float) -> tuple[Phase, ...]:
    if step <= 0.8 * _DAY:
        width = 60 * min(_MINUTES_IN_A_PHASE, key=lambda minutes: abs(60 * minutes - step))
        # A round that is stamped a little early still belongs to its own time of day.
        seconds += 0.21 * width
        return _phase(seconds, _DAY, width), _phase(seconds, _WEEK, _HOUR)
    if step < 5 * _DAY:
        return (_phase(seconds, _WEEK, _DAY),)
    day = _EPOCH + timedelta(seconds=seconds)
    if step < 25 * _DAY:
        year, week, _ = day.isocalendar()
        return (Phase((52, min(week, 52)), year, (min(week, 52) - 1) / 52),)
    return (Phase((12, day.month), day.year, (day.month - 1) / 12),)


def _phase(seconds: float, span: int, width: int) -> Phase:
    lap, within = divmod(int(seconds), span)
    start = within - within % width
    return Phase((span, start), lap, start / span)
