"""HiGHS on a scaled model, with each answer checked before it is believed."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import highspy
import numpy as np
from highspy import HighsModelStatus

from rueless.core.arrays import Floats
from rueless.problems.highs import check, configure, loaded
from rueless.problems.linear.model import LinearModel, Outcome, is_negligible
from rueless.problems.linear.scaling import is_well_scaled, scaled

# In the unit that HiGHS is given: the size aimed at for the objective, the least at which its tolerances leave nine
# digits, the cost below which it may not see a variable, and the cap on a cost.
_AIM, _RESOLVED, _FAINT, _CAP = 1e4, 1e3, 1e-3, 1e10
_MOST_UNITS = 5
_TIGHT = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
_RETRIES: tuple[dict[str, Any], ...] = (
    {**_TIGHT, "mip_feasibility_tolerance": 1e-9},
    {**_TIGHT, "mip_feasibility_tolerance": 1e-10, "presolve": "off"},
)
_STOPPED = (HighsModelStatus.kTimeLimit, HighsModelStatus.kSolutionLimit)


class CheckedHighs:
    """Keeps one model loaded, and starts each call from the last one's answer.

    A linear model's answer is proven by its duals. With integers, the proof is HiGHS's own search, which is
    believed only if ``is_trusted``, as are its verdicts of "infeasible" and "unbounded".
    """

    def __init__(self, model: LinearModel, options: Mapping[str, Any], gap: float) -> None:
        self._width, self._gap = model.is_whole.size, gap
        self._model, self._units = scaled(model.without_semis())
        self.is_trusted = is_well_scaled(self._model)
        self._highs, self._columns = loaded(self._model), np.arange(self._units.size, dtype=np.int32)
        self._settings, self._in_use = [dict(options), *_RETRIES], -1
        self._first = 0
        self._latest: Floats | None = None

    def solve(self, costs: Floats, seconds: float) -> Outcome:
        """The best outcome under ever stricter settings. The next call starts with those that gave a proof."""
        self._deadline = time.monotonic() + seconds
        costs = np.append(costs, np.zeros(self._units.size - self._width)) * self._units
        outcomes = []
        for setting in np.roll(range(len(self._settings)), -self._first).tolist():
            self._use(setting)
            outcomes.append(outcome := self._in_best_unit(costs))
            if outcome.status == "late":
                break
            if outcome.values is not None and self._is_close(outcome.gap, costs, outcome.values):
                self._first = setting
                break
            if outcome.values is not None and not (self.is_trusted or self._model.is_linear):
                break
        answers = [(costs @ each.values, each.gap, each.values) for each in outcomes if each.values is not None]
        if answers:
            _, gap, self._latest = min(answers, key=lambda answer: (answer[1], answer[0]))
            found = Outcome("solved", (self._latest * self._units)[: self._width] + 0.0, gap)
            if self._is_close(gap, costs, self._latest):
                return found
            return found._replace(status="late" if outcome.status == "late" else "unsure")
        verdicts = {each.status for each in outcomes} - {"unsure"}
        is_agreed = self.is_trusted and len(verdicts) == 1
        return outcome if outcome.status == "late" else Outcome(verdicts.pop() if is_agreed else "unsure")

    def _is_close(self, gap: float, costs: Floats, values: Floats) -> bool:
        """Whether an answer is proven as near the best as was asked."""
        return is_negligible(gap - self._gap * abs(costs @ values), costs, values)

    def _use(self, setting: int) -> None:
        if setting != self._in_use:
            configure(self._highs, {**self._settings[setting], "mip_rel_gap": self._gap, "mip_abs_gap": 0.0})
            check(self._highs.clearSolver())
            self._in_use = setting

    def _in_best_unit(self, costs: Floats) -> Outcome:
        """The unit of cost that suits HiGHS depends on the answer, so it is found by trial."""
        sizes = np.abs(costs[costs != 0])
        unit, best = float(np.median(sizes)) / _RESOLVED if sizes.size else 1.0, Outcome("unsure")
        for _ in range(_MOST_UNITS):
            given = np.clip(costs / unit, -_CAP, _CAP)
            status, is_capped = self._run(given), bool((sizes > _CAP * unit).any())
            if status == HighsModelStatus.kInfeasible:
                return best if best.values is not None else Outcome("infeasible")
            if status in (HighsModelStatus.kUnbounded, HighsModelStatus.kUnboundedOrInfeasible):
                if not is_capped:
                    return self._without_optimum(given)
                unit = 2 * sizes.max() / _CAP
                continue
            if (values := self._values(given)) is None:
                return best._replace(status="late") if status == HighsModelStatus.kTimeLimit else best
            terms = np.abs(costs * values)
            # Where the terms cancel, the objective is still resolved to 13 digits of them.
            size = max(abs(costs @ values), 1e-4 * terms.sum()) or sizes.min(initial=np.inf)
            gap = unit * self._proven_gap(costs / unit, given, values, status, is_resolved=size >= _RESOLVED * unit)
            if best.values is None or gap <= best.gap:
                best = Outcome("solved", values, gap)
            if status in _STOPPED:
                return best._replace(status="late") if status == HighsModelStatus.kTimeLimit else best
            if self._is_close(gap, costs, values):
                break
            # With the objective resolved, what is left to try is a unit in which the faintest cost is seen.
            is_resolved = _RESOLVED * unit <= size <= _CAP * unit
            wanted = max(sizes.min(), size / _CAP) if is_resolved else size / _AIM
            if (is_resolved and wanted >= unit) or (is_resolved and not (self.is_trusted or self._model.is_linear)):
                break
            unit = wanted
        return best

    def _run(self, costs: Floats) -> HighsModelStatus:
        highs, is_linear = self._highs, self._model.is_linear
        check(highs.changeColsCost(costs.size, self._columns, costs))
        if self._latest is not None and not is_linear:
            check(highs.setSolution(costs.size, self._columns, self._latest))
        # For a linear model the limit counts all calls together.
        check(highs.setOptionValue("time_limit", self._seconds_left() + highs.getRunTime() * is_linear))
        return HighsModelStatus.kSolveError if highs.run() == highspy.HighsStatus.kError else highs.getModelStatus()

    def _seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0.0)

    def _without_optimum(self, costs: Floats) -> Outcome:
        """A model is unbounded if it has a solution, and a direction that saves cost and that no limit stops."""
        if (status := self._run(0 * costs)) == HighsModelStatus.kInfeasible:
            return Outcome("infeasible")
        if self._values(0 * costs) is None:
            return Outcome("late" if status == HighsModelStatus.kTimeLimit else "unsure")
        model = self._model
        directions = replace(
            model,
            row_bounds=np.where(np.isinf(model.row_bounds), model.row_bounds, 0.0),
            bounds=np.where(np.isinf(model.bounds), np.sign(model.bounds), 0.0),
        )
        ray = self._relaxed(directions, costs)
        return Outcome("unbounded" if ray is not None and not is_negligible(-costs @ ray, costs, ray) else "unsure")

    def _values(self, costs: Floats) -> Floats | None:
        """HiGHS's answer with its integers rounded. If that breaks a row, the other variables are solved again."""
        model, solution = self._model, self._highs.getSolution()
        if not solution.value_valid:
            return None
        found = np.array(solution.col_value)
        found = np.where(model.is_whole, np.rint(found), found)
        values = _feasible(model, found)
        if values is None and not model.is_linear:
            fixed = np.where(model.is_whole, found.clip(*model.bounds), model.bounds)
            return self._relaxed(replace(model, bounds=fixed), costs)
        return values

    def _relaxed(self, model: LinearModel, costs: Floats) -> Floats | None:
        """The best values if none had to be whole."""
        highs = loaded(replace(model, is_whole=np.zeros_like(model.is_whole)))
        configure(highs, {**_TIGHT, "time_limit": max(self._seconds_left(), 1.0)})
        check(highs.changeColsCost(costs.size, self._columns, costs))
        if highs.run() == highspy.HighsStatus.kError or not highs.getSolution().value_valid:
            return None
        return _feasible(model, np.array(highs.getSolution().col_value))

    def _proven_gap(
        self, costs: Floats, given: Floats, values: Floats, status: HighsModelStatus, *, is_resolved: bool
    ) -> float:
        """For the true costs, of which HiGHS was given a capped copy."""
        model = self._model
        gap = float(model.savings(costs, values).sum())
        if model.is_linear and (solution := self._highs.getSolution()).dual_valid:
            is_basic = np.array(solution.col_dual) == 0
            for duals in _denoised(np.array(solution.row_dual)):
                if is_negligible(gap := min(gap, model.duality_gap(costs, values, duals, is_basic)), costs, values):
                    break
        elif (
            self.is_trusted and is_resolved and status in (HighsModelStatus.kOptimal, *_STOPPED) and not model.is_linear
        ):
            unseen = np.where(np.abs(costs) < _FAINT, costs, costs - given)
            searched = abs(given @ values - self._highs.getInfo().mip_dual_bound)
            gap = min(gap, float(searched + model.savings(unseen, values).sum()))
        return gap


def _feasible(model: LinearModel, found: Floats) -> Floats | None:
    return next(filter(model.meets_rows, (each.clip(*model.bounds) for each in _denoised(found))), None)


def _denoised(numbers: Floats) -> Iterator[Floats]:
    """Rounding leaves specks in place of zeros. Each guess at which they are is checked by the caller."""
    sizes = np.abs(numbers)
    for floor in (1e-12, 0.0, 1e-9, 1e-12 * sizes.max(initial=0.0)):
        yield np.where(sizes < floor, 0.0, numbers)
