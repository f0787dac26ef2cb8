"""HiGHS on a scaled model, with each answer checked before it is believed."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import highspy
import numpy as np
from highspy import HighsModelStatus

from rueless.core.arrays import Floats
from rueless.problems.highs import check, configure, loaded
from rueless.problems.linear.model import ROUNDING, LinearModel, SolveOutcome, is_negligible
from rueless.problems.linear.scaling import is_trustworthy, scaled
from rueless.problems.linear.vertex import checked_vertex, feasible
from rueless.problems.problem import unit_free

# In the unit of cost that HiGHS is given: the size aimed at for the objective, the least at which its tolerances
# leave nine digits, the cost below which it may overlook a variable, and the cap on a cost.
_AIM, _RESOLVED, _FAINT, _CAP = 1e4, 1e3, 1e-3, 1e10
_MOST_UNITS = 5
# A cost that is a smaller share of the largest counts as 0, so that no change of unit overflows.
_NOTHING = 1e-200
_TIGHT = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-10, "mip_feasibility_tolerance": 1e-9}
_LINEAR_RETRIES: list[dict[str, Any]] = [_TIGHT, {"presolve": "off"}, {**_TIGHT, "solver": "ipm"}]
_INTEGER_RETRIES: list[dict[str, Any]] = [_TIGHT, {**_TIGHT, "mip_feasibility_tolerance": 1e-10, "presolve": "off"}]


class CheckedHighs:
    """Keeps one model loaded, and starts each call from the last one's answer.

    A linear model's answer is proven by its duals. With integers, the proof is HiGHS's own search. That search, and
    any verdict of "infeasible" or "unbounded", is believed only where scaling brings the model's numbers into range.
    """

    def __init__(self, model: LinearModel, options: Mapping[str, Any], gap: float) -> None:
        self._own, self._gap = model, gap
        self._model, self._units = scaled(model.without_semis())
        if not is_trustworthy(self._model):
            self._model, self._units = scaled(model.without_semis().tightened())
        self.is_trusted = is_trustworthy(self._model)
        self._highs: highspy.Highs = loaded(self._model)
        self._columns = np.arange(self._units.size, dtype=np.int32)
        # Under tight tolerances the simplex method can cycle.
        patience = {"simplex_iteration_limit": 1_000 + 20 * sum(self._model.matrix.shape), "ipm_iteration_limit": 500}
        retries = [each | patience for each in _LINEAR_RETRIES] if model.is_linear else _INTEGER_RETRIES
        self._settings = [dict(options), *retries]
        self._in_use: dict[str, Any] | None = None
        self._latest: Floats | None = None

    def solve(self, costs: Floats, seconds: float) -> SolveOutcome:
        """Try one setting after another until an answer is proven, and otherwise give the best one."""
        self._deadline = time.monotonic() + seconds
        largest = float(np.abs(costs).max()) or 1.0
        # Cutting the costs' last digits is harmless only where the objective's terms cannot cancel.
        may_cancel = costs.min() < 0 < costs.max() or self._own.bounds.min() < 0
        costs = costs / largest if may_cancel else unit_free(costs)
        costs = np.append(costs * (np.abs(costs) > _NOTHING), np.zeros(self._units.size - costs.size)) * self._units
        best, verdicts = SolveOutcome("unsure"), set()
        for setting in self._settings:
            self._use(setting)
            outcome = self._in_best_unit(costs)
            if outcome.status == "unbounded":
                return outcome
            verdicts.add(outcome.status)
            best = _better(best, outcome, costs)
            # Tight tolerances make HiGHS's search less reliable, so there the other retry gets to refute a proof.
            is_final = best.status == "solved" and (self._model.is_linear or setting is self._settings[0])
            if is_final or outcome.status == "late" or self._is_unprovable(best):
                break
        if best.status != "solved" and "late" in verdicts:
            best = best._replace(status="late")
        if best.values is not None:
            self._latest = best.values
            return SolveOutcome(best.status, self._unscaled(best.values), best.gap * largest)
        # Nothing shows that a model is infeasible but HiGHS's word, so every setting must say so.
        return SolveOutcome("infeasible") if self.is_trusted and verdicts - {"late"} == {"infeasible"} else best

    def _unscaled(self, values: Floats) -> Floats:
        values = (values * self._units)[: self._own.is_whole.size]
        # A semi-continuous variable's bound was a row, and so was met only nearly.
        return np.where(values == 0, 0.0, values.clip(*self._own.bounds))

    def _is_unprovable(self, outcome: SolveOutcome) -> bool:
        return outcome.values is not None and not (self.is_trusted or self._model.is_linear)

    def _use(self, setting: dict[str, Any]) -> None:
        if setting is not self._in_use:
            configure(self._highs, {**setting, "mip_rel_gap": self._gap, "mip_abs_gap": 0.0})
            if "presolve" in setting:
                check(self._highs.clearSolver())
            self._in_use = setting

    def _in_best_unit(self, costs: Floats) -> SolveOutcome:
        """Solve in the unit of cost that suits HiGHS. That depends on the answer, so it is found by trial."""
        sizes = np.abs(costs[costs != 0])
        unit, best = float(np.median(sizes)) / _RESOLVED if sizes.size else 1.0, SolveOutcome("unsure")
        for _ in range(_MOST_UNITS):
            given = np.clip(costs / unit, -_CAP, _CAP)
            status = self._run(given)
            if status == HighsModelStatus.kInfeasible:
                return _better(SolveOutcome("infeasible"), best, costs)
            if status in (HighsModelStatus.kUnbounded, HighsModelStatus.kUnboundedOrInfeasible):
                if sizes.max(initial=0.0) <= _CAP * unit:
                    verdict = self._without_optimum(given)
                    return verdict if verdict.status == "unbounded" else _better(verdict, best, costs)
                # The cap may be what made it so.
                unit = 2 * sizes.max() / _CAP
                continue
            values, gap = self._answer(costs / unit, given, status)
            if values is not None:
                is_proven = is_negligible(gap * unit - self._gap * abs(float(costs @ values)), costs, values)
                best = _better(best, SolveOutcome("solved" if is_proven else "unsure", values, gap * unit), costs)
            if status == HighsModelStatus.kTimeLimit and best.status != "solved":
                return best._replace(status="late")
            if values is None or best.status == "solved" or status != HighsModelStatus.kOptimal:
                break
            if not _RESOLVED * unit <= (size := _objective_size(costs, values)) <= _CAP * unit:
                unit = size / _AIM
            elif (finer := max(sizes.min(), size / _CAP)) < unit / 2 and not self._is_unprovable(best):
                unit = finer
            else:
                break
        return best

    def _run(self, costs: Floats) -> HighsModelStatus:
        highs, is_linear = self._highs, self._model.is_linear
        check(highs.changeColsCost(costs.size, self._columns, costs))
        if self._latest is not None and not is_linear:
            check(highs.setSolution(costs.size, self._columns, self._latest))
        # For a linear model the limit counts all calls together.
        spent = highs.getRunTime() if is_linear else 0.0
        check(highs.setOptionValue("time_limit", self._seconds_left() + spent))
        if highs.run() == highspy.HighsStatus.kError:
            check(highs.clearSolver())
        return highs.getModelStatus()

    def _seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0.0)

    def _answer(self, costs: Floats, given: Floats, status: HighsModelStatus) -> tuple[Floats | None, float]:
        """Values that meet the constraints, and their gap at the true costs. HiGHS was given a capped copy of those."""
        model, solution = self._model, self._highs.getSolution()
        if not solution.value_valid:
            return None, np.inf
        if model.is_linear:
            return checked_vertex(self._highs, model, costs)
        found = np.array(solution.col_value)
        found = np.where(model.is_whole, np.rint(found), found).clip(*model.bounds)
        values = feasible(model, found)
        if values is None or not model.meets_rows(values, 10 * ROUNDING):
            # HiGHS leant on its tolerances, or rounding broke a row. The other variables may make up for it.
            mended = self._relaxed(replace(model, bounds=np.where(model.is_whole, found, model.bounds)), given)
            values = values if mended is None else mended
        if values is None or not self._own.meets_rows(self._unscaled(values)):
            return None, np.inf
        gap = float(model.savings(costs, values).sum())
        has_bound = status in (HighsModelStatus.kOptimal, HighsModelStatus.kTimeLimit)
        if self.is_trusted and has_bound and _objective_size(costs, values) >= _RESOLVED:
            unseen = np.where(np.abs(costs) < _FAINT, costs, costs - given)
            searched = abs(given @ values - self._highs.getInfo().mip_dual_bound)
            gap = min(gap, float(searched + model.savings(unseen, values).sum()))
        return values, gap

    def _without_optimum(self, costs: Floats) -> SolveOutcome:
        """Check a verdict of "unbounded": the model needs a solution, and a direction that saves cost without end."""
        model, blank = self._model, np.zeros(costs.size)
        if not self.is_trusted:
            return SolveOutcome("unsure")
        check(self._highs.clearSolver())
        if (status := self._run(blank)) == HighsModelStatus.kInfeasible:
            return SolveOutcome("infeasible")
        if self._answer(blank, blank, status)[0] is None:
            return SolveOutcome("late" if status == HighsModelStatus.kTimeLimit else "unsure")
        directions = replace(
            model,
            row_bounds=np.where(np.isinf(model.row_bounds), model.row_bounds, 0.0),
            bounds=np.where(np.isinf(model.bounds), np.sign(model.bounds), 0.0),
        )
        ray = self._relaxed(directions, costs)
        saves = ray is not None and not is_negligible(-float(costs @ ray), costs, ray)
        return SolveOutcome("unbounded" if saves else "unsure")

    def _relaxed(self, model: LinearModel, costs: Floats) -> Floats | None:
        """The best values if none had to be whole."""
        highs = loaded(model := replace(model, is_whole=np.zeros_like(model.is_whole)))
        configure(highs, {**_TIGHT, "time_limit": max(self._seconds_left(), 1.0)})
        check(highs.changeColsCost(costs.size, self._columns, costs))
        if highs.run() == highspy.HighsStatus.kError or not highs.getSolution().value_valid:
            return None
        return checked_vertex(highs, model, costs)[0]


def _objective_size(costs: Floats, values: Floats) -> float:
    """The size that HiGHS must resolve to nine digits.

    Where the objective's terms cancel, it is still resolved to 13 digits of them. With no terms, it is the least cost.
    """
    size = max(abs(costs @ values), 1e-4 * (np.abs(costs) @ np.abs(values)))
    return float(size or np.abs(costs[costs != 0]).min(initial=np.inf))


def _better(first: SolveOutcome, second: SolveOutcome, costs: Floats) -> SolveOutcome:
    """The cheaper answer, if there is one. A proof that the other answer refutes does not count."""
    if first.values is None or second.values is None:
        return first if second.values is None else second
    saving = float(costs @ (first.values - second.values))
    if is_negligible(abs(saving), costs, first.values):
        return min(first, second, key=lambda outcome: outcome.gap)
    cheaper, dearer = (second, first) if saving > 0 else (first, second)
    return dearer if dearer.status == "solved" and dearer.gap >= abs(saving) else cheaper
