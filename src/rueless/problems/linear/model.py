"""The constraints of a linear model as arrays, and what can be checked of an answer without a solver."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack, vstack

from rueless.core.arrays import Flags, Floats

# As shares of a sum's terms: what an answer may be off by, and what rounding alone explains.
TOLERANCE, ROUNDING = 1e-9, 1e-13
_LARGEST_BIG_M = 1e4


class SolveOutcome(NamedTuple):
    """How a solve ended. The values meet every constraint, and cost at most ``gap`` more than the best."""

    status: Literal["solved", "late", "infeasible", "unbounded", "borderline", "unsure"]
    values: Floats | None = None
    gap: float = np.inf


@dataclass(frozen=True, eq=False)
class LinearModel:
    """A model's constraints: ``matrix @ values`` must lie within ``row_bounds``, and the values within ``bounds``.

    Each of the two bounds is a row of lower limits above a row of upper ones. A semi-continuous variable may also be 0,
    which lies outside its bounds.
    """

    matrix: csr_array
    row_bounds: Floats
    bounds: Floats
    is_whole: Flags
    is_semi: Flags

    def normalised(self) -> Self:
        """With whole bounds on integers, and with no variable semi-continuous that need not be."""
        with np.errstate(invalid="ignore"):
            is_near = np.abs(self.bounds - np.rint(self.bounds)) <= ROUNDING * np.abs(self.bounds)
        inward = np.where(is_near, np.rint(self.bounds), [np.ceil(self.bounds[0]), np.floor(self.bounds[1])])
        bounds = np.where(self.is_whole, inward, self.bounds)
        bounds[:, self.is_semi & (bounds[0] > bounds[1])] = 0.0
        return replace(self, bounds=bounds, is_semi=self.is_semi & ((bounds[0] > 0) | (bounds[1] < 0)))

    @cached_property
    def is_linear(self) -> bool:
        return not (self.is_whole | self.is_semi).any()

    @cached_property
    def hull(self) -> Floats:
        """The bounds, widened to take in a semi-continuous variable's 0."""
        return np.where(self.is_semi, [self.bounds[0].clip(max=0), self.bounds[1].clip(min=0)], self.bounds)

    def without_semis(self) -> "LinearModel":
        """The same model without semi-continuous variables, whose bounds HiGHS would cut to 1e5.

        Each such x gets an integer k >= 0, with low k <= x <= M k.
        The intervals for k = 1, 2, ... overlap, so M may be far below the upper bound, which may be infinite.
        """
        if not (semis := np.flatnonzero(self.is_semi)).size:
            return self
        near, far = np.sort(np.abs(self.bounds[:, semis]), axis=0)
        big_m, count = np.minimum(far, _LARGEST_BIG_M * near), semis.size
        sizes = csr_array((np.sign(self.bounds[0, semis]), (np.arange(count), semis)), (count, self.is_semi.size))
        rows = vstack([self.matrix, sizes, -sizes])
        counts = vstack([csr_array((self.matrix.shape[0], count)), diags_array(-near), diags_array(big_m)])
        return LinearModel(
            matrix=csr_array(hstack([rows, counts])),
            row_bounds=np.hstack([self.row_bounds, np.tile([[0.0], [np.inf]], 2 * count)]),
            bounds=np.hstack([self.hull, [np.zeros(count), np.ceil(far / big_m)]]),
            is_whole=np.append(self.is_whole, np.ones(count, dtype=bool)),
            is_semi=np.zeros(self.is_semi.size + count, dtype=bool),
        )

    def tightened(self) -> Self:
        """The same solutions, with the M in each row such as x <= M y cut to a little more than x can reach."""
        entries, (lower, upper) = self.matrix.tocoo(), self.implied_bounds
        rows, columns = entries.row, entries.col
        # A row with one limit is read as "at most". A switch is a binary that loosens such a row when it is 1.
        signs = np.isinf(self.row_bounds[0]) * 1.0 - np.isinf(self.row_bounds[1])
        factors, limits = signs[rows] * entries.data, np.where(signs > 0, self.row_bounds[1], -self.row_bounds[0])
        is_switch = (factors < 0) & (self.is_whole & (self.bounds.T == [0, 1]).all(axis=1))[columns]
        most = factors * np.where(
            is_switch | (factors == 0), 0.0, np.where(factors > 0, upper[columns], lower[columns])
        )
        enough = 2 * (np.bincount(rows, np.abs(most))[rows] + np.abs(limits[rows]))
        data = np.where(is_switch & (enough > 0), entries.data.clip(-enough, enough), entries.data)
        return replace(self, matrix=csr_array((data, (rows, columns)), self.matrix.shape))

    @cached_property
    def implied_bounds(self) -> Floats:
        """Bounds that every solution keeps, as a few passes over the rows show."""
        entries, (lower, upper) = self.matrix.tocoo(), self.hull.copy()
        # Each row is taken twice, as "at most its upper limit" and as "negated, at most its negated lower limit".
        rows, columns = np.append(entries.row, entries.row + entries.shape[0]), np.tile(entries.col, 2)
        factors = np.append(entries.data, -entries.data)
        limits = np.append(self.row_bounds[1], -self.row_bounds[0])[rows]
        for _ in range(4):
            least = factors * np.where(factors > 0, lower[columns], upper[columns])
            is_open = np.isinf(least)
            least[is_open] = 0.0
            room = limits - np.bincount(rows, least)[rows] + least + ROUNDING * np.bincount(rows, np.abs(least))[rows]
            room[np.bincount(rows, is_open)[rows] > is_open] = np.inf
            np.minimum.at(upper, columns[factors > 0], (room / factors)[factors > 0])
            np.maximum.at(lower, columns[factors < 0], (room / factors)[factors < 0])
        return np.array([lower, upper])

    @cached_property
    def _sizes(self) -> csr_array:
        return abs(self.matrix)

    @cached_property
    def _transposes(self) -> tuple[csr_array, csr_array]:
        return csr_array(self.matrix.T), csr_array(self._sizes.T)

    @cached_property
    def _is_whole_row(self) -> Flags:
        """A sum of whole numbers is not rounded, so it is allowed no tolerance."""
        entries = self.matrix.tocoo()
        is_fractional = (entries.data % 1 != 0) | ~self.is_whole[entries.col]
        return np.asarray(np.bincount(entries.row, is_fractional, entries.shape[0]) == 0)

    def meets_rows(self, values: Floats, tolerance: float = TOLERANCE) -> bool:
        """Whether every row holds. Each is judged against the size of its own terms, so its unit does not matter."""
        activities = self.matrix @ values
        excess = np.maximum(self.row_bounds[0] - activities, activities - self.row_bounds[1])
        allowed = np.where(self._is_whole_row, ROUNDING, tolerance) * (self._sizes @ np.abs(values))
        return bool((excess <= allowed).all())

    def savings(self, costs: Floats, values: Floats) -> Floats:
        """For each variable, the most that a change in it could take off the objective."""
        favoured = np.where(costs > 0, self.implied_bounds[0], np.where(costs < 0, self.implied_bounds[1], values))
        return np.asarray(np.abs(costs * (values - favoured)))

    def duality_gap(self, costs: Floats, values: Floats, duals: Floats, is_basic: Flags) -> float:
        """How far the values may be from the least cost. It holds for any duals, however they were found."""
        limits = np.where(duals > 0, self.row_bounds[0], self.row_bounds[1])
        is_used = np.isfinite(limits)
        duals, (transpose, sizes) = duals * is_used, self._transposes
        reduced = costs - transpose @ duals
        noise = np.where(is_basic, TOLERANCE, ROUNDING) * (np.abs(costs) + sizes @ np.abs(duals))
        reduced[np.abs(reduced) <= noise] = 0.0
        slacks = np.abs(self.matrix @ values - np.where(is_used, limits, 0.0))
        slacks[slacks <= ROUNDING * (self._sizes @ np.abs(values))] = 0.0
        return float(self.savings(reduced, values).sum() + np.abs(duals) @ slacks)


def is_negligible(gap: float, costs: Floats, values: Floats) -> bool:
    return bool(gap <= TOLERANCE * abs(costs @ values) + ROUNDING * (np.abs(costs) @ np.abs(values)))
