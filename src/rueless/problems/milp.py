"""Any mixed-integer linear model, through HiGHS."""

import numbers
import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.checks import one_of, positive_number
from rueless.core.errors import InputError, NoAnswerError, RuelessWarning, UnsolvableError
from rueless.core.wording import choices, quoted
from rueless.decide.solving.oracle import Solution
from rueless.decide.solving.variant import ReadAnswer
from rueless.problems.highs import constraints_of, own_options, row_names
from rueless.problems.linear.exact import solve_exactly
from rueless.problems.linear.model import LinearModel, SolveOutcome, is_negligible
from rueless.problems.linear.scaling import is_delicate
from rueless.problems.problem import Problem, certified, places_of

if TYPE_CHECKING:
    from rueless.problems.linear.checked import CheckedHighs

# The work allowed to exact arithmetic: about as long as a small search by HiGHS takes, and a second or two.
_QUICK_WORK, _MOST_WORK = 20_000, 400_000
# Without integers HiGHS is much faster, and its duals prove the answer, so exact arithmetic leads only on this few.
_FEW_VARIABLES = 12
# Relative: amounts from another solver meet the constraints only this closely.
_SLACK = 1e-6
_RESCALE = (
    "Bring the sizes of its coefficients, bounds and costs closer together: change units, and make the M in a row "
    "such as x <= M y as small as it can be."
)


class Milp(Problem):
    """The items are a model's variables, and the weights their costs. The answer maps those not at 0 to their values.

    Every answer is checked against the constraints. An answer proven best has ratio 1. Otherwise the gap gives the
    ratio, if the objective and its bound are both positive. A model whose numbers are too far apart for HiGHS is
    solved in exact arithmetic if it is small. If it is large, its answer has no ratio, or it is refused.

    Args:
        model: A ``highspy.Highs`` with a linear objective. Its choices of method are kept, such as ``presolve``; its
            tolerances, gaps, limits and output are not. It may also be a PuLP or Pyomo model, whose variables and
            constraints keep their names. For an MPS or LP file, use `rueless.read_instance`.
        items: The variables that have a cost; by default all.
        sense: By default the model's.
        domain: By default ``"any"`` if the model has a negative cost, and otherwise ``"nonnegative"``.
        gap: Stop within this share of the optimum.
        time_limit: Seconds for one call. Then the best answer so far is given, with a warning.

    Attributes:
        offset: The objective's constant, which is no part of any round's cost.
    """

    request_keys: ClassVar[dict[str, str]] = {"bounds": "bounds", "rows": "rows"}

    def __init__(
        self,
        model: Any,
        *,
        items: Iterable[object] | None = None,
        sense: str | None = None,
        domain: str | None = None,
        gap: float = 0.0,
        time_limit: float = 60.0,
    ) -> None:
        import highspy

        from rueless.problems.modellers import as_highs

        model = as_highs(model)
        if not (isinstance(gap, numbers.Real) and 0 <= float(gap) < 1):
            raise InputError(f"The gap is a share of the optimum, from 0 to below 1, not {gap!r}.")
        if model.getModel().hessian_.dim_:
            raise InputError("The objective is quadratic, and a round's cost must be a sum over items. Linearise it.")
        if model.getNumLinearObjectives():
            raise InputError("The model has a list of objectives. Give it one, as the costs of its variables.")
        if isinstance(items, Iterable) and not isinstance(items, str):
            # The variables themselves stand for their names.
            items = [getattr(item, "name", item) for item in items]
        self.arguments = {
            "model": model,
            "items": items,
            "sense": sense,
            "domain": domain,
            "gap": gap,
            "time_limit": time_limit,
        }
        linear = model.getLp()
        given, count = list(linear.col_names_), linear.num_col_
        self._names: list[str] = [name or f"c{column}" for column, name in enumerate(given or [""] * count)]
        self._label(self._names if items is None else items)
        columns = {name: column for column, name in enumerate(self._names)}
        if unknown := [item for item in self.items if item not in columns]:
            raise InputError(f"The model has no variable {quoted(unknown[0])}. {choices(unknown[0], self._names)}")
        self._columns: Ints = np.array([columns[item] for item in self.items])
        self.weights, self.offset = np.array(linear.col_cost_)[self._columns], float(linear.offset_)
        own_sense = "max" if linear.sense_ == highspy.ObjSense.kMaximize else "min"
        self.sense = one_of("sense", sense or own_sense, ("min", "max"))
        self.domain = domain or ("any" if self.weights.min() < 0 else "nonnegative")
        self._stated: LinearModel = constraints_of(linear)
        self._rows: list[str] = row_names(linear)
        self._model: LinearModel = self._stated.normalised()
        bounds = self._stated.bounds[:, self._columns]
        self.radius = _radius(bounds)
        self._loosest: str = self.items[int(np.abs(bounds).max(axis=0).argmax())]
        self.ratio = 1.0 if self._model.is_linear else None
        self._time_limit: float = positive_number("time_limit", time_limit)
        self._gap: float = 0.0 if self._model.is_linear else float(gap)
        self._options: dict[str, Any] = own_options(model)
        self._starts_exactly: bool = _starts_exactly(self._model)
        self.forget()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "arguments": None, "_highs": None, "_too_little_work": 0}

    def forget(self) -> None:
        self._highs: CheckedHighs | None = None
        self._too_little_work: int = 0

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> tuple[Problem, Ints]:
        stated, closed = self._stated, self._columns[~is_open]
        bounds = _with_limits(stated.bounds, changes.get("bounds", {}), self._names, "variable")
        row_bounds = _with_limits(stated.row_bounds, changes.get("rows", {}), self._rows, "constraint")
        if (needed := closed[((bounds[0] > 0) | (bounds[1] < 0))[closed] & ~stated.is_semi[closed]]).size:
            raise InputError(f"The variable {quoted(self._names[needed[0]])} is closed, but its bounds do not allow 0.")
        bounds[:, closed] = 0.0
        model = replace(stated, bounds=bounds, row_bounds=row_bounds).normalised()
        radius = _radius(bounds[:, self._columns])
        return self._copy(_model=model, radius=radius, _starts_exactly=_starts_exactly(model)), np.arange(self.dim)

    def read_answer(self, given: list[Any] | dict[Any, Any]) -> ReadAnswer | None:
        """An answer also has the variables without a cost, which are no items."""
        others = set(self._names).difference(self.items)
        if not isinstance(given, dict) or others.isdisjoint(given):
            return None
        return ReadAnswer({name: value for name, value in given.items() if name not in others}, None)

    def answer_for(self, vector: Floats) -> dict[str, float]:
        """The model is solved with the items held at these amounts, which also finds its other variables."""
        model, columns = self._model, self._columns
        bounds, is_semi, slack = model.bounds.copy(), model.is_semi.copy(), _SLACK * np.abs(vector)
        bounds[:, columns[is_semi[columns] & (vector == 0)]] = 0.0
        is_semi[columns] = False
        bounds[:, columns] = (
            np.maximum(bounds[0, columns], vector - slack),
            np.minimum(bounds[1, columns], vector + slack),
        )
        held = replace(model, bounds=bounds, is_semi=is_semi).normalised()
        if (wrong := np.flatnonzero(np.greater(*held.bounds[:, columns]))).size:
            name = quoted(self.items[wrong[0]])
            raise InputError(f"The model does not allow {name} to be {vector[wrong[0]]:g}.")
        try:
            found = self._copy(_model=held, _starts_exactly=_starts_exactly(held)).solve(np.zeros(self.dim))
        except UnsolvableError:
            raise InputError("It does not meet all the model's constraints.") from None
        return {**found.answer, **{self.items[item]: float(vector[item]) for item in np.flatnonzero(vector)}}

    def _solve(self, weights: Floats) -> Solution:
        costs = np.zeros(len(self._names))
        costs[self._columns] = weights if self.sense == "min" else -weights
        status, values, gap = self._outcome(costs)
        if values is None:
            raise self._failure(status)
        is_best = is_negligible(gap, costs, values)
        amounts, ratio = values[self._columns], 1.0 if is_best else None
        if not is_best and gap < np.inf:
            objective = float(weights @ amounts)
            ratio = certified(objective, objective - (gap if self.sense == "min" else -gap), sense=self.sense)
        if ratio is None and self.ratio is not None:
            # The answer would pass under the problem's own ratio.
            raise self._failure(status)
        if status == "late":
            message = f"The time limit of {self._time_limit:g} s ran out, so the best answer until then was taken."
            warnings.warn(f"{message} Raise --time-limit for a better one.", RuelessWarning, stacklevel=2)
        elif status == "unsure":
            message = "The answer meets the model's constraints, but could not be proven best."
            warnings.warn(f"{message} {_RESCALE}", RuelessWarning, stacklevel=2)
        answer = {self._names[column]: float(values[column]) for column in np.flatnonzero(values)}
        return Solution(amounts, answer=answer, ratio=ratio)

    def _outcome(self, costs: Floats) -> SolveOutcome:
        """Solve the model. Exact arithmetic comes first where HiGHS is likely to err, and last where it fails."""
        from rueless.problems.linear.checked import CheckedHighs

        if self._starts_exactly and (exact := self._exactly(costs, _QUICK_WORK)):
            return exact
        self._highs = self._highs or CheckedHighs(self._model, self._options, self._gap)
        if not (self._highs.is_trusted or self._model.is_linear) and (exact := self._exactly(costs, _MOST_WORK)):
            return exact
        found = self._highs.solve(costs, self._time_limit)
        return found if found.status in ("late", "solved") else self._exactly(costs, _MOST_WORK) or found

    def _exactly(self, costs: Floats, most_work: int) -> SolveOutcome | None:
        """None if that takes too much work. What once was too little is not tried again, or each round would wait."""
        if most_work > self._too_little_work and (outcome := solve_exactly(self._model, costs, most_work)):
            return outcome
        self._too_little_work = max(self._too_little_work, most_work)
        return None

    def _failure(self, status: str) -> Exception:
        if status == "infeasible":
            return UnsolvableError("The model is infeasible: no values meet all its constraints and bounds. Relax one.")
        if status == "unbounded":
            return UnsolvableError(
                "The model is unbounded: at these weights its objective improves without end. Check its sense and "
                f"the costs' signs, and give finite bounds to variables such as {quoted(self._loosest)}."
            )
        if status == "late":
            return NoAnswerError(
                f"The model timed out: no answer was found in {self._time_limit:g} s. Raise --time-limit."
            )
        if status == "borderline":
            return UnsolvableError(
                "Whether the model has a solution depends on the last digits of its numbers. Give its tightest "
                "constraints a little room."
            )
        return UnsolvableError(f"No answer to the model could be proven, nor that it has none. {_RESCALE}")


def _radius(bounds: Floats) -> float | None:
    """The largest norm of values within these bounds, unless that is 0 or infinite."""
    reach = np.abs(bounds).max(axis=0)
    return float(np.linalg.norm(reach)) if 0 < reach.max() < np.inf else None


def _starts_exactly(model: LinearModel) -> bool:
    """Whether to try exact arithmetic before HiGHS."""
    return is_delicate(model) and (model.is_whole.size <= _FEW_VARIABLES or not model.is_linear)


def _with_limits(limits: Floats, changes: Any, names: list[str], noun: str) -> Floats:
    """``changes`` maps names to a low and a high limit, where None is no limit, or to the one value allowed."""
    if not isinstance(changes, dict):
        raise InputError(f"Give each {noun} by name with its limits, as in {{'x': [0, 5]}}, not {quoted(changes)}.")
    limits = limits.copy()
    for name, given in changes.items():
        pair = given if isinstance(given, list) else [given, given]
        if given is None or len(pair) != 2 or not all(type(each) in (int, float, type(None)) for each in pair):
            raise InputError(f"The limits of {quoted(name)} must be [low, high] or one number, not {quoted(given)}.")
        low, high = (-np.inf if pair[0] is None else pair[0]), (np.inf if pair[1] is None else pair[1])
        if low > high:
            raise InputError(f"The low limit of {quoted(name)}, {low:g}, is above its high limit, {high:g}.")
        limits[:, places_of([name], names, noun)[0]] = low, high
    return limits
