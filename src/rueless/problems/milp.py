"""Any mixed-integer linear model, through HiGHS."""

import numbers
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from rueless.core.arrays import Flags, Floats
from rueless.core.checks import one_of, positive_number
from rueless.core.errors import InputError, NoAnswerError, RuelessWarning, UnsolvableError
from rueless.core.wording import choices, quoted
from rueless.decide.oracle import Solution
from rueless.problems.highs import model_from, model_parts
from rueless.problems.problem import Problem, certified, unit_free

if TYPE_CHECKING:
    import highspy

# What a cost of one unit is given to HiGHS as, and the most units that it sees.
_UNIT, _CAP = 1e3, 1e7
_MOST_UNITS = 5


class Milp(Problem):
    """The items are a model's variables, and the weights their costs. The answer maps those not at 0 to their values.

    One copy of the model stays loaded, and each call starts from the last one's answer. An answer proven best has
    ratio 1. Otherwise the gap gives the ratio, if the objective and its bound are both positive.

    Args:
        model: A ``highspy.Highs`` with a linear objective. For an MPS or LP file, use `rueless.read_instance`.
        items: The variables that have a cost; by default all.
        sense: By default the model's.
        domain: By default ``"any"`` if the model has a negative cost, and otherwise ``"nonnegative"``.
        gap: Stop within this share of the optimum.
        time_limit: Seconds for one call. Then the best answer so far is given, with a warning.

    Attributes:
        offset: The objective's constant, which is no part of any round's cost.
    """

    def __init__(
        self,
        model: "highspy.Highs",
        *,
        items: Iterable[object] | None = None,
        sense: str | None = None,
        domain: str | None = None,
        gap: float = 0.0,
        time_limit: float = 60.0,
    ) -> None:
        import highspy

        if not isinstance(model, highspy.Highs):
            raise InputError(f"Give a highspy.Highs, not {quoted(model)}. For a file, use rueless.read_instance.")
        if not (isinstance(gap, numbers.Real) and 0 <= float(gap) < 1):
            raise InputError(f"The gap is a share of the optimum, from 0 to below 1, not {gap!r}.")
        if model.getModel().hessian_.dim_:
            raise InputError("The objective is quadratic, and a round's cost must be a sum over items. Linearise it.")
        linear = model.getLp()
        given, count = list(linear.col_names_), linear.num_col_
        self._names: list[str] = [name or f"c{column}" for column, name in enumerate(given or [""] * count)]
        self._label(self._names if items is None else items)
        columns = {name: column for column, name in enumerate(self._names)}
        if unknown := [item for item in self.items if item not in columns]:
            raise InputError(f"The model has no variable {quoted(unknown[0])}. {choices(unknown[0], self._names)}")
        self._columns: NDArray[np.int32] = np.array([columns[item] for item in self.items], dtype=np.int32)
        self.weights, self.offset = np.array(linear.col_cost_)[self._columns], float(linear.offset_)
        own_sense = "max" if linear.sense_ == highspy.ObjSense.kMaximize else "min"
        self.sense = one_of("sense", sense or own_sense, ("min", "max"))
        self.domain = domain or ("any" if self.weights.min() < 0 else "nonnegative")
        self._bounds: Floats = np.array([linear.col_lower_, linear.col_upper_])[:, self._columns]
        reach = np.abs(self._bounds).max(axis=0)
        self.radius = float(np.linalg.norm(reach)) if 0 < reach.max() < np.inf else None
        self._loosest: str = self.items[int(reach.argmax())]

        kinds = list(linear.integrality_) or [highspy.HighsVarType.kContinuous] * count
        self._is_whole: Flags = np.array([kind.name in ("kInteger", "kSemiInteger") for kind in kinds])
        self._is_linear: bool = all(kind == highspy.HighsVarType.kContinuous for kind in kinds)
        self.ratio = 1.0 if self._is_linear else None
        self._time_limit: float = positive_number("time_limit", time_limit)
        linear.col_cost_, linear.offset_ = np.zeros(count), 0.0
        linear.sense_ = highspy.ObjSense.kMinimize if self.sense == "min" else highspy.ObjSense.kMaximize
        self._highs: highspy.Highs = highspy.Highs()
        self._highs.silent()
        self._highs.passModel(linear)
        self._gap: float = float(gap)
        entries = self._highs.getLp().a_matrix_
        self._matrix: csc_array = csc_array((entries.value_, entries.index_, entries.start_), (linear.num_row_, count))
        self._row_bounds: Floats = np.array([linear.row_lower_, linear.row_upper_])
        self._forget()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_highs": model_parts(self._highs)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _highs=model_from(state["_highs"]))
        self._forget()

    def _forget(self) -> None:
        self._latest: Floats = np.empty(0)
        self._is_strict: bool = False
        self._highs.clearSolver()
        self._highs.resetOptions()
        self._highs.silent()
        self._highs.setOptionValue("mip_rel_gap", self._gap)
        self._highs.setOptionValue("mip_abs_gap", 0.0)

    def _solve(self, weights: Floats) -> Solution:
        """HiGHS's tolerances are absolute, so the unit is that of the costs in the answer, found by trial."""
        weights = unit_free(weights)
        sizes, sign = np.abs(weights), 1 if self.sense == "min" else -1
        unit, is_sound = float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0, False
        for _ in range(_MOST_UNITS):
            is_capped = sizes > _CAP * unit
            values, gap = self._answer(np.clip(weights / unit, -_CAP, _CAP) * _UNIT)
            amounts = values[self._columns]
            # A capped cost changes nothing if its variable is at the bound that it favours anyway.
            matters = np.where(is_capped, amounts != np.where(sign * weights > 0, *self._bounds), amounts != 0)
            largest = sizes[matters].max(initial=0.0) or sizes[sizes > 0].min(initial=unit)
            if is_sound := bool(0.01 * unit <= largest and not is_capped[matters].any()):
                break
            unit = largest
        objective, ratio = float(weights @ amounts), None
        if is_sound:
            ratio = certified(objective, objective - sign * gap * unit / _UNIT, sense=self.sense)
        answer = {self._names[column]: float(values[column]) for column in np.flatnonzero(values)}
        return Solution(amounts, answer=answer, ratio=ratio)

    def _answer(self, costs: Floats) -> tuple[Floats, float]:
        """Every variable's value, and how far the objective may be from the best."""
        from highspy import HighsModelStatus, SolutionStatus

        status = self._run(costs)
        info, is_late = self._highs.getInfo(), status == HighsModelStatus.kTimeLimit
        has_answer = info.primal_solution_status == SolutionStatus.kSolutionStatusFeasible
        if status != HighsModelStatus.kOptimal and not (is_late and has_answer and not self._is_linear):
            raise self._failure(status)
        found = np.array(self._highs.getSolution().col_value)
        values = np.where(self._is_whole | (np.abs(found) < 1e-12), np.rint(found), found) + 0.0
        activities, (lower, upper) = self._matrix @ values, self._row_bounds
        if (np.maximum(lower - activities, activities - upper) > 1e-5 * (1 + abs(self._matrix) @ np.abs(values))).any():
            if self._is_strict:
                raise NoAnswerError(
                    "The model's answer breaks a constraint once its integers are rounded. Make its largest "
                    "coefficients smaller, such as the M in x <= M y."
                )
            self._is_strict, self._latest = True, np.empty(0)
            self._highs.setOptionValue("mip_feasibility_tolerance", 1e-10)
            self._highs.clearSolver()
            return self._answer(costs)
        if is_late:
            message = f"The time limit of {self._time_limit:g} s ran out, so the best answer until then was taken."
            warnings.warn(f"{message} Raise --time-limit for a better one.", RuelessWarning, stacklevel=2)
        self._latest = values
        return values, 0.0 if self._is_linear else abs(info.objective_function_value - info.mip_dual_bound)

    def _run(self, costs: Floats) -> "highspy.HighsModelStatus":
        highs = self._highs
        highs.changeColsCost(costs.size, self._columns, costs)
        if self._latest.size and not self._is_linear:
            highs.setSolution(self._latest.size, np.arange(self._latest.size, dtype=np.int32), self._latest)
        # For a linear model the limit counts all calls together.
        highs.setOptionValue("time_limit", self._time_limit + highs.getRunTime() * self._is_linear)
        highs.run()
        if highs.getModelStatus().name in ("kNotset", "kUnknown", "kSolveError"):
            # A warm start can fail where a cold one succeeds.
            highs.clearSolver()
            highs.run()
        return highs.getModelStatus()

    def _failure(self, status: "highspy.HighsModelStatus") -> Exception:
        from highspy import HighsModelStatus

        if status == HighsModelStatus.kUnboundedOrInfeasible:
            blank = self._run(np.zeros(len(self.items)))
            status = HighsModelStatus.kUnbounded if blank == HighsModelStatus.kOptimal else blank
        if status == HighsModelStatus.kInfeasible:
            return UnsolvableError("The model is infeasible: no values meet all its constraints and bounds. Relax one.")
        if status == HighsModelStatus.kUnbounded:
            return UnsolvableError(
                "The model is unbounded: at these weights its objective improves without end. Check its sense and "
                f"the costs' signs, and give finite bounds to variables such as {quoted(self._loosest)}."
            )
        if status == HighsModelStatus.kTimeLimit:
            return NoAnswerError(
                f"The model timed out: no answer was found in {self._time_limit:g} s. Raise --time-limit."
            )
        return NoAnswerError(f"HiGHS ended with the status {quoted(self._highs.modelStatusToString(status))}.")
